// These queues use CUDA.
#include "runtime/core/device/queue.h"
#include "runtime/drivers/cuda_driver.h"
#include "runtime/drivers/cuda_ptx.h"
#include "runtime/drivers/cuda_staging.h"

#include <algorithm>
#include <utility>

namespace sylvite {
namespace {

using namespace cuda; // NOLINT(google-build-using-namespace): this is its main user.

constexpr std::pair kLeastCapability{7, 5};
// Drivers before CUDA 12.3 cannot be relied on to load a module during a capture.
constexpr int kFirstVersionToLoadInCapture = 12030;
// Streams up to this are names for the current context's own.
constexpr uintptr_t kLastDefaultStream = 2;

struct Driver : Functions {
    struct Device {
        int handle = 0;
        std::pair<int, int> capability;
        int has_memory_pools = 0;
        sylvite_device_info info{};
        void *primary_context = nullptr; // This is retained on first use, and never released.
    };

    std::vector<Device> devices;
    std::mutex mutex;
    Staging staging{*this};

    Driver() {
        if (!problem.empty()) {
            return;
        }
        if (const int result = init(0); result != 0) {
            problem = message("its driver did not start ({})", name_of_error(result));
            return;
        }
        int count = 0;
        check(device_count(&count), "count devices");
        for (int index = 0; index < count; ++index) {
            Device &device = devices.emplace_back();
            device.info.device = {kDLCUDA, index};
            size_t memory = 0;
            constexpr std::string_view kAction = "describe a device";
            check(device_at(&device.handle, index), kAction);
            check(device_name(device.info.name, sizeof device.info.name, device.handle), kAction);
            check(device_memory(&memory, device.handle), kAction);
            for (const auto &[value, attribute] :
                 {std::pair(&device.capability.first, kDeviceMajor),
                  std::pair(&device.capability.second, kDeviceMinor),
                  std::pair(&device.has_memory_pools, kDeviceHasMemoryPools)}) {
                check(device_attribute(value, attribute, device.handle), kAction);
            }
            device.info.memory = memory;
        }
    }
};

// It is never destroyed, so that it works after main.
Driver &driver() {
    static auto *const loaded = new Driver;
    return *loaded;
}

// While any thread captures a graph, CUDA by default refuses calls such as cuMemAlloc in every
// thread, and invalidates the capture, in case a replay should depend on them. No replay depends on
// ours, so this lifts that rule for the thread while it lives.
class RelaxedCaptureMode {
public:
    RelaxedCaptureMode() { cuda_.exchange_capture_mode(&mode_); }
    RelaxedCaptureMode(const RelaxedCaptureMode &) = delete;
    RelaxedCaptureMode &operator=(const RelaxedCaptureMode &) = delete;
    ~RelaxedCaptureMode() { cuda_.exchange_capture_mode(&mode_); }

private:
    const Driver &cuda_ = driver();
    int mode_ = kRelaxedMode;
};

class CurrentContext {
public:
    explicit CurrentContext(void *context) {
        cuda_.check(cuda_.push_context(context), "use the context");
    }
    CurrentContext(const CurrentContext &) = delete;
    CurrentContext &operator=(const CurrentContext &) = delete;
    ~CurrentContext() {
        void *popped = nullptr;
        cuda_.pop_context(&popped);
    }

private:
    const Driver &cuda_ = driver();
};

// A context that has been reset stays current, but has no ID.
bool is_current(const Driver::Device &device) {
    int handle = -1;
    Id id = 0;
    return driver().current_device(&handle) == 0 && handle == device.handle &&
           driver().context_id(nullptr, &id) == 0;
}

// A device reset leaves the primary context inactive until it is retained again.
void *primary_context_of(Driver::Device &device) {
    Driver &cuda = driver();
    const std::scoped_lock lock(cuda.mutex);
    unsigned flags = 0;
    int is_active = 0;
    cuda.check(cuda.primary_state(device.handle, &flags, &is_active), "describe a context");
    if (device.primary_context == nullptr || is_active == 0) {
        cuda.check(cuda.retain_primary(&device.primary_context, device.handle), "start a context");
    }
    return device.primary_context;
}

// Returns the stream's context, or else the thread's if that is on the device, or else the primary
// one.
void *context_for(Driver::Device &device, void *stream) {
    Driver &cuda = driver();
    void *context = nullptr;
    if (reinterpret_cast<uintptr_t>(stream) > kLastDefaultStream) {
        cuda.check(cuda.stream_context(stream, &context), "find the stream's context");
    } else if (is_current(device)) {
        cuda.check(cuda.current_context(&context), "find the thread's context");
    } else {
        context = primary_context_of(device);
    }
    return context;
}

// A device reset frees every block. The context then has the same handle and another ID, and the
// block's address may have gone to someone else.
void free_block(const DeviceBlock &block) {
    Driver &cuda = driver();
    const RelaxedCaptureMode relaxed;
    Id id = 0;
    if (cuda.context_id(block.context, &id) == 0 && id == block.context_id &&
        cuda.push_context(block.context) == 0) {
        cuda.free(block.allocation);
        void *popped = nullptr;
        cuda.pop_context(&popped);
    }
}

void free_in_graph(const DeviceBlock &block) {
    driver().free_in_stream(block.allocation, block.stream);
}

std::byte *pointer_to(DeviceAddress address) {
    return address.allocation + address.offset;
}

class CudaQueue : public Queue {
public:
    CudaQueue(Driver::Device &device, void *stream)
        : device_(device), stream_(stream), context_(context_for(device, stream)),
          current_(context_) {
        // Handles are used again once they are destroyed, and IDs never are.
        cuda_.check(cuda_.context_id(context_, &context_id_), "identify the context");
        require(is_current(device), "the stream is not on {}", name_of(device.info.device));
        const int result =
            cuda_.capture_info(stream_, &capture_status_, nullptr, &graph_, nullptr, nullptr);
        would_join_capture_ = result == kWouldJoinCapture;
        if (would_join_capture_) {
            capture_status_ = kNotCapturing;
        } else {
            cuda_.check(result, "ask whether the stream is capturing");
        }
    }

