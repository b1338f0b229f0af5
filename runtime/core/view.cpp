#include "runtime/core/view.h"

#include "runtime/base/error.h"

#include <algorithm>

namespace sylvite {
namespace {

// This is far past any address space, and low enough that sums of a few byte offsets fit in 64
// bits.
constexpr int64_t kMaxSpan = int64_t{1} << 56;

// This avoids a division, which would take a twentieth of a tiny call's time on older CPUs.
bool product_fits(int64_t a, int64_t b, int64_t maximum) {
    int64_t product = 0;
    return !__builtin_mul_overflow(a, b, &product) && product >= -maximum && product <= maximum;
}

} // namespace

View View::in_c_order() const {
    View dense{.type = type, .rank = rank, .axes = {}};
    int64_t stride = 1;
    for (int i = rank - 1; i >= 0; --i) {
        const int64_t extent = std::max<int64_t>(axes[i].extent, 1);
        dense.axes[i] = {extent, extent > 1 ? stride : 0};
        stride *= extent;
    }
    return dense;
}

bool View::is_in_c_order() const {
    return std::ranges::equal(used_axes(), in_c_order().used_axes(), {}, &Axis::stride,
                              &Axis::stride);
}

View view_of_shape(const DLTensor *tensor, std::string_view name) {
    require(tensor != nullptr, "{} is null", name);
    require(tensor->ndim >= 0 && tensor->ndim <= SYLVITE_MAX_RANK,
            "{} has rank {}, but the most is {}", name, tensor->ndim, SYLVITE_MAX_RANK);
    require(tensor->ndim == 0 || tensor->shape != nullptr, "{} has a null shape", name);
    const DLDataType dtype = tensor->dtype;
    const std::optional<ElementType> type = element_type(dtype);
    if (!type) {
        refuse("{} has an unknown type: code {}, {} bits, {} lanes", name, dtype.code, dtype.bits,
               dtype.lanes);
    }
    const std::span<const int64_t> shape(tensor->shape, tensor->ndim);
    View view{.type = *type, .rank = tensor->ndim, .axes = {}};
    int64_t packed_stride = 1;
    for (int i = view.rank - 1; i >= 0; --i) {
        const int64_t extent = shape[i];
        require(extent >= 0, "{} has shape {}, with a negative extent", name, shape);
        require_supported(extent <= kMaxExtent, "{} has shape {}, but the limit on an extent is {}",
                          name, shape, kMaxExtent);
        view.axes[i] = {extent, extent > 1 ? packed_stride : 0};
        require_supported(product_fits(extent, packed_stride, kMaxSpan),
                          "{} has shape {}, which is too large to address", name, shape);
        packed_stride *= std::max<int64_t>(extent, 1);
    }
    return view;
}

void attach_memory(View &view, const DLTensor &tensor, std::string_view name) {
    // Managed memory is used as the CUDA device's own, and the driver moves its pages there.
    const DLDeviceType device =
        tensor.device.device_type == kDLCUDAManaged ? kDLCUDA : tensor.device.device_type;
    if (device == kDLCUDA || device == kDLOpenCL) {
        view.device = {device, tensor.device.device_id};
        view.allocation = static_cast<std::byte *>(tensor.data);
    } else {
        require_supported(device == kDLCPU || device == kDLCUDAHost,
                          "{} is on device type {}, but must be on the CPU, CUDA or OpenCL", name,
                          static_cast<int>(device));
    }
    if (view.elements() == 0) {
        return;
    }
    require(tensor.data != nullptr, "{} has null data", name);
    require(tensor.byte_offset <= static_cast<uint64_t>(kMaxSpan),
            "{} has a byte_offset of {}, which is too large to address", name, tensor.byte_offset);
    view.data = static_cast<std::byte *>(tensor.data) + tensor.byte_offset;
    int64_t room = kMaxSpan;
    for (int i = 0; tensor.strides != nullptr && i < view.rank; ++i) {
        if (Axis &axis = view.axes[i]; axis.extent > 1) {
            axis.stride = tensor.strides[i];
            require(product_fits(axis.stride, axis.extent - 1, room),
                    "{} has a stride of {} on axis {}, which is too large to address", name,
                    axis.stride, i);
            room -= std::abs(axis.stride) * (axis.extent - 1);
        }
    }
}

} // namespace sylvite
