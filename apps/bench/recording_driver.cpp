// A stand-in for CUDA's driver that shows each launch to an observer. It runs no kernel and has no
// memory, so that calls of any size cost nothing.
#include <array>
#include <cstdint>
#include <cstdio>
#include <list>
#include <string>

namespace {

struct Function {
    const std::string *module;
    std::string name;
};

// `sizes` are the grid's three, the block's three, and the bytes of shared memory.
using Observer = void(const char *module, const char *name, const unsigned *sizes, void **values);
Observer *observer = nullptr;

template <typename Value>
int give(Value *to, Value value) {
    *to = value;
    return 0;
}

} // namespace

// These have nothing to do and nothing to answer, so they need not look at their arguments.
#define SYLVITE_SUCCEEDS(name)                                                                     \
    int name() {                                                                                   \
        return 0;                                                                                  \
    }

// These give a handle or a number as their first result, which is the same at every call.
#define SYLVITE_GIVES(name, value)                                                                 \
    int name(decltype(value) *result) {                                                            \
        return give(result, value);                                                                \
    }

// These give it as their second.
#define SYLVITE_ANSWERS(name, value)                                                               \
    int name(void * /*handle*/, decltype(value) *result) {                                         \
        return give(result, value);                                                                \
    }

extern "C" {

void recorder_observe(Observer *given) {
    observer = given;
}

SYLVITE_SUCCEEDS(cuInit)
SYLVITE_SUCCEEDS(cuCtxPushCurrent_v2)
SYLVITE_SUCCEEDS(cuCtxPopCurrent_v2)
SYLVITE_SUCCEEDS(cuStreamSynchronize)
SYLVITE_SUCCEEDS(cuMemFree_v2)
SYLVITE_SUCCEEDS(cuMemcpyHtoDAsync_v2)
SYLVITE_SUCCEEDS(cuMemcpyDtoHAsync_v2)
SYLVITE_SUCCEEDS(cuMemcpyDtoDAsync_v2)
SYLVITE_SUCCEEDS(cuMemsetD8Async)
SYLVITE_SUCCEEDS(cuMemFreeAsync)
SYLVITE_SUCCEEDS(cuEventRecord)
SYLVITE_SUCCEEDS(cuEventQuery)
SYLVITE_SUCCEEDS(cuThreadExchangeStreamCaptureMode)
SYLVITE_SUCCEEDS(cuUserObjectCreate)
SYLVITE_SUCCEEDS(cuGraphRetainUserObject)
SYLVITE_GIVES(cuDriverGetVersion, 12040)
SYLVITE_GIVES(cuEventCreate, uintptr_t{1})
SYLVITE_GIVES(cuFuncGetAttribute, 1024)
SYLVITE_GIVES(cuDeviceGetCount, 1)
SYLVITE_GIVES(cuDeviceGet, 0)
SYLVITE_GIVES(cuDeviceGetAttribute, 9)
SYLVITE_GIVES(cuDeviceTotalMem_v2, size_t{80} << 30)
SYLVITE_GIVES(cuDevicePrimaryCtxRetain, uintptr_t{1})
SYLVITE_GIVES(cuCtxGetCurrent, uintptr_t{1})
SYLVITE_GIVES(cuCtxGetDevice, 0)
SYLVITE_ANSWERS(cuCtxGetId, uint64_t{1})
SYLVITE_ANSWERS(cuStreamGetId, uint64_t{1})
SYLVITE_ANSWERS(cuStreamGetCtx, uintptr_t{1})
SYLVITE_ANSWERS(cuStreamIsCapturing, 0)
SYLVITE_ANSWERS(cuStreamGetCaptureInfo_v2, 0)

int cuGetErrorName(int /*error*/, const char **name) {
    return give(name, "CUDA_ERROR_UNKNOWN");
}

int cuDeviceGetName(char *name, int size, int /*device*/) {
    std::snprintf(name, size, "Recorder");
    return 0;
}

int cuDevicePrimaryCtxGetState(int /*device*/, unsigned * /*flags*/, int *is_active) {
    return give(is_active, 1);
}

int cuMemHostAlloc(char **memory, size_t bytes, unsigned /*flags*/) {
    static std::list<std::string> blocks;
    return give(memory, blocks.emplace_back(bytes, '\0').data());
}

int cuMemAlloc_v2(uintptr_t *address, size_t bytes) {
    constexpr size_t kAlignment = 256;
    static uintptr_t next = uintptr_t{1} << 40;
    *address = next;
    next += (bytes / kAlignment + 1) * kAlignment;
    return 0;
}

int cuMemAllocAsync(uintptr_t *address, size_t bytes, void * /*stream*/) {
    return cuMemAlloc_v2(address, bytes);
}

int cuModuleLoadData(std::string **module, const char *text) {
    static std::list<std::string> modules;
    return give(module, &modules.emplace_back(text));
}

int cuModuleGetFunction(Function **function, const std::string *module, const char *name) {
    static std::list<Function> functions;
    return give(function, &functions.emplace_back(Function{module, name}));
}

int cuLaunchKernel(const Function *function, unsigned bx, unsigned by, unsigned bz, unsigned tx,
                   unsigned ty, unsigned tz, unsigned shared, void * /*stream*/, void **values,
                   void ** /*extra*/) {
    const std::array sizes{bx, by, bz, tx, ty, tz, shared};
    if (observer != nullptr) {
        observer(function->module->c_str(), function->name.c_str(), sizes.data(), values);
    }
    return 0;
}

} // extern "C"
