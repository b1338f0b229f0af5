// The part of the C interface of XLA's FFI that Sylvite uses, so that the build needs no jaxlib.
// tests/python/test_jax_abi.py compares it with the header that jaxlib ships.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sylvite::xla {

// XLA accepts a handler for any version from its oldest supported one to its own. Nothing here has
// changed from 0.1 to 0.4.
constexpr int kMajorVersion = 0, kMinorVersion = 1;

constexpr int kMetadataExtension = 1;
constexpr int kInvalidArgument = 3, kResourceExhausted = 8, kUnimplemented = 12, kInternal = 13;
constexpr int kArrayAttribute = 1, kScalarAttribute = 3, kStringAttribute = 4;

enum class Type : int {
    pred = 1,
    s8 = 2,
    s16 = 3,
    s32 = 4,
    s64 = 5,
    u8 = 6,
    u16 = 7,
    u32 = 8,
    u64 = 9,
    f16 = 10,
    f32 = 11,
    f64 = 12,
    c64 = 15,
    bf16 = 16
};

struct Failure;
struct Execution;

struct Extension {
    size_t size;
    int type;
    Extension *next;
};

// Most structs start with this. Their size tells each side which fields the other knows.
struct Header {
    size_t size;
    Extension *extension = nullptr;
};

struct Version {
    Header header;
    int major, minor;
};

struct Metadata {
    size_t size;
    Version version;
    uint32_t traits;
};

// With this in its frame, a handler is only asked to describe itself.
struct MetadataExtension {
    Extension extension;
    Metadata *metadata;
};

// Its elements are in C order.
struct Buffer {
    Header header;
    Type type;
    void *data;
    int64_t rank;
    const int64_t *extents;
};

struct Buffers {
    Header header;
    int64_t count;
    const int *kinds;
    const Buffer *const *buffers;
};

struct Text {
    const char *data;
    size_t length;
};

struct Scalar {
    Type type;
    const void *data;
};

struct Array {
    Type type;
    size_t length;
    const void *data;
};

struct Attributes {
    Header header;
    int64_t count;
    const int *kinds;
    const Text *const *names;
    const void *const *values;
};

struct CreateFailure {
    Header header{sizeof(CreateFailure)};
    const char *message;
    int code;
};

struct DescribeFailure {
    Header header{sizeof(DescribeFailure)};
    Failure *failure;
    const char *message = nullptr;
    int code = 0; // Version 0.4 added it.
};

struct DestroyFailure {
    Header header{sizeof(DestroyFailure)};
    Failure *failure;
};

struct GetStream {
    Header header{sizeof(GetStream)};
    Execution *execution;
    void *stream = nullptr;
};

struct GetDevice {
    Header header{sizeof(GetDevice)};
    Execution *execution;
    int32_t index = 0;
};

struct Allocate {
    Header header{sizeof(Allocate)};
    Execution *execution;
    size_t bytes;
    size_t alignment;
    void *data = nullptr;
};

struct Free {
    Header header{sizeof(Free)};
    Execution *execution;
    size_t bytes;
    void *data;
};

// A function that gives a failure gives null when it succeeds.
struct Api {
    Header header;
    Version version;
    const void *internal;
    Failure *(*create_failure)(CreateFailure *);
    void (*describe_failure)(DescribeFailure *);
    void (*destroy_failure)(DestroyFailure *);
    const void *for_handlers;
    Failure *(*get_stream)(GetStream *);
    const void *for_state[4];
    Failure *(*allocate)(Allocate *);
    Failure *(*free)(Free *);
    const void *for_threads_and_runs[6];
    Failure *(*get_device)(GetDevice *);
};

struct Frame {
    Header header;
    const Api *api;
    Execution *execution;
    int stage;
    Buffers operands, results;
    Attributes attributes;
};

} // namespace sylvite::xla
