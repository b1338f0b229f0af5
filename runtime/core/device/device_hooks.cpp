// These hooks stand in for Halide's CUDA and OpenCL runtimes, so that kernels use their Call's
// queue.
//
// A caller's tensor has its allocation in `device` and its first element in `host`. A kernel's own
// image has only `device`. An array of arguments or constants has only `host`, and so has a table
// that the host computes.
#include "runtime/base/error.h"
#include "runtime/core/call.h"
#include "runtime/core/device/memory.h"
#include "runtime/core/device/program.h"
#include "runtime/core/halide_hooks.h"

#include <algorithm>
#include <list>
#include <utility>

namespace sylvite {
namespace {

// Every device of the supported kinds allows this much. PoCL allows more, and would hide a fault.
constexpr int64_t kMostThreads = 1024;
constexpr int kMostThreadsDeep = 64;
constexpr int kMostSharedBytes = 48 << 10;
constexpr int kMostBlocksDown = 65535; // This holds for the second and third axes of a grid.

std::byte *allocation_of(const halide_buffer_t &buffer) {
    return reinterpret_cast<std::byte *>(buffer.device); // NOLINT(performance-no-int-to-ptr)
}

int64_t offset_of(const halide_buffer_t &buffer) {
    return buffer.host != nullptr && buffer.device != 0
               ? reinterpret_cast<std::byte *>(buffer.host) - allocation_of(buffer)
               : 0;
}

template <typename Action>
int on_behalf_of(void *context, const Action &action) noexcept {
    Call &call = *static_cast<Call *>(context);
    try {
        action(call);
        return 0;
    } catch (...) {
        call.fail(std::current_exception());
        return halide_error_code_generic_error;
    }
}

void require_within_limits(const Launch &launch) {
    const auto [across, down, deep] = launch.threads;
    require_supported(launch.block_size() <= kMostThreads && deep <= kMostThreadsDeep,
                      "a block has {} x {} x {} threads, but the limit is {}, and {} deep", across,
                      down, deep, kMostThreads, kMostThreadsDeep);
    require_supported(launch.shared_bytes <= kMostSharedBytes,
                      "a block needs {} bytes of shared memory, but the limit is {}",
                      launch.shared_bytes, kMostSharedBytes);
    // A kernel gives -1 for a count of blocks that does not fit in 32 bits.
    require_supported(std::ranges::min(launch.blocks) >= 0,
                      "a launch has more than the limit of {} blocks", INT32_MAX);
    require_supported(std::max(launch.blocks[1], launch.blocks[2]) <= kMostBlocksDown,
                      "a launch has {} x {} x {} blocks, but the limit on the last two axes is {}",
                      launch.blocks[0], launch.blocks[1], launch.blocks[2], kMostBlocksDown);
}

int run_kernel(void *context, Launch launch, const size_t *sizes, void *const *arguments,
               const int8_t *is_buffer) {
    return on_behalf_of(context, [&](Call &call) {
        require_within_limits(launch);
        if (std::ranges::min(launch.blocks) == 0) {
            return;
        }
        std::vector<ScratchMemory> tables;
        for (size_t i = 0; sizes[i] != 0; ++i) {
            if (is_buffer[i] == 0) {
                launch.arguments.push_back({arguments[i], sizes[i]});
                continue;
            }
            const auto &buffer = *static_cast<halide_buffer_t *>(arguments[i]);
            DeviceAddress address{allocation_of(buffer), offset_of(buffer)};
            if (buffer.device == 0 && buffer.host != nullptr) {
                address = {tables.emplace_back(call.borrow(buffer.size_in_bytes())).get()};
                call.queue().upload_table(buffer.host, address, buffer.size_in_bytes());
            }
            launch.arguments.push_back({nullptr, sizes[i], address});
        }
        call.queue().launch(launch);
    });
}

int allocate_image(void *context, halide_buffer_t *buffer) {
    return on_behalf_of(context, [&](Call &call) {
        if (buffer->host == nullptr && buffer->device == 0) {
            const bool is_empty = std::any_of(buffer->dim, buffer->dim + buffer->dimensions,
                                              [](const auto &axis) { return axis.extent <= 0; });
            buffer->device = reinterpret_cast<uintptr_t>(
                call.borrow(is_empty ? 0 : buffer->size_in_bytes()).release());
        }
    });
}

} // namespace

// Programs are found by their text, since a pipeline's library may be unloaded and loaded again.
int find_program(void *context, void **state, const std::function<std::string()> &source) {
    return on_behalf_of(context, [&](Call &) {
        const std::atomic_ref known(*state);
        if (known.load() == nullptr) {
            static std::mutex mutex;
            static auto *const programs = new std::list<Program>;
            std::string text = source();
            const std::scoped_lock lock(mutex);
            const auto found = std::ranges::find(*programs, text, &Program::source);
            known = found != programs->end() ? &*found : &programs->emplace_back(std::move(text));
        }
    });
}

// Whoever makes a Call needs this, so a static link takes this file and not Halide's weak hooks.
std::unique_ptr<Queue> open_queue(DLDevice device, void *stream) {
    return (device.device_type == kDLCUDA ? cuda_queue : opencl_queue)(device.device_id, stream);
}

extern "C" {

// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations.
#define SYLVITE_DEVICE_HOOKS(api)                                                                  \
    int sylvite_halide_##api##_initialize_kernels(void *context, void **state, const char *source, \
                                                  int) {                                           \
        return find_program(context, state, [source] { return source; });                          \
    }                                                                                              \
    void sylvite_halide_##api##_finalize_kernels(void *, void *) {}                                \
    const void *sylvite_halide_##api##_device_interface() {                                        \
        return nullptr;                                                                            \
    }                                                                                              \
    int sylvite_halide_##api##_run(void *context, Program *program, const char *function, int bx,  \
                                   int by, int bz, int tx, int ty, int tz, int shared_bytes,       \
                                   const size_t *sizes, void *const *arguments,                    \
                                   const int8_t *is_buffer) {                                      \
        return run_kernel(context, {*program, function, {bx, by, bz}, {tx, ty, tz}, shared_bytes}, \
                          sizes, arguments, is_buffer);                                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

SYLVITE_DEVICE_HOOKS(cuda)
SYLVITE_DEVICE_HOOKS(opencl)

// The offset counts elements.
int64_t sylvite_halide_buffer_offset(const halide_buffer_t *buffer) {
    return offset_of(*buffer) / buffer->type.bytes();
}

int sylvite_halide_device_malloc(void *context, halide_buffer_t *buffer, void * /*interface*/) {
    return allocate_image(context, buffer);
}

int sylvite_halide_copy_to_device(void *context, halide_buffer_t *buffer, void * /*interface*/) {
    return allocate_image(context, buffer);
}

int sylvite_halide_device_free(void * /*context*/, halide_buffer_t *buffer) {
    if (buffer->device != 0) {
        device_memory::give_back(allocation_of(*buffer));
        buffer->device = 0;
    }
    return 0;
}

void sylvite_halide_device_free_as_destructor(void *context, halide_buffer_t *buffer) {
    sylvite_halide_device_free(context, buffer);
}

int sylvite_halide_device_and_host_malloc(void *context, halide_buffer_t *table,
                                          void * /*interface*/) {
    return on_behalf_of(context, [&](Call &) {
        table->host =
            static_cast<uint8_t *>(sylvite_halide_malloc(context, table->size_in_bytes()));
        if (table->host == nullptr) {
            throw std::bad_alloc();
        }
    });
}

int sylvite_halide_device_and_host_free(void *context, halide_buffer_t *table) {
    if (table->host != nullptr) {
        sylvite_halide_free(context, std::exchange(table->host, nullptr));
    }
    return 0;
}

void sylvite_halide_device_and_host_free_as_destructor(void *context, halide_buffer_t *table) {
    sylvite_halide_device_and_host_free(context, table);
}

void sylvite_halide_device_host_nop_free(void * /*context*/, void * /*table*/) {}

} // extern "C"

} // namespace sylvite
