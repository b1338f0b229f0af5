// These C functions find devices, and hold and move their memory.
#include "runtime/base/error.h"
#include "runtime/core/device/memory.h"
#include "runtime/core/overlap.h"
#include "runtime/core/transfer.h"

#include <algorithm>

using namespace sylvite; // NOLINT(google-build-using-namespace): the C functions are global.

int sylvite_list_devices(sylvite_device_info *devices, size_t capacity, size_t *count) {
    return guarded(__func__, [&] {
        require(count != nullptr, "count is null");
        require(devices != nullptr || capacity == 0, "devices is null");
        std::vector<sylvite_device_info> found = cuda_devices();
        std::ranges::copy(opencl_devices(), std::back_inserter(found));
        std::copy_n(found.begin(), std::min(capacity, found.size()), devices);
        *count = found.size();
    });
}

int sylvite_context_set_device(sylvite_context *context, DLDevice device, void *stream) {
    return guarded(__func__, [&] {
        if (is_host(device)) {
            require(stream == nullptr, "stream must be null on the CPU");
        } else {
            require_supported(device.device_type == kDLCUDA || device.device_type == kDLOpenCL,
                              "the device type is {}, but must be kDLCPU, kDLCUDA or kDLOpenCL",
                              static_cast<int>(device.device_type));
            open_queue(device, stream);
        }
        context_or_default(context).device = is_host(device) ? kHost : device;
        context_or_default(context).stream = stream;
    });
}

int sylvite_context_set_device_allocator(sylvite_context *context,
                                         const sylvite_device_allocator *allocator) {
    return guarded(__func__, [&] {
        require(allocator == nullptr ||
                    (allocator->allocate != nullptr && allocator->deallocate != nullptr),
                "allocator needs both allocate and deallocate");
        sylvite_context &holder = context_or_default(context);
        device_memory::release(holder, false);
        holder.device_allocator = allocator != nullptr ? *allocator : sylvite_device_allocator{};
    });
}

DLDevice sylvite_context_device(const sylvite_context *context) {
    return (context != nullptr ? *context : context_or_default(nullptr)).device;
}

int sylvite_context_synchronize(sylvite_context *context) {
    return guarded(__func__, [&] {
        if (const Call call(context, 0, sylvite_context_device(context)); call.is_on_device()) {
            call.queue().wait();
        }
    });
}

int sylvite_device_allocate(sylvite_context *context, size_t bytes, void **data) {
    return guarded(__func__, [&] {
        require(data != nullptr, "data is null");
        const Call call(context, 0, sylvite_context_device(context));
        require(call.is_on_device(), "the context's device is the CPU");
        require_supported(!call.queue().is_capturing() ||
                              context_or_default(context).device_allocator.serves_captures != 0,
                          "the memory outlives the call, so it cannot be captured in a CUDA graph");
        *data = call.borrow(bytes).release();
    });
}

void sylvite_device_free(void *data) {
    device_memory::give_back(data);
}

int sylvite_tensor_copy(sylvite_context *context, const DLTensor *from, DLTensor *to) {
    return guarded(__func__, [&] {
        const std::array views{view_of(from, "from"), view_of(to, "to")};
        require(views[0].type == views[1].type &&
                    std::ranges::equal(views[0].used_axes(), views[1].used_axes(), {},
                                       &Axis::extent, &Axis::extent),
                "from is {}{}, but to is {}{}", views[0].type,
                std::span<const int64_t>(from->shape, from->ndim), views[1].type,
                std::span<const int64_t>(to->shape, to->ndim));
        require_distinct_elements(views[1], "to");
        require_apart(views[1], "to", views[0], "from");
        DeviceChoice choice(context);
        choice.add(views[0], "from");
        choice.add(views[1], "to");
        Call call(context, 0, choice.device());
        for (const auto &[view, name] : {std::pair(views[0], "from"), std::pair(views[1], "to")}) {
            require_usable(call, view, name);
            require_supported(is_host(view.device) || view.is_in_c_order(),
                              "{} is on a device, and so must be in C order", name);
        }
        transfer(call, views[0], views[1]);
    });
}
