// These queues use CUDA's driver API, version 12 or later. Handles are pointers, and results are
// ints.
#include "runtime/core/device/queue.h"
#include "runtime/drivers/driver_library.h"

#include <algorithm>
#include <utility>

namespace sylvite {
namespace {

constexpr int kOutOfMemory = 2;
constexpr int kMajorCapability = 75; // This is the number of a device attribute.
constexpr int kLeastMajorCapability = 8;
// Streams up to this are names for the current context's own.
constexpr uintptr_t kLastDefaultStream = 2;

using Id = unsigned long long;

struct Driver : DriverLibrary {
    struct Device {
        int handle = 0;
        int major = 0;
        sylvite_device_info info{};
        void *primary_context = nullptr; // This is retained on first use, and never released.
    };

    int (*init)(unsigned) = find("cuInit");
    int (*error_name)(int, const char **) = find("cuGetErrorName");
    int (*device_count)(int *) = find("cuDeviceGetCount");
    int (*device_at)(int *, int) = find("cuDeviceGet");
    int (*device_name)(char *, int, int) = find("cuDeviceGetName");
    int (*device_memory)(size_t *, int) = find("cuDeviceTotalMem_v2");
    int (*device_attribute)(int *, int, int) = find("cuDeviceGetAttribute");
    int (*retain_primary)(void **, int) = find("cuDevicePrimaryCtxRetain");
    int (*current_context)(void **) = find("cuCtxGetCurrent");
    int (*current_device)(int *) = find("cuCtxGetDevice");
    int (*push_context)(void *) = find("cuCtxPushCurrent_v2");
    int (*pop_context)(void **) = find("cuCtxPopCurrent_v2");
    int (*context_id)(void *, Id *) = find("cuCtxGetId");
    int (*stream_id)(void *, Id *) = find("cuStreamGetId");
    int (*stream_context)(void *, void **) = find("cuStreamGetCtx");
    int (*capture_status)(void *, int *) = find("cuStreamIsCapturing");
    int (*synchronize)(void *) = find("cuStreamSynchronize");
    int (*allocate)(std::byte **, size_t) = find("cuMemAlloc_v2");
    int (*free)(void *) = find("cuMemFree_v2");
    int (*upload)(void *, const void *, size_t, void *) = find("cuMemcpyHtoDAsync_v2");
    int (*download)(void *, void *, size_t, void *) = find("cuMemcpyDtoHAsync_v2");
    int (*copy)(void *, void *, size_t, void *) = find("cuMemcpyDtoDAsync_v2");
    int (*load_module)(void **, const void *) = find("cuModuleLoadData");
    int (*module_function)(void **, void *, const char *) = find("cuModuleGetFunction");
    int (*launch)(void *, int, int, int, int, int, int, int, void *, void **,
                  void **) = find("cuLaunchKernel");

    std::vector<Device> devices;
    std::mutex mutex;

    Driver() : DriverLibrary("libcuda.so.1") {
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
            check(device_attribute(&device.major, kMajorCapability, device.handle), kAction);
            device.info.memory = memory;
        }
    }

    [[nodiscard]] std::string name_of_error(int result) const {
        const char *name = nullptr;
        return error_name(result, &name) == 0 ? name : message("error {}", result);
    }

    void check(int result, std::string_view action) const {
        if (result != 0) {
            throw Error(result == kOutOfMemory ? SYLVITE_OUT_OF_MEMORY : SYLVITE_DEVICE_ERROR,
                        message("CUDA could not {}: {}", action, name_of_error(result)));
        }
    }
};

// It is never destroyed, so that it works after main.
Driver &driver() {
    static auto *const loaded = new Driver;
    return *loaded;
}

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

bool is_current(const Driver::Device &device) {
    int handle = -1;
    return driver().current_device(&handle) == 0 && handle == device.handle;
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
        const std::scoped_lock lock(cuda.mutex);
        if (device.primary_context == nullptr) {
            cuda.check(cuda.retain_primary(&device.primary_context, device.handle),
                       "start a context");
        }
        context = device.primary_context;
    }
    return context;
}

void free_block(const DeviceBlock &block) {
    Driver &cuda = driver();
    if (void *popped = nullptr; cuda.push_context(block.context) == 0) {
        cuda.free(block.allocation);
        cuda.pop_context(&popped);
    }
}

