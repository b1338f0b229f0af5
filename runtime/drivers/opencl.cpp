// These queues use OpenCL. Devices are numbered across platforms, with GPUs first.
#include "runtime/core/device/queue.h"
#include "runtime/drivers/opencl_driver.h"
#include "runtime/drivers/opencl_program.h"

#include <algorithm>
#include <utility>

namespace sylvite {
namespace {

using namespace opencl; // NOLINT(google-build-using-namespace): this is its main user.

struct Driver : Functions {
    struct Device {
        void *handle;
        sylvite_device_info info{};
        void *own_queue = nullptr; // This is made on first use, and never released.
    };

    std::vector<Device> devices;
    std::mutex mutex;
    // The key is a context and a device.
    std::map<std::pair<void *, void *>, uint64_t> context_numbers;

    Driver() {
        constexpr unsigned kMost = 64;
        std::array<void *, kMost> found{};
        unsigned count = 0;
        if (!problem.empty() || platforms(kMost, found.data(), &count) != 0) {
            return;
        }
        for (void *platform : std::span(found).first(std::min(count, kMost))) {
            std::array<void *, kMost> handles{};
            if (devices_of(platform, kAllTypes, kMost, handles.data(), &count) == 0) {
                std::transform(handles.begin(), handles.begin() + std::min(count, kMost),
                               std::back_inserter(devices),
                               [](void *handle) { return Device{handle}; });
            }
        }
        std::ranges::stable_partition(devices, [&](const Device &device) {
            return (ask<uint64_t>(device_info, device.handle, kDeviceType) & kGpuType) != 0;
        });
        int index = 0;
        for (Device &device : devices) {
            device.info = {{kDLOpenCL, index++},
                           ask<uint64_t>(device_info, device.handle, kDeviceMemory)};
            text_from([&](auto... rest) {
                device_info(device.handle, kDeviceName, rest...);
            }).copy(device.info.name, sizeof device.info.name - 1);
        }
    }

    void *own_queue(Device &device) {
        const std::scoped_lock lock(mutex);
        if (device.own_queue == nullptr) {
            int result = 0;
            void *context = create_context(nullptr, 1, &device.handle, nullptr, nullptr, &result);
            check(result, "make a context");
            device.own_queue = create_queue(context, device.handle, 0, &result);
            check(result, "make a queue");
        }
        return device.own_queue;
    }

    // A program or buffer that is kept under this number keeps the context, and so its address.
    uint64_t number_of(void *context, void *device) {
        const std::scoped_lock lock(mutex);
        return context_numbers.try_emplace({context, device}, context_numbers.size()).first->second;
    }
};

// It is never destroyed, so that it works after main.
Driver &driver() {
    static auto *const loaded = new Driver;
    return *loaded;
}

void free_block(const DeviceBlock &block) {
    driver().release_buffer(block.allocation);
}

class OpenClQueue : public Queue {
public:
    OpenClQueue(const Driver::Device &device, void *queue)
        : device_(device), queue_(queue),
          context_(ask<void *>(cl_.queue_info, queue, kQueueContext)),
          context_number_(cl_.number_of(context_, device.handle)) {
        require(ask<void *>(cl_.queue_info, queue, kQueueDevice) == device.handle,
                "the queue is not on {}", name_of(device.info.device));
        require_supported((ask<uint64_t>(cl_.queue_info, queue, kQueueProperties) & kOutOfOrder) ==
                              0,
                          "the queue runs commands out of order, but must run them in order");
    }

    [[nodiscard]] const sylvite_device_info &info() const override { return device_.info; }
    [[nodiscard]] void *stream() const override { return queue_; }
    [[nodiscard]] bool is_capturing() const override { return false; }
    [[nodiscard]] StreamKey key() const override {
        return {kDLOpenCL, context_number_, reinterpret_cast<uintptr_t>(queue_)};
    }

    DeviceBlock allocate(size_t bytes) override {
        int result = 0;
        std::byte *buffer = cl_.create_buffer(context_, kReadWrite, bytes, nullptr, &result);
        if (result == kAllocationFailure || result == kOutOfHostMemory ||
            result == kInvalidBufferSize) {
            return {};
        }
        check(result, "allocate");
        return {buffer, free_block};
    }

    void require_usable(DeviceAddress first, size_t bytes, std::string_view name) override {
        require(ask<void *>(cl_.buffer_info, first.allocation, kBufferContext) == context_,
                "{} is in another OpenCL context than the queue", name);
        const auto size = ask<size_t>(cl_.buffer_info, first.allocation, kBufferSize);
        require(first.offset >= 0 && first.offset + bytes <= size,
                "{} spans {} bytes from byte {} of a buffer of {}", name, bytes, first.offset,
                size);
    }

    void upload(const void *from, DeviceAddress to, size_t bytes) override {
        if (bytes > kSmallUpload) {
            check(cl_.write(queue_, to.allocation, 1, to.offset, bytes, from, 0, nullptr, nullptr),
                  "copy to the device");
        } else {
            upload_table(from, to, bytes);
        }
    }