    [[nodiscard]] const sylvite_device_info &info() const override { return device_.info; }

    [[nodiscard]] void *stream() const override {
        // Work in the legacy stream waits for every blocking stream, which would ruin its capture.
        require_supported(!would_join_capture_, "the call is on the default stream, which cannot "
                                                "be used while a blocking stream is capturing");
        require_supported(!is_capturing() || capture_status_ == kCapturing,
                          "an earlier error has invalidated the stream's capture");
        return stream_;
    }

    [[nodiscard]] bool is_capturing() const override { return capture_status_ != kNotCapturing; }

    [[nodiscard]] StreamKey key() const override {
        Id stream_id = 0;
        cuda_.check(cuda_.stream_id(stream(), &stream_id), "identify the stream");
        return {kDLCUDA, context_id_, stream_id};
    }

    DeviceBlock allocate(size_t bytes) override {
        require_supported(!is_capturing() || device_.has_memory_pools != 0,
                          "the call needs scratch memory, which graphs on {} cannot allocate, so "
                          "it cannot be captured in a CUDA graph without a device allocator",
                          name_of(device_.info.device));
        std::byte *allocation = nullptr;
        const int result = is_capturing() ? cuda_.allocate_in_stream(&allocation, bytes, stream())
                                          : cuda_.allocate(&allocation, bytes);
        if (result == kOutOfMemory) {
            return {};
        }
        cuda_.check(result, "allocate");
        return {allocation, is_capturing() ? free_in_graph : free_block, context_, context_id_,
                stream_};
    }

    // Memory that is mapped in pieces has no one range to ask for.
    void require_usable(DeviceAddress /*first*/, size_t /*bytes*/,
                        std::string_view /*name*/) override {}

    void upload(const void *from, DeviceAddress to, size_t bytes) override {
        // A replay would read the caller's memory, which may be gone by then.
        require_no_capture("copies a tensor from the host");
        if (bytes <= kSmallUpload) {
            upload_unpinned({static_cast<const std::byte *>(from), bytes}, to);
        } else {
            queue_upload(from, to, bytes);
            wait();
        }
    }

    void upload_table(const void *from, DeviceAddress to, size_t bytes) override {
        const std::span table(static_cast<const std::byte *>(from), bytes);
        void *const usable = stream();
        if (is_capturing()) {
            queue_upload(cuda_.staging.copy_for_graph(context_id_, graph_, table), to, bytes);
        } else if (bytes <= kSmallUpload ||
                   !cuda_.staging.upload(context_id_, usable, table, pointer_to(to))) {
            upload_unpinned(table, to);
        }
    }

    void download(DeviceAddress from, void *to, size_t bytes) override {
        require_no_capture("copies a tensor to the host");
        cuda_.check(cuda_.download(to, pointer_to(from), bytes, stream()), "copy from the device");
        wait();
    }

    void copy(DeviceAddress from, DeviceAddress to, size_t bytes) override {
        cuda_.check(cuda_.copy(pointer_to(to), pointer_to(from), bytes, stream()), "copy");
    }