std::byte *pointer_to(DeviceAddress address) {
    return address.allocation + address.offset;
}

class CudaQueue : public Queue {
public:
    CudaQueue(Driver::Device &device, void *stream)
        : device_(device), stream_(stream), context_(context_for(device, stream)),
          current_(context_) {
        require(is_current(device), "the stream is not on {}", name_of(device.info.device));
        // Handles are used again once they are destroyed, and IDs never are.
        cuda_.check(cuda_.context_id(context_, &context_id_), "identify the context");
    }

    [[nodiscard]] StreamKey key() const override {
        require_no_capture("needs scratch memory");
        Id stream_id = 0;
        cuda_.check(cuda_.stream_id(stream_, &stream_id), "identify the stream");
        return {kDLCUDA, context_id_, stream_id};
    }

    [[nodiscard]] uint64_t memory_size() const override { return device_.info.memory; }

    DeviceBlock allocate(size_t bytes) override {
        std::byte *allocation = nullptr;
        const int result = cuda_.allocate(&allocation, bytes);
        if (result == kOutOfMemory) {
            return {};
        }
        cuda_.check(result, "allocate");
        return {allocation, context_, free_block};
    }

    // Memory that is mapped in pieces has no one range to ask for.
    void require_usable(DeviceAddress /*first*/, size_t /*bytes*/,
                        std::string_view /*name*/) override {}

    void upload(const void *from, DeviceAddress to, size_t bytes) override {
        require_no_capture("copies from the host");
        // The driver reads pinned memory later, and any other before it returns.
        std::vector<char> unpinned;
        if (bytes <= kSmallUpload) {
            unpinned.assign(static_cast<const char *>(from),
                            static_cast<const char *>(from) + bytes);
            from = unpinned.data();
        }
        cuda_.check(cuda_.upload(pointer_to(to), from, bytes, stream_), "copy to the device");
        if (unpinned.empty()) {
            wait();
        }
    }

    void download(DeviceAddress from, void *to, size_t bytes) override {
        require_no_capture("copies to the host");
        cuda_.check(cuda_.download(to, pointer_to(from), bytes, stream_), "copy from the device");
        wait();
    }

    void copy(DeviceAddress from, DeviceAddress to, size_t bytes) override {
        cuda_.check(cuda_.copy(pointer_to(to), pointer_to(from), bytes, stream_), "copy");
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
        cuda_.check(cuda_.launch(function_of(launch), launch.blocks[0], launch.blocks[1],
                                 launch.blocks[2], across, down, deep, launch.shared_bytes, stream_,
                                 values.data(), nullptr),
                    "launch a kernel");
    }

    void wait() override {
        require_no_capture("waits for the stream");
        cuda_.check(cuda_.synchronize(stream_), "finish the stream's work");
    }

private:
    // A graph keeps the addresses that it captures. By the time that it is replayed, scratch memory
    // has gone to other calls and the host's copy of a table has been freed.
    void require_no_capture(std::string_view need) const {
        int status = 0;
        cuda_.check(cuda_.capture_status(stream_, &status), "ask whether the stream is capturing");
        require_supported(status == 0, "the call {}, so it cannot be captured in a CUDA graph",
                          need);
    }

    [[nodiscard]] void *function_of(const Launch &launch) const {
        const std::scoped_lock lock(launch.program.mutex);
        Program::Loaded &loaded = launch.program.by_context[context_id_];
        if (loaded.module == nullptr) {
            cuda_.check(cuda_.load_module(&loaded.module, launch.program.source.c_str()),
                        "load a kernel");
        }
        void *&function = loaded.functions[launch.function];
        if (function == nullptr) {
            cuda_.check(cuda_.module_function(&function, loaded.module, launch.function),
                        "find a kernel");
        }
        return function;
    }

    Driver &cuda_ = driver();
    const Driver::Device &device_;
    void *stream_;
    void *context_;
    CurrentContext current_;
    Id context_id_ = 0;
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
    require_supported(device.major >= kLeastMajorCapability,
                      "cuda:{} has compute capability {}, but the kernels need {}", index,
                      device.major, kLeastMajorCapability);
    return std::make_unique<CudaQueue>(device, stream);
}

} // namespace sylvite