    // The driver keeps a released buffer until the work that uses it is done.
    void upload_table(const void *from, DeviceAddress to, size_t bytes) override {
        int result = 0;
        const std::unique_ptr<std::byte, int (*)(void *)> aside(
            cl_.create_buffer(context_, kReadWrite | kCopyHostMemory, bytes, from, &result),
            cl_.release_buffer);
        check(result, "copy to the device");
        copy({aside.get()}, to, bytes);
    }

    void download(DeviceAddress from, void *to, size_t bytes) override {
        check(cl_.read(queue_, from.allocation, 1, from.offset, bytes, to, 0, nullptr, nullptr),
              "copy from the device");
    }

    void copy(DeviceAddress from, DeviceAddress to, size_t bytes) override {
        check(cl_.copy(queue_, from.allocation, to.allocation, from.offset, to.offset, bytes, 0,
                       nullptr, nullptr),
              "copy");
    }

    void fill_with_zeros(DeviceAddress to, size_t bytes) override {
        constexpr std::byte kZero{};
        check(cl_.fill(queue_, to.allocation, &kZero, 1, to.offset, bytes, 0, nullptr, nullptr),
              "fill memory");
    }

    void launch(Launch &launch) override {
        // A kernel holds its arguments, so only one thread may set them and run it.
        const std::scoped_lock lock(launch.program.mutex);
        const Program::Function kernel = kernel_of(launch);
        unsigned index = 0;
        const auto pass = [&](size_t bytes, const void *value) {
            check(cl_.set_argument(kernel.handle, index++, bytes, value), "pass an argument");
        };
        // The kernels add buffers' offsets themselves.
        for (const Launch::Argument &argument : launch.arguments) {
            pass(argument.bytes, argument.scalar != nullptr
                                     ? argument.scalar
                                     : static_cast<const void *>(&argument.buffer.allocation));
        }
        pass(std::max(launch.shared_bytes, 1), nullptr);
        std::array<size_t, 3> local{};
        std::array<size_t, 3> global{};
        for (size_t axis = 0; axis < 3; ++axis) {
            local.at(axis) = launch.threads.at(axis);
            global.at(axis) = local.at(axis) * launch.blocks.at(axis);
        }
        const int result = cl_.run(queue_, kernel.handle, 3, nullptr, global.data(), local.data(),
                                   0, nullptr, nullptr);
        // The limit only explains a failure, since some drivers run larger blocks than they
        // promise.
        const bool is_over = launch.block_size() > kernel.most_threads;
        if (result == kInvalidGroupSize || result == kInvalidItemSize ||
            (result == kOutOfResources && is_over)) {
            throw Error(SYLVITE_UNSUPPORTED,
                        message("a block has {} x {} x {} threads, which is too many for {}: its "
                                "limit is {} for this kernel{}",
                                local[0], local[1], local[2], name_of(device_.info.device),
                                kernel.most_threads, is_over ? "" : ", and lower for one axis"));
        }
        check(result, "launch a kernel");
    }

    void wait() override { check(cl_.finish(queue_), "finish the queue's work"); }

private:
    [[nodiscard]] Program::Function kernel_of(const Launch &launch) const {
        Program::Loaded &loaded = launch.program.by_context[context_number_];
        if (loaded.module == nullptr) {
            loaded.module = build_program(cl_, context_, device_.handle, launch.program.source);
        }
        Program::Function &known = loaded.functions[launch.function];
        if (known.handle == nullptr) {
            int result = 0;
            void *kernel = cl_.create_kernel(loaded.module, launch.function, &result);
            check(result, "find a kernel");
            size_t most_threads = 0;
            check(cl_.kernel_info(kernel, device_.handle, kKernelGroupSize, sizeof most_threads,
                                  &most_threads, nullptr),
                  "describe a kernel");
            known = {kernel, static_cast<int64_t>(most_threads)};
        }
        return known;
    }

    Driver &cl_ = driver();
    const Driver::Device &device_;
    void *queue_;
    void *context_;
    uint64_t context_number_;
};

} // namespace

std::vector<sylvite_device_info> opencl_devices() {
    std::vector<sylvite_device_info> found;
    std::ranges::transform(driver().devices, std::back_inserter(found), &Driver::Device::info);
    return found;
}

std::unique_ptr<Queue> opencl_queue(int index, void *stream) {
    Driver &cl = driver();
    require_supported(cl.problem.empty(), "there is no OpenCL device: {}", cl.problem);
    require_supported(index >= 0 && std::cmp_less(index, cl.devices.size()),
                      "there is no device opencl:{}: OpenCL's drivers list {}", index,
                      cl.devices.size());
    Driver::Device &device = cl.devices[index];
    return std::make_unique<OpenClQueue>(device, stream != nullptr ? stream : cl.own_queue(device));
}

} // namespace sylvite
