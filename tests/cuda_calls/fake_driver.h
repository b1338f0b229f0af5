// A stand-in for CUDA's driver that runs no kernel. It records how it is called, and holds its
// callers to the rules in fake_rules.h. Only one thread may be inside it at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <thread>
#include <vector>

namespace sylvite::test {

struct FakeContext;

// This is a kernel or a copy that has been queued or captured.
struct FakeWork {
    // It uses these addresses, each of which lay in the allocation of that serial number.
    std::vector<std::pair<const void *, uint64_t>> uses;
    std::function<void()> run;
};

struct FakeGraph {
    std::vector<FakeWork> nodes;
    std::vector<std::function<void()>> destructors; // These are its user objects'.
    int mode = 0;
    std::thread::id capturer = std::this_thread::get_id();
    bool is_invalidated = false;
};

// Its work stays pending until something waits for it, as it might behind a long kernel.
struct FakeStream {
    explicit FakeStream(FakeContext *owner);
    FakeStream(const FakeStream &) = delete;
    FakeStream &operator=(const FakeStream &) = delete;
    ~FakeStream();

    FakeContext *context;
    uint64_t id;
    bool is_blocking = false; // The legacy stream waits for such a one.
    std::vector<FakeWork> pending;
    FakeGraph *capture = nullptr;
};

uint64_t next_fake_id();

struct FakeContext {
    int device;
    uint64_t id = next_fake_id();
    bool is_active = true;
    FakeStream legacy_stream{this};
};

struct FakeAllocation {
    size_t bytes;
    FakeContext *context;
    FakeGraph *graph = nullptr; // This is set if a node of that graph allocates it.
    bool is_freed_by_graph = false;
    uint64_t serial = next_fake_id();
};

struct FakeDriver {
    struct Launch {
        FakeContext *context;
        void *stream;
        std::array<int, 3> blocks;
    };

    std::vector<std::string> faults; // Each tells of a rule that was broken.
    std::vector<Launch> launches;
    std::vector<std::string> uploaded; // These are the bytes that have reached the device.
    std::set<std::string> modules;
    std::map<const void *, FakeAllocation> allocations, pinned;
    int allocations_made = 0, waits = 0, uploads = 0, downloads = 0;

    size_t capacity = size_t{1} << 30;
    int version = 13000;
    int most_threads = 1024; // This is each kernel's limit.
    int launch_result = 0;
};

FakeDriver &fake_driver();
// Device 0 has compute capability 9.0, device 1 has 7.5 and no memory pools, and device 2 has 7.0.
FakeContext *fake_primary_context(int device);
// Returns this thread's stack of current contexts.
std::vector<FakeContext *> &fake_context_stack();

constexpr int kGlobalMode = 0, kThreadLocalMode = 1, kRelaxedMode = 2;

// Tests call these themselves. A graph here needs no instantiation.
extern "C" {
int cuStreamBeginCapture_v2(FakeStream *stream, int mode);
int cuStreamEndCapture(FakeStream *stream, FakeGraph **graph);
int cuGraphLaunch(FakeGraph *graph, FakeStream *stream);
int cuGraphDestroy(FakeGraph *graph);
int cuThreadExchangeStreamCaptureMode(int *mode);
int cuDevicePrimaryCtxReset_v2(int device);
int cuStreamSynchronize(FakeStream *stream);
int cuMemAlloc_v2(void **memory, size_t bytes);
int cuMemFree_v2(void *memory);
int cuMemAllocAsync(void **memory, size_t bytes, FakeStream *stream);
int cuMemFreeAsync(void *memory, FakeStream *stream);
int cuMemHostAlloc(void **memory, size_t bytes, unsigned flags);
int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t bytes, FakeStream *stream);
int cuMemsetD8Async(void *to, unsigned char value, size_t bytes, FakeStream *stream);
}

} // namespace sylvite::test
