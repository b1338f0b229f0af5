#include "apps/python/xla_handlers.h"

#include "apps/python/xla_call.h"
#include "runtime/base/error.h"

#include <cfenv>

namespace sylvite::xla {
namespace {

// XLA's threads flush subnormal numbers to zero, and Sylvite's workers follow their caller. While
// this lives, results are those of the plain package.
class DefaultFloatEnvironment {
public:
    DefaultFloatEnvironment() {
        std::fegetenv(&saved_);
        std::fesetenv(FE_DFL_ENV);
    }
    DefaultFloatEnvironment(const DefaultFloatEnvironment &) = delete;
    DefaultFloatEnvironment &operator=(const DefaultFloatEnvironment &) = delete;
    ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

private:
    std::fenv_t saved_{};
};

void discard(const Api &api, Failure *failure) {
    if (failure != nullptr) {
        DestroyFailure request{.failure = failure};
        api.destroy_failure(&request);
    }
}

void require_success(const Api &api, Failure *failure, std::string_view action) {
    if (failure != nullptr) {
        DescribeFailure request{.failure = failure};
        api.describe_failure(&request);
        const std::string cause = message("XLA could not {}: {}", action, request.message);
        discard(api, failure);
        throw Error(SYLVITE_DEVICE_ERROR, cause);
    }
}

// XLA orders the reuse of freed memory after the work in its stream, as Sylvite expects.
sylvite_device_allocator allocator_of(Frame &frame) {
    const auto take = [](void *user, size_t bytes, DLDevice, void *) -> void * {
        // XLA refuses to promise more, although its allocators all align to 256 bytes.
        constexpr size_t kAlignment = 16;
        const Frame &call = *static_cast<Frame *>(user);
        Allocate request{.execution = call.execution, .bytes = bytes, .alignment = kAlignment};
        Failure *failure = call.api->allocate(&request);
        discard(*call.api, failure);
        return failure == nullptr ? request.data : nullptr;
    };
    const auto give_back = [](void *user, void *memory, size_t bytes, DLDevice, void *) {
        const Frame &call = *static_cast<Frame *>(user);
        Free request{.execution = call.execution, .bytes = bytes, .data = memory};
        discard(*call.api, call.api->free(&request));
    };
    return {take, give_back, &frame, 0};
}

void run_on_cpu(Frame &frame) {
    const DefaultFloatEnvironment environment;
    run_call(frame, nullptr);
}

void run_on_cuda(Frame &frame) {
    const Api &api = *frame.api;
    require_supported(api.header.size >= sizeof(Api), "this jaxlib is too old to name its device");
    GetStream stream{.execution = frame.execution};
    require_success(api, api.get_stream(&stream), "give its stream");
    GetDevice device{.execution = frame.execution};
    require_success(api, api.get_device(&device), "name its device");
    const Context context;
    context.set_device({kDLCUDA, device.index}, stream.stream);
    context.set_device_allocator(allocator_of(frame));
    run_call(frame, context);
}

int code_of(sylvite_status status) {
    switch (status) {
    case SYLVITE_INVALID_ARGUMENT:
        return kInvalidArgument;
    case SYLVITE_UNSUPPORTED:
        return kUnimplemented;
    case SYLVITE_OUT_OF_MEMORY:
        return kResourceExhausted;
    default:
        return kInternal;
    }
}

Failure *handle(Frame &frame, void (*run)(Frame &)) noexcept {
    if (Extension *extension = frame.header.extension;
        extension != nullptr && extension->type == kMetadataExtension) {
        Metadata &metadata = *reinterpret_cast<MetadataExtension *>(extension)->metadata;
        metadata.version = {{sizeof(Version)}, kMajorVersion, kMinorVersion};
        // Without the trait for it, XLA keeps the call out of CUDA graphs, whose replays would use
        // scratch memory that has been given back.
        metadata.traits = 0;
        return nullptr;
    }
    const int status = guarded("sylvite", [&] { run(frame); });
    if (status == SYLVITE_OK) {
        return nullptr;
    }
    CreateFailure request{.message = sylvite_last_error(),
                          .code = code_of(static_cast<sylvite_status>(status))};
    return frame.api->create_failure(&request);
}

} // namespace

Failure *handle_on_cpu(Frame *frame) noexcept {
    return handle(*frame, run_on_cpu);
}

Failure *handle_on_cuda(Frame *frame) noexcept {
    return handle(*frame, run_on_cuda);
}

} // namespace sylvite::xla
