// A Queue is what Sylvite needs of a GPU's driver. Every failure is a sylvite::Error.
#pragma once

#include "runtime/core/device/device.h"

#include <array>
#include <compare>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace sylvite {

// An OpenCL allocation is a handle, so a place within it is kept apart.
struct DeviceAddress {
    std::byte *allocation = nullptr;
    int64_t offset = 0;
};

// A Program holds the device code of one Halide kernel, and what drivers have made of it.
struct Program {
    struct Function {
        void *handle = nullptr;
        int64_t most_threads = 0; // A kernel that needs many registers has a lower limit.
    };
    struct Loaded {
        void *module = nullptr;
        std::map<std::string, Function, std::less<>> functions;
    };

    std::string source;
    std::mutex mutex;
    std::map<uint64_t, Loaded> by_context;
};

struct Launch {
    struct Argument {
        void *scalar = nullptr; // This is null for a buffer.
        size_t bytes = 0;
        DeviceAddress buffer;
    };

    Program &program;
    const char *function;
    std::array<int, 3> blocks, threads;
    int shared_bytes;
    std::vector<Argument> arguments;

    [[nodiscard]] int64_t block_size() const {
        return int64_t{threads[0]} * threads[1] * threads[2];
    }
};

// Names a stream. Memory that it has finished with is safe for its later work with no waiting.
struct StreamKey {
    DLDeviceType type;
    uint64_t context, stream;

    friend auto operator<=>(const StreamKey &, const StreamKey &) = default;
};

// A block of device memory carries enough to be freed with no queue at hand.
struct DeviceBlock {
    std::byte *allocation = nullptr;
    void (*free)(const DeviceBlock &) = nullptr;
    void *context = nullptr;
    uint64_t context_id = 0;
    void *stream = nullptr;
};

// A queue is one thread's use of a stream. Work is done in order, and nothing waits unless it says
// so.
class Queue {
public:
    // An upload of up to this size is copied aside, and so does not wait.
    static constexpr size_t kSmallUpload = 65536;

    Queue() = default;
    Queue(const Queue &) = delete;
    Queue &operator=(const Queue &) = delete;
    virtual ~Queue() = default;

    [[nodiscard]] virtual const sylvite_device_info &info() const = 0;
    // Returns the driver's handle for the stream.
    [[nodiscard]] virtual void *stream() const = 0;
    // While a stream captures a CUDA graph, its work is recorded to be replayed later. Uploads,
    // downloads and waits are then refused.
    [[nodiscard]] virtual bool is_capturing() const = 0;
    // Scratch memory is kept under this key. A stream that is capturing has none.
    [[nodiscard]] virtual StreamKey key() const = 0;

    // The allocation is null when memory has run out. In a capture it is the graph's, and must be
    // freed while this queue lives.
    virtual DeviceBlock allocate(size_t bytes) = 0;
    // Refuses a caller's bytes from `first` on, if the driver can tell that they are not usable.
    virtual void require_usable(DeviceAddress first, size_t bytes, std::string_view name) = 0;

    // Returns once `from` may change.
    virtual void upload(const void *from, DeviceAddress to, size_t bytes) = 0;
    // Uploads constants that a kernel reads. It does not wait, and a graph keeps a copy of them.
    virtual void upload_table(const void *from, DeviceAddress to, size_t bytes) = 0;
    // Waits until the bytes have arrived.
    virtual void download(DeviceAddress from, void *to, size_t bytes) = 0;
    virtual void copy(DeviceAddress from, DeviceAddress to, size_t bytes) = 0;
    virtual void fill_with_zeros(DeviceAddress to, size_t bytes) = 0;
    virtual void launch(Launch &launch) = 0;
    virtual void wait() = 0;
};

// Each loads its driver. A list is empty if there is none; a queue is then refused.
std::vector<sylvite_device_info> cuda_devices();
std::vector<sylvite_device_info> opencl_devices();
std::unique_ptr<Queue> cuda_queue(int index, void *stream);
std::unique_ptr<Queue> opencl_queue(int index, void *stream);

std::unique_ptr<Queue> open_queue(DLDevice device, void *stream);

} // namespace sylvite
