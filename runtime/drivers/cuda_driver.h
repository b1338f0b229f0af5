// These are the functions and constants of CUDA's driver API, version 12 or later, as far as
// Sylvite uses them. Handles are pointers, and results are ints.
#pragma once

#include "runtime/drivers/driver_library.h"

namespace sylvite::cuda {

constexpr int kOutOfMemory = 2, kWouldJoinCapture = 906;

constexpr int kDeviceMajor = 75, kDeviceMinor = 76, kDeviceHasMemoryPools = 115;
constexpr int kFunctionMostThreads = 0;

constexpr int kNotCapturing = 0, kCapturing = 1;
constexpr int kRelaxedMode = 2;
constexpr unsigned kUntimedEvent = 2;
constexpr unsigned kNoDestructorSync = 1, kMoveReference = 1;

using Id = unsigned long long;

struct Functions : DriverLibrary {
    int (*init)(unsigned) = find("cuInit");
    int (*driver_version)(int *) = find("cuDriverGetVersion");
    int (*error_name)(int, const char **) = find("cuGetErrorName");

    int (*device_count)(int *) = find("cuDeviceGetCount");
    int (*device_at)(int *, int) = find("cuDeviceGet");
    int (*device_name)(char *, int, int) = find("cuDeviceGetName");
    int (*device_memory)(size_t *, int) = find("cuDeviceTotalMem_v2");
    int (*device_attribute)(int *, int, int) = find("cuDeviceGetAttribute");

    int (*retain_primary)(void **, int) = find("cuDevicePrimaryCtxRetain");
    int (*primary_state)(int, unsigned *, int *) = find("cuDevicePrimaryCtxGetState");
    int (*current_context)(void **) = find("cuCtxGetCurrent");
    int (*current_device)(int *) = find("cuCtxGetDevice");
    int (*push_context)(void *) = find("cuCtxPushCurrent_v2");
    int (*pop_context)(void **) = find("cuCtxPopCurrent_v2");
    int (*context_id)(void *, Id *) = find("cuCtxGetId");

    int (*stream_id)(void *, Id *) = find("cuStreamGetId");
    int (*stream_context)(void *, void **) = find("cuStreamGetCtx");
    int (*synchronize)(void *) = find("cuStreamSynchronize");
    int (*create_event)(void **, unsigned) = find("cuEventCreate");
    int (*record_event)(void *, void *) = find("cuEventRecord");
    int (*query_event)(void *) = find("cuEventQuery");

    int (*capture_info)(void *, int *, Id *, void **, void *,
                        size_t *) = find("cuStreamGetCaptureInfo_v2");
    int (*exchange_capture_mode)(int *) = find("cuThreadExchangeStreamCaptureMode");
    int (*create_user_object)(void **, void *, void (*)(void *), unsigned,
                              unsigned) = find("cuUserObjectCreate");
    int (*give_to_graph)(void *, void *, unsigned, unsigned) = find("cuGraphRetainUserObject");

    int (*allocate)(std::byte **, size_t) = find("cuMemAlloc_v2");
    int (*free)(void *) = find("cuMemFree_v2");
    int (*allocate_in_stream)(std::byte **, size_t, void *) = find("cuMemAllocAsync");
    int (*free_in_stream)(void *, void *) = find("cuMemFreeAsync");
    int (*allocate_pinned)(void **, size_t, unsigned) = find("cuMemHostAlloc");
    int (*upload)(void *, const void *, size_t, void *) = find("cuMemcpyHtoDAsync_v2");
    int (*download)(void *, void *, size_t, void *) = find("cuMemcpyDtoHAsync_v2");
    int (*copy)(void *, void *, size_t, void *) = find("cuMemcpyDtoDAsync_v2");
    int (*fill)(void *, unsigned char, size_t, void *) = find("cuMemsetD8Async");

    int (*load_module)(void **, const void *) = find("cuModuleLoadData");
    int (*module_function)(void **, void *, const char *) = find("cuModuleGetFunction");
    int (*function_attribute)(int *, int, void *) = find("cuFuncGetAttribute");
    int (*launch)(void *, int, int, int, int, int, int, int, void *, void **,
                  void **) = find("cuLaunchKernel");

    Functions() : DriverLibrary("libcuda.so.1") {}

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

} // namespace sylvite::cuda
