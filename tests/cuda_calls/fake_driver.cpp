#include "tests/cuda_calls/fake_driver.h"

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <numeric>

namespace sylvite::test {
namespace {

constexpr int kOutOfMemory = 2, kNoContext = 201, kBadHandle = 400, kNotFound = 500;
constexpr int kRefusedInCapture = 900;

struct Module {
    FakeContext *context;
    std::string text;
};

using Observer = void(const char *event, const FakeStream *stream);
Observer *observer = [](const char *, const FakeStream *) {};

FakeContext *current() {
    return fake_driver().stack.empty() ? nullptr : fake_driver().stack.back();
}

bool suits_context(const FakeStream *stream) {
    return current() != nullptr && (stream == nullptr || stream->context == current());
}

bool is_capturing(const FakeStream *stream) {
    return stream != nullptr && stream->is_capturing;
}

template <typename Value>
int give(Value *to, Value value) {
    *to = value;
    return 0;
}

int copy(void *to, const void *from, size_t bytes, const FakeStream *stream) {
    std::memcpy(to, from, bytes);
    return suits_context(stream) ? 0 : kBadHandle;
}

} // namespace

FakeDriver &fake_driver() {
    static FakeDriver driver;
    return driver;
}

FakeContext *fake_primary_context(int device) {
    static std::array<FakeContext, 2> contexts{{{0}, {1}}};
    return &contexts.at(device);
}

extern "C" {

// Python's tests cannot read FakeDriver, so they are told of each launch and wait.
void fake_driver_observe(Observer *given) {
    observer = given;
}

int cuInit(unsigned /*flags*/) {
    return 0;
}
int cuGetErrorName(int /*error*/, const char **name) {
    return give(name, "CUDA_ERROR_FAKE");
}
int cuDeviceGetCount(int *count) {
    return give(count, 2);
}
int cuDeviceGet(int *device, int index) {
    return give(device, index);
}
int cuDeviceTotalMem_v2(size_t *bytes, int /*device*/) {
    return give(bytes, size_t{1} << 30);
}
int cuDeviceGetAttribute(int *value, int /*attribute*/, int /*device*/) {
    return give(value, 9);
}
int cuCtxGetCurrent(FakeContext **context) {
    return give(context, current());
}
int cuCtxGetId(FakeContext *context, uintptr_t *id) {
    return give(id, reinterpret_cast<uintptr_t>(context));
}
int cuStreamGetId(FakeStream *stream, uintptr_t *id) {
    return is_capturing(stream) ? kRefusedInCapture : give(id, reinterpret_cast<uintptr_t>(stream));
}
int cuStreamIsCapturing(FakeStream *stream, int *status) {
    return give(status, is_capturing(stream) ? 1 : 0);
}
int cuStreamGetCtx(FakeStream *stream, FakeContext **context) {
    return give(context, stream->context);
}

int cuDeviceGetName(char *name, int size, int device) {
    std::snprintf(name, size, "Fake %d", device);
    return 0;
}

int cuDevicePrimaryCtxRetain(FakeContext **context, int device) {
    return give(context, fake_primary_context(device));
}

int cuCtxGetDevice(int *device) {
    return current() != nullptr ? give(device, current()->device) : kNoContext;
}

int cuCtxPushCurrent_v2(FakeContext *context) {
    fake_driver().stack.push_back(context);
    return 0;
}

int cuCtxPopCurrent_v2(FakeContext **context) {
    *context = current();
    fake_driver().stack.pop_back();
    return 0;
}

int cuStreamSynchronize(FakeStream *stream) {
    ++fake_driver().waits;
    observer("wait", stream);
    return suits_context(stream) ? 0 : kBadHandle;
}

int cuMemAlloc_v2(void **memory, size_t bytes) {
    FakeDriver &driver = fake_driver();
    size_t used = 0;
    for (const auto &entry : driver.allocations) {
        used += entry.second;
    }
    if (current() == nullptr || used + bytes > driver.capacity) {
        return current() == nullptr ? kNoContext : kOutOfMemory;
    }
    ++driver.allocations_made;
    driver.allocations[ *memory = std::calloc(bytes, 1)] = bytes;
    return 0;
}

// The real one waits for the device.
int cuMemFree_v2(void *memory) {
    ++fake_driver().waits;
    fake_driver().allocations.erase(memory);
    std::free(memory);
    return 0;
}

int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t bytes, FakeStream *stream) {
    ++fake_driver().uploads;
    return copy(to, from, bytes, stream);
}

int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t bytes, FakeStream *stream) {
    ++fake_driver().downloads;
    return copy(to, from, bytes, stream);
}

int cuMemcpyDtoDAsync_v2(void *to, const void *from, size_t bytes, FakeStream *stream) {
    return copy(to, from, bytes, stream);
}

int cuModuleLoadData(Module **module, const char *text) {
    static std::list<Module> loaded;
    fake_driver().modules.insert(text);
    return give(module, &loaded.emplace_back(Module{current(), text}));
}

int cuModuleGetFunction(Module **function, Module *module, const char *name) {
    const bool exists = module->text.find(".entry " + std::string(name) + "(") != std::string::npos;
    return exists ? give(function, module) : kNotFound;
}

int cuLaunchKernel(Module *function, int /*bx*/, int /*by*/, int /*bz*/, int /*tx*/, int /*ty*/,
                   int /*tz*/, int /*shared*/, FakeStream *stream, void ** /*values*/,
                   void ** /*extra*/) {
    fake_driver().launches.push_back({current(), stream});
    observer("launch", stream);
    return function->context == current() && suits_context(stream) ? fake_driver().launch_result
                                                                   : kBadHandle;
}

} // extern "C"

} // namespace sylvite::test
