/* Statuses, contexts and shapes: the part of the C API that every call shares. */
#ifndef SYLVITE_CORE_H
#define SYLVITE_CORE_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What every call returns. */
typedef enum sylvite_status {
    SYLVITE_OK = 0,
    SYLVITE_INVALID_ARGUMENT = 1, /* Refused; the outputs are untouched. */
    SYLVITE_UNSUPPORTED = 2,      /* Past a limit, or on a missing device; outputs untouched. */
    SYLVITE_OUT_OF_MEMORY = 3,    /* The outputs hold unspecified values. */
    SYLVITE_INTERNAL_ERROR = 4,   /* A fault in Sylvite; the outputs hold unspecified values. */
    SYLVITE_DEVICE_ERROR = 5      /* A driver's failure; the outputs hold unspecified values. */
} sylvite_status;

/* The message of this thread's latest failed call, valid until its next one. Never null. */
const char *sylvite_last_error(void);

/* "MAJOR.MINOR.PATCH". */
const char *sylvite_version(void);

#define SYLVITE_MAX_RANK 8

/* The type and extents of a tensor that the caller is to allocate. */
typedef struct sylvite_shape {
    DLDataType dtype;
    int32_t ndim;
    int64_t shape[SYLVITE_MAX_RANK];
} sylvite_shape;

/* Threads, scratch memory and device for a call. A null context means the process-wide default.
 * Any number of threads may make calls on one context, but none while it is being configured or
 * destroyed. */
typedef struct sylvite_context sylvite_context;

int sylvite_context_create(sylvite_context **context);
void sylvite_context_destroy(sylvite_context *context);

#define SYLVITE_MAX_THREADS 256

/* The most threads that one call uses, its caller included. With 0, the default, that is the
 * number of CPUs that the process's affinity mask and cgroup quota allow. */
int sylvite_context_set_threads(sylvite_context *context, int threads);
int sylvite_context_threads(const sylvite_context *context);

/* Where scratch memory comes from. Both functions may be called from several threads at once.
 * `allocate` returns null on failure, and need not align. */
typedef struct sylvite_allocator {
    void *(*allocate)(void *user, size_t bytes);
    void (*deallocate)(void *user, void *memory, size_t bytes);
    void *user;
} sylvite_allocator;

/* Copies `allocator`; null restores malloc. Cached scratch goes back to the old allocator. */
int sylvite_context_set_allocator(sylvite_context *context, const sylvite_allocator *allocator);

/* How much scratch memory is kept between calls: 256 MiB by default. */
int sylvite_context_set_scratch_limit(sylvite_context *context, size_t bytes);

/* Frees the scratch memory that is kept between calls, on the host and on devices. */
void sylvite_context_release_scratch(sylvite_context *context);

typedef struct sylvite_device_info {
    DLDevice device;
    uint64_t memory; /* In bytes. */
    char name[256];
} sylvite_device_info;

/* Sets `count` to the number of CUDA and OpenCL devices, and describes up to `capacity` of them. */
int sylvite_list_devices(sylvite_device_info *devices, size_t capacity, size_t *count);

/* Where calls run: on kDLCPU, kDLCUDA or kDLOpenCL. `stream` is a CUstream or cudaStream_t, an
 * in-order cl_command_queue, or null. A missing device is refused, and the context stays as it was.
 * Host tensors are copied in and out. A call with all of its tensors on the device returns once its
 * work is queued, and runs there even if the context's device is the CPU. */
int sylvite_context_set_device(sylvite_context *context, DLDevice device, void *stream);
DLDevice sylvite_context_device(const sylvite_context *context);

/* Waits for the work in the context's stream. */
int sylvite_context_synchronize(sylvite_context *context);

/* Where device memory comes from. Both functions may be called from several threads at once.
 * `allocate` returns a device pointer that is aligned to 256 bytes, or a cl_mem, or null on
 * failure. Memory is used only in `stream`, and is deallocated while work that uses it is still
 * queued. So it may be given out again at once for that stream, and for another only after that
 * work. */
typedef struct sylvite_device_allocator {
    void *(*allocate)(void *user, size_t bytes, DLDevice device, void *stream);
    void (*deallocate)(void *user, void *memory, size_t bytes, DLDevice device, void *stream);
    void *user;
    /* Nonzero promises that memory which is allocated while `stream` captures a CUDA graph stays
     * reserved for that graph's replays. With 0, the graph allocates its own scratch memory. */
    int serves_captures;
} sylvite_device_allocator;

/* Copies `allocator`; null restores Sylvite's pool. With an allocator, a context keeps no device
 * memory between calls. Memory goes back to the allocator that gave it. */
int sylvite_context_set_device_allocator(sylvite_context *context,
                                         const sylvite_device_allocator *allocator);

/* Memory on the context's device, as a DLTensor's `data`: a device pointer, or a cl_mem. It may be
 * freed while work that uses it is still in the context's stream, but in no other, and not while a
 * CUDA graph that uses it may be replayed. */
int sylvite_device_allocate(sylvite_context *context, size_t bytes, void **data);
void sylvite_device_free(void *data);

/* Copies between tensors of one type and shape. One on a device must be in C order. */
int sylvite_tensor_copy(sylvite_context *context, const DLTensor *from, DLTensor *to);

typedef enum sylvite_simd {
    SYLVITE_SIMD_BEST = 0,     /* The widest level that this CPU has. */
    SYLVITE_SIMD_BASELINE = 1, /* SSE2 on x86-64, NEON on arm64. */
    SYLVITE_SIMD_AVX2 = 2,
    SYLVITE_SIMD_AVX512 = 3
} sylvite_simd;

/* Caps the instruction set. A level that this CPU lacks is refused, and so is a later call whose
 * kernels were all built for wider levels. */
int sylvite_context_set_simd(sylvite_context *context, sylvite_simd level);
sylvite_simd sylvite_context_simd(const sylvite_context *context);

#ifdef __cplusplus
}
#endif

#endif
