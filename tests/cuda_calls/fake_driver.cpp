#include "tests/cuda_calls/fake_rules.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <list>
#include <memory>
#include <string_view>
#include <utility>

namespace sylvite::test {

using namespace rules; // NOLINT(google-build-using-namespace): they are its own.

namespace {

struct Module {
    uint64_t context_id;
    std::string text;
};

struct Function {
    uint64_t context_id;
    std::vector<bool> is_pointer; // This has an entry for each parameter.
};

struct Event {
    std::shared_ptr<bool> has_happened = std::make_shared<bool>(true);
};

// Returns a handle that lasts as long as the process.
template <typename Object>
Object *kept(Object object) {
    static auto *const objects = new std::list<Object>;
    return &objects->emplace_back(std::move(object));
}

template <typename Value>
int give(Value *to, Value value) {
    *to = value;
    return 0;
}

int check_context() {
    if (current_context() == nullptr) {
        return kNoContext;
    }
    return current_context()->is_active ? 0 : kContextDestroyed;
}

int check_unsafe_in_context(const char *call) {
    const int result = check_context();
    return result != 0 ? result : check_unsafe(call);
}

// Pages are zeros, are aligned as CUDA's allocations are, and cost nothing until they are touched.
void *pages(size_t bytes) {
    return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int allocate(void **memory, size_t bytes, FakeGraph *graph) {
    FakeDriver &driver = fake_driver();
    size_t used = 0;
    for (const auto &entry : driver.allocations) {
        used += entry.second.bytes;
    }
    if (bytes == 0 || used + bytes > driver.capacity) {
        return bytes == 0 ? kInvalidValue : kOutOfMemory;
    }
    ++driver.allocations_made;
    *memory = pages(bytes);
    driver.allocations.emplace(*memory, FakeAllocation{bytes, current_context(), graph});
    return 0;
}

template <typename Predicate>
size_t free_each(const Predicate &is_freed) {
    finish_all();
    return std::erase_if(fake_driver().allocations, [&](const auto &entry) {
        return is_freed(entry.first, entry.second) &&
               munmap(const_cast<void *>(entry.first), entry.second.bytes) == 0;
    });
}

const char *last_of(const void *first, size_t bytes) {
    return static_cast<const char *>(first) + bytes - 1;
}

} // namespace

uint64_t next_fake_id() {
    static uint64_t last = 0;
    return ++last;
}

FakeDriver &fake_driver() {
    static auto *const driver = new FakeDriver;
    return *driver;
}

FakeContext *fake_primary_context(int device) {
    static auto *const contexts = new std::array<FakeContext, 3>{{{0}, {1}, {2}}};
    return &contexts->at(device);
}

std::vector<FakeContext *> &fake_context_stack() {
    thread_local std::vector<FakeContext *> stack;
    return stack;
}

extern "C" {

void fake_driver_observe(Observer *given) {
    observer = given;
}

// Devices.

int cuInit(unsigned /*flags*/) {
    return 0;
}
int cuDriverGetVersion(int *version) {
    return give(version, fake_driver().version);
}
int cuGetErrorName(int /*error*/, const char **name) {
    return give(name, "CUDA_ERROR_FAKE");
}
int cuDeviceGetCount(int *count) {
    return give(count, 3);
}
int cuDeviceGet(int *device, int index) {
    return give(device, index);
}
int cuDeviceTotalMem_v2(size_t *bytes, int /*device*/) {
    return give(bytes, size_t{1} << 30);
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    // These are the major and minor compute capabilities, and the support for memory pools.
    const std::map<int, std::array<int, 3>> values{
        {75, {9, 7, 7}}, {76, {0, 5, 0}}, {115, {1, 0, 0}}};
    return values.contains(attribute) ? give(value, values.at(attribute).at(device))
                                      : kInvalidValue;
}

int cuDeviceGetName(char *name, int size, int device) {
    std::snprintf(name, size, "Fake %d", device);
    return 0;
}

// Contexts.

int cuDevicePrimaryCtxRetain(FakeContext **context, int device) {
    fake_primary_context(device)->is_active = true;
    *context = fake_primary_context(device);
    return check_unsafe(__func__);
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) {
    *flags = 0;
    return give(is_active, fake_primary_context(device)->is_active ? 1 : 0);
}

int cuDevicePrimaryCtxReset_v2(int device) {
    FakeContext *context = fake_primary_context(device);
    free_each([&](const void *, const FakeAllocation &one) { return one.context == context; });
    context->is_active = false;
    context->id = next_fake_id();
    return 0;
}

int cuCtxGetCurrent(FakeContext **context) {
    return give(context, current_context());
}

int cuCtxGetId(FakeContext *context, uint64_t *id) {
    context = context != nullptr ? context : current_context();
    if (context == nullptr) {
        return kNoContext;
    }
    return context->is_active ? give(id, context->id) : kContextDestroyed;
}

int cuCtxGetDevice(int *device) {
    return current_context() != nullptr ? give(device, current_context()->device) : kNoContext;
}

int cuCtxPushCurrent_v2(FakeContext *context) {
    fake_context_stack().push_back(context);
    return 0;
}

int cuCtxPopCurrent_v2(FakeContext **context) {
    *context = current_context();
    fake_context_stack().pop_back();
    return 0;
}

// Streams and events.

int cuStreamCreate(FakeStream **stream, unsigned /*flags*/) {
    return give(stream, new FakeStream(current_context()));
}

int cuStreamGetId(FakeStream *stream, uint64_t *id) {
    *id = named(stream).id;
    return check_not_capturing(__func__, stream);
}

int cuStreamGetCtx(FakeStream *stream, FakeContext **context) {
    return give(context, stream->context);
}

int cuStreamSynchronize(FakeStream *stream) {
    if (named(stream).context != current_context()) {
        return kBadHandle;
    }
    if (check_not_capturing(__func__, stream) != 0 || check_unsafe(__func__) != 0) {
        return kRefusedInCapture;
    }
    ++fake_driver().waits;
    observer("wait", stream);
    finish(named(stream));
    return 0;
}

int cuEventCreate(Event **event, unsigned /*flags*/) {
    return give(event, kept(Event()));
}

// An event that a capture records can never be queried, so that is a fault here at once.
int cuEventRecord(Event *event, FakeStream *stream) {
    const auto has_happened = event->has_happened = std::make_shared<bool>(false);
    const int result = check_not_capturing(__func__, stream);
    return result != 0 ? result : submit(stream, {}, [has_happened] { *has_happened = true; });
}

int cuEventQuery(Event *event) {
    const int result = check_unsafe(__func__);
    return result != 0 || *event->has_happened ? result : kNotReady;
}

// Graphs.

int cuThreadExchangeStreamCaptureMode(int *mode) {
    std::swap(*mode, capture_mode_of_thread());
    return 0;
}

int cuStreamBeginCapture_v2(FakeStream *stream, int mode) {
    stream->capture = kept(FakeGraph{.mode = mode});
    return 0;
}

int cuStreamGetCaptureInfo_v2(FakeStream *stream, int *status, uint64_t * /*id*/, FakeGraph **graph,
                              void * /*dependencies*/, size_t * /*count*/) {
    if (would_join_capture(stream)) {
        return kWouldJoinCapture;
    }
    FakeGraph *capture = named(stream).capture;
    if (capture == nullptr || capture->is_invalidated) {
        return give(status, capture == nullptr ? 0 : 2);
    }
    *graph = capture;
    return give(status, 1);
}

int cuStreamEndCapture(FakeStream *stream, FakeGraph **graph) {
    *graph = std::exchange(stream->capture, nullptr);
    for (const auto &[memory, allocation] : fake_driver().allocations) {
        if (allocation.graph == *graph && !allocation.is_freed_by_graph) {
            fault("a graph allocates memory that it does not free, and so can run only once");
        }
    }
    return (*graph)->is_invalidated ? kInvalidated : 0;
}

int cuGraphLaunch(FakeGraph *graph, FakeStream *stream) {
    observer("replay", stream);
    replay(*graph, named(stream));
    return 0;
}

int cuGraphDestroy(FakeGraph *graph) {
    free_each([&](const void *, const FakeAllocation &one) { return one.graph == graph; });
    for (const auto &destroy : std::exchange(*graph, {}).destructors) {
        destroy();
    }
    return 0;
}

int cuUserObjectCreate(std::function<void()> **object, void *given, void (*destroy)(void *),
                       unsigned references, unsigned flags) {
    *object = kept(std::function<void()>([=] { destroy(given); }));
    return references == 1 && flags == 1 ? 0 : kInvalidValue;
}

// Unless the caller's reference is moved to the graph, the object outlives it.
int cuGraphRetainUserObject(FakeGraph *graph, std::function<void()> *object, unsigned /*count*/,
                            unsigned flags) {
    if (flags == 1) {
        graph->destructors.push_back(*object);
    }
    return 0;
}

// Memory.

int cuMemAlloc_v2(void **memory, size_t bytes) {
    const int result = check_unsafe_in_context(__func__);
    return result != 0 ? result : allocate(memory, bytes, nullptr);
}

// The real one waits for the device.
int cuMemFree_v2(void *memory) {
    if (const int result = check_unsafe_in_context(__func__); result != 0) {
        return result;
    }
    ++fake_driver().waits;
    if (free_each([&](const void *start, const FakeAllocation &one) {
            return start == memory && one.graph == nullptr;
        }) == 0) {
        fault("memory is freed that is not the caller's");
    }
    return 0;
}

// Sylvite allocates in stream order only within a capture, so that alone is offered.
int cuMemAllocAsync(void **memory, size_t bytes, FakeStream *stream) {
    observer("allocate", stream);
    FakeGraph *capture = named(stream).capture;
    return capture != nullptr && current_context()->device == 0 ? allocate(memory, bytes, capture)
                                                                : kNotSupported;
}

int cuMemFreeAsync(void *memory, FakeStream *stream) {
    FakeAllocation *allocation = holder_of(fake_driver().allocations, memory);
    if (allocation == nullptr || allocation->graph == nullptr ||
        allocation->graph != named(stream).capture ||
        std::exchange(allocation->is_freed_by_graph, true)) {
        fault("a graph frees memory that is not its own");
        return kInvalidValue;
    }
    return 0;
}

int cuMemHostAlloc(void **memory, size_t bytes, unsigned /*flags*/) {
    const int result = check_unsafe_in_context(__func__);
    if (result == 0) {
        *memory = pages(bytes);
        fake_driver().pinned.emplace(*memory, FakeAllocation{bytes, current_context()});
    }
    return result;
}

// Pinned memory is read when the copy runs. Any other is read at once, and the driver may wait for
// the stream first if there is more than 64 KiB of it.
int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t bytes, FakeStream *stream) {
    FakeDriver &driver = fake_driver();
    ++driver.uploads;
    const bool is_pinned = holder_of(driver.pinned, last_of(from, bytes)) != nullptr;
    if (!is_pinned && named(stream).capture != nullptr) {
        fault("a graph copies from pageable memory, which it may outlive");
    } else if (!is_pinned && bytes > 65536) {
        ++driver.waits;
        finish(named(stream));
    }
    const std::string meant(static_cast<const char *>(from), bytes);
    return submit(stream, {to, last_of(to, bytes)}, [=, &driver] {
        if (is_pinned && std::memcmp(from, meant.data(), bytes) != 0) {
            fault("pinned memory changed before a copy read it");
        }
        std::ranges::copy(meant, static_cast<char *>(to));
        driver.uploaded.push_back(meant);
    });
}

int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t bytes, FakeStream *stream) {
    ++fake_driver().downloads;
    if (named(stream).capture != nullptr) {
        fault("a graph copies to the host's memory, which it may outlive");
    }
    return submit(stream, {from, last_of(from, bytes)}, [=] { std::memcpy(to, from, bytes); });
}

int cuMemcpyDtoDAsync_v2(void *to, const void *from, size_t bytes, FakeStream *stream) {
    return submit(stream, {to, last_of(to, bytes), from, last_of(from, bytes)},
                  [=] { std::memcpy(to, from, bytes); });
}

int cuMemsetD8Async(void *to, unsigned char value, size_t bytes, FakeStream *stream) {
    return submit(stream, {to, last_of(to, bytes)}, [=] { std::memset(to, value, bytes); });
}

// Kernels.

int cuModuleLoadData(Module **module, const char *text) {
    fake_driver().modules.insert(text);
    const int result = check_unsafe_in_context(__func__);
    return result != 0 ? result : give(module, kept(Module{current_context()->id, text}));
}

// With lazy loading, it is this that loads the kernel.
int cuModuleGetFunction(Function **function, Module *module, const char *name) {
    const size_t start = module->text.find(".entry " + std::string(name) + "(");
    if (start == std::string::npos) {
        return kNotFound;
    }
    const auto heading =
        std::string_view(module->text).substr(start, module->text.find(')', start) - start);
    *function = kept(Function{module->context_id});
    for (size_t at = 0; (at = heading.find(".param ", at + 1)) != heading.npos;) {
        (*function)->is_pointer.push_back(heading.substr(at).starts_with(".param .u64 .ptr "));
    }
    return check_unsafe(__func__);
}

int cuFuncGetAttribute(int *value, int attribute, Function * /*function*/) {
    return attribute == 0 ? give(value, fake_driver().most_threads) : kInvalidValue;
}

int cuLaunchKernel(Function *function, int bx, int by, int bz, int tx, int ty, int tz,
                   int /*shared*/, FakeStream *stream, void **values, void ** /*extra*/) {
    FakeDriver &driver = fake_driver();
    if (check_context() != 0 || function->context_id != current_context()->id) {
        return kBadHandle;
    }
    if (std::min({bx, by, bz, tx, ty, tz}) < 1 || std::max(by, bz) > 65535) {
        return kInvalidValue;
    }
    if (tx * ty * tz > driver.most_threads) {
        return kOutOfResources;
    }
    driver.launches.push_back({current_context(), stream, {bx, by, bz}});
    observer("launch", stream);
    std::vector<const void *> addresses;
    for (size_t i = 0; i < function->is_pointer.size(); ++i) {
        // A buffer whose stage was skipped has no memory.
        if (function->is_pointer[i] && *static_cast<void **>(values[i]) != nullptr) {
            addresses.push_back(*static_cast<void **>(values[i]));
        }
    }
    return driver.launch_result != 0 ? driver.launch_result : submit(stream, addresses, [] {});
}

} // extern "C"

} // namespace sylvite::test
