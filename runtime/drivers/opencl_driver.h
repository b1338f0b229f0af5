// These are OpenCL 1.2's functions and constants, as far as Sylvite uses them. Handles are
// pointers.
#pragma once

#include "runtime/drivers/driver_library.h"

namespace sylvite::opencl {

constexpr int kAllocationFailure = -4, kOutOfHostMemory = -6, kInvalidBufferSize = -61;
constexpr int kOutOfResources = -5, kInvalidGroupSize = -54, kInvalidItemSize = -55;

constexpr uint64_t kAllTypes = 0xFFFFFFFF, kGpuType = 4;
constexpr uint64_t kReadWrite = 1, kCopyHostMemory = 32;
constexpr uint64_t kOutOfOrder = 1;
constexpr uint64_t kRoundsDivisionCorrectly = 128;

constexpr unsigned kDeviceType = 0x1000, kDeviceFloats = 0x101B, kDeviceMemory = 0x101F,
                   kDeviceName = 0x102B, kDriverVersion = 0x102D, kDeviceVersion = 0x102F,
                   kDevicePlatform = 0x1031;
constexpr unsigned kPlatformVersion = 0x0901, kPlatformName = 0x0902;
constexpr unsigned kQueueContext = 0x1090, kQueueDevice = 0x1091, kQueueProperties = 0x1093;
constexpr unsigned kBufferSize = 0x1102, kBufferContext = 0x1106;
constexpr unsigned kProgramDeviceCount = 0x1162, kProgramDevices = 0x1163,
                   kProgramBinarySizes = 0x1165, kProgramBinaries = 0x1166;
constexpr unsigned kBuildLog = 0x1183, kKernelGroupSize = 0x11B0;

struct Functions : DriverLibrary {
    using Query = int(void *, unsigned, size_t, void *, size_t *);
    // The last three arguments of these are for events.
    using Transfer = int(void *, void *, unsigned, size_t, size_t, const void *, unsigned, void *,
                         void *);
    using Copy = int(void *, void *, void *, size_t, size_t, size_t, unsigned, void *, void *);
    using Run = int(void *, void *, unsigned, const size_t *, const size_t *, const size_t *,
                    unsigned, void *, void *);

    int (*platforms)(unsigned, void **, unsigned *) = find("clGetPlatformIDs");
    int (*devices_of)(void *, uint64_t, unsigned, void **, unsigned *) = find("clGetDeviceIDs");
    Query *platform_info = find("clGetPlatformInfo");
    Query *device_info = find("clGetDeviceInfo");
    Query *queue_info = find("clGetCommandQueueInfo");
    Query *buffer_info = find("clGetMemObjectInfo");
    Query *program_info = find("clGetProgramInfo");
    void *(*create_context)(void *, unsigned, void *const *, void *, void *,
                            int *) = find("clCreateContext");
    void *(*create_queue)(void *, void *, uint64_t, int *) = find("clCreateCommandQueue");
    std::byte *(*create_buffer)(void *, uint64_t, size_t, const void *,
                                int *) = find("clCreateBuffer");
    int (*release_buffer)(void *) = find("clReleaseMemObject");
    Transfer *write = find("clEnqueueWriteBuffer");
    Transfer *read = find("clEnqueueReadBuffer");
    Copy *copy = find("clEnqueueCopyBuffer");
    int (*fill)(void *, void *, const void *, size_t, size_t, size_t, unsigned, void *,
                void *) = find("clEnqueueFillBuffer");
    void *(*load_program)(void *, unsigned, void *const *, const size_t *, const char **, int *,
                          int *) = find("clCreateProgramWithBinary");
    void *(*create_program)(void *, unsigned, const char **, size_t *,
                            int *) = find("clCreateProgramWithSource");
    int (*build)(void *, unsigned, void *const *, const char *, void *,
                 void *) = find("clBuildProgram");
    int (*build_info)(void *, void *, unsigned, size_t, void *,
                      size_t *) = find("clGetProgramBuildInfo");
    int (*release_program)(void *) = find("clReleaseProgram");
    void *(*create_kernel)(void *, const char *, int *) = find("clCreateKernel");
    int (*kernel_info)(void *, void *, unsigned, size_t, void *,
                       size_t *) = find("clGetKernelWorkGroupInfo");
    int (*set_argument)(void *, unsigned, size_t, const void *) = find("clSetKernelArg");
    Run *run = find("clEnqueueNDRangeKernel");
    int (*finish)(void *) = find("clFinish");

    Functions() : DriverLibrary("libOpenCL.so.1") {}
};

inline void check(int result, std::string_view action) {
    if (result == kAllocationFailure || result == kOutOfHostMemory) {
        throw Error(SYLVITE_OUT_OF_MEMORY, message("OpenCL has no memory to {}", action));
    }
    if (result != 0) {
        throw Error(SYLVITE_DEVICE_ERROR, message("OpenCL could not {}: error {}", action, result));
    }
}

template <typename Value>
Value ask(Functions::Query *query, void *object, unsigned name) {
    Value value{};
    check(query(object, name, sizeof(Value), static_cast<void *>(&value), nullptr),
          "describe an object");
    return value;
}

// Returns the text that fill(size, text, size needed) writes.
template <typename Fill>
std::string text_from(const Fill &fill) {
    size_t size = 0;
    fill(0, nullptr, &size);
    std::string text(size + 1, '\0');
    fill(size, text.data(), nullptr);
    return text.substr(0, text.find('\0'));
}

} // namespace sylvite::opencl