    void fill_with_zeros(DeviceAddress to, size_t bytes) override {
        cuda_.check(cuda_.fill(pointer_to(to), 0, bytes, stream()), "fill memory");
    }

    void launch(Launch &launch) override {
        std::vector<std::byte *> pointers;
        pointers.reserve(launch.arguments.size());
        std::vector<void *> values;
        for (const Launch::Argument &argument : launch.arguments) {
            values.push_back(
                argument.scalar != nullptr
                    ? argument.scalar
                    : static_cast<void *>(&pointers.emplace_back(pointer_to(argument.buffer))));
        }
        const auto [across, down, deep] = launch.threads;
        const Program::Function function = function_of(launch);
        if (launch.block_size() > function.most_threads) {
            throw Error(SYLVITE_UNSUPPORTED,
                        message("a block has {} x {} x {} threads, which is too many for {}: its "
                                "limit is {} for this kernel",
                                across, down, deep, name_of(device_.info.device),
                                function.most_threads));
        }
        cuda_.check(cuda_.launch(function.handle, launch.blocks[0], launch.blocks[1],
                                 launch.blocks[2], across, down, deep, launch.shared_bytes,
                                 stream(), values.data(), nullptr),
                    "launch a kernel");
    }

    void wait() override {
        require_no_capture("waits for the stream");
        cuda_.check(cuda_.synchronize(stream()), "finish the stream's work");
    }

private:
    void require_no_capture(std::string_view need) const {
        require_supported(!is_capturing(), "the call {}, so it cannot be captured in a CUDA graph",
                          need);
    }

    void queue_upload(const void *from, DeviceAddress to, size_t bytes) const {
        cuda_.check(cuda_.upload(pointer_to(to), from, bytes, stream()), "copy to the device");
    }

    // The driver reads pinned memory later, and any other before it returns. Up to kSmallUpload, it
    // does so without waiting for the stream.
    void upload_unpinned(std::span<const std::byte> from, DeviceAddress to) const {
        const std::vector<std::byte> unpinned(from.begin(), from.end());
        queue_upload(unpinned.data(), to, unpinned.size());
    }

    [[nodiscard]] Program::Function function_of(const Launch &launch) const {
        const std::scoped_lock lock(launch.program.mutex);
        Program::Loaded &loaded = launch.program.by_context[context_id_];
        Program::Function &known = loaded.functions[launch.function];
        if (known.handle != nullptr) {
            return known;
        }
        int version = 0;
        cuda_.check(cuda_.driver_version(&version), "tell its version");
        require_supported(!is_capturing() || version >= kFirstVersionToLoadInCapture,
                          "the call loads a kernel, which cannot be captured in a CUDA graph "
                          "before CUDA 12.3: make the same call once beforehand");
        if (loaded.module == nullptr) {
            const std::string ptx = with_explicit_truncations(launch.program.source);
            cuda_.check(cuda_.load_module(&loaded.module, ptx.c_str()), "load a kernel");
        }
        void *handle = nullptr;
        int most_threads = 0;
        cuda_.check(cuda_.module_function(&handle, loaded.module, launch.function),
                    "find a kernel");
        cuda_.check(cuda_.function_attribute(&most_threads, kFunctionMostThreads, handle),
                    "describe a kernel");
        known = {handle, most_threads};
        return known;
    }

    Driver &cuda_ = driver();
    RelaxedCaptureMode relaxed_;
    const Driver::Device &device_;
    void *stream_;
    void *context_;
    CurrentContext current_;
    Id context_id_ = 0;
    int capture_status_ = kNotCapturing;
    void *graph_ = nullptr;
    bool would_join_capture_ = false;
};

} // namespace

std::vector<sylvite_device_info> cuda_devices() {
    std::vector<sylvite_device_info> found;
    std::ranges::transform(driver().devices, std::back_inserter(found), &Driver::Device::info);
    return found;
}

std::unique_ptr<Queue> cuda_queue(int index, void *stream) {
    Driver &cuda = driver();
    require_supported(cuda.problem.empty(), "there is no CUDA device: {}", cuda.problem);
    require_supported(index >= 0 && std::cmp_less(index, cuda.devices.size()),
                      "there is no device cuda:{}: CUDA's driver lists {}", index,
                      cuda.devices.size());
    Driver::Device &device = cuda.devices[index];
    require_supported(device.capability >= kLeastCapability,
                      "cuda:{} has compute capability {}.{}, but the kernels need {}.{}", index,
                      device.capability.first, device.capability.second, kLeastCapability.first,
                      kLeastCapability.second);
    return std::make_unique<CudaQueue>(device, stream);
}

} // namespace sylvite
