#include "runtime/dispatch/copy.h"

#include "runtime/core/repack.h"
#include "runtime/dispatch/launch.h"

#include <algorithm>
#include <utility>

namespace sylvite {
namespace {

struct CopyAxis {
    int64_t extent = 1;
    int64_t from = 0;
    int64_t to = 0;
};

// Innermost first. The fifth is for the bytes of unaligned elements.
using CopyAxes = std::array<CopyAxis, 5>;

// Orders the axes as the destination is stored, and joins those that continue one another.
CopyAxes simplified(CopyAxes axes) {
    std::ranges::sort(axes, {}, [](const CopyAxis &axis) {
        return axis.extent == 1 ? INT64_MAX : std::abs(axis.to);
    });
    // Longer rows would leave too few to share between threads.
    constexpr int64_t kLongestJoin = 1 << 16;
    CopyAxes joined{axes[0]};
    size_t last = 0;
    for (const CopyAxis &axis : std::span(axes).subspan(1)) {
        CopyAxis &inner = joined[last];
        if (inner.extent * axis.extent <= kLongestJoin && axis.from == inner.from * inner.extent &&
            axis.to == inner.to * inner.extent) {
            inner.extent *= axis.extent;
        } else {
            joined[++last] = axis;
        }
    }
    return joined;
}

// The views give only types and addresses.
void copy_axes(Call &call, const ImageView &from, const ImageView &to, CopyAxes axes) {
    // The kernel has four axes with 32-bit strides. Any other is looped over here.
    for (CopyAxis &axis : axes) {
        if (axis.extent > 1 &&
            (&axis == &axes.back() || !fits_kernel(axis.from) || !fits_kernel(axis.to))) {
            const int64_t extent = std::exchange(axis.extent, 1);
            for (int64_t i = 0; i < extent; ++i) {
                copy_axes(call,
                          {from.at(i * axis.from), from.type, {}, {}, {}, {}, from.allocation},
                          {to.at(i * axis.to), to.type, {}, {}, {}, {}, to.allocation}, axes);
            }
            return;
        }
    }
    constexpr int64_t kBlock = 8;
    const auto across = std::ranges::find_if(
        axes, [](const CopyAxis &axis) { return axis.from == 1 && axis.extent >= kBlock; });
    const bool transposes = from.type == to.type && across != axes.begin() &&
                            across != axes.end() && axes[0].to == 1 && axes[0].extent >= kBlock;
    if (transposes) {
        std::swap(axes[1], *across);
    }
    const auto image = [&](const ImageView &view, int64_t CopyAxis::*stride) {
        const auto axis = [&](size_t i) { return Axis{axes[i].extent, axes[i].*stride}; };
        return ImageView{view.data, view.type, axis(0), axis(1), axis(2), axis(3), view.allocation};
    };
    // The choice follows from strides, which a description never sees, so it is made here.
    const bool is_bf16 = from.type == ElementType::bf16 || to.type == ElementType::bf16;
    const DerivedParameters derived{{"transposes", transposes ? 1 : 0},
                                    {"is_bf16", is_bf16 ? 1 : 0}};
    const Arguments none(std::span<const Parameter>{});
    const CallValues values{derived, none};
    const std::span<const PrebuiltKernel> kernels =
        call.is_on_device() ? prebuilt::copy.on_device : prebuilt::copy.on_cpu;
    const auto found = std::ranges::find_if(kernels, [&](const PrebuiltKernel &kernel) {
        return kernel.tensors[0].type == from.type && kernel.tensors[1].type == to.type &&
               values.hold(kernel.condition) && function_for(kernel, call) != nullptr;
    });
    require_built(found != kernels.end() ? &*found : nullptr, call);
    std::array images{image(from, &CopyAxis::from), image(to, &CopyAxis::to)};
    launch(call, *found, images, Storage::planar, values);
}

// Each element is moved as `parts` of the types that the views have.
void copy_in_parts(Call &call, const ImageView &from, const ImageView &to, int64_t parts) {
    const auto pair = [&](Axis ImageView::*axis) {
        return CopyAxis{(to.*axis).extent, (from.*axis).stride * parts, (to.*axis).stride * parts};
    };
    copy_axes(call, from, to,
              simplified({CopyAxis{parts, 1, 1}, pair(&ImageView::x), pair(&ImageView::y),
                          pair(&ImageView::c), pair(&ImageView::n)}));
}

} // namespace

void copy(Call &call, const ImageView &from, const ImageView &to) {
    const auto has_few_channels = [](const ImageView &image) {
        return image.channels_are_innermost()
                   ? image.c.extent <= 4
                   : image.c.extent == 1 && image.x.stride > 1 && image.x.stride <= 4;
    };
    if (can_repack(from) && can_repack(to) && (has_few_channels(from) || has_few_channels(to))) {
        repack_in_parallel(call, from, to);
        return;
    }
    const bool aligned = from.is_aligned() && to.is_aligned();
    std::array moved{from, to};
    for (ImageView &image : moved) {
        image.type = aligned ? bits_type(image.type) : ElementType::u8;
    }
    copy_in_parts(call, moved[0], moved[1], aligned ? 1 : size_of(from.type));
}

void copy_converted(Call &call, const ImageView &from, const ImageView &to) {
    if (from.is_aligned() && to.is_aligned()) {
        copy_in_parts(call, from, to, 1);
        return;
    }
    // No kernel converts an unaligned element, so it is moved by itself.
    const ImageView &odd = from.is_aligned() ? to : from;
    const ScratchMemory memory = call.borrow(odd.elements() * size_of(odd.type));
    const ImageView between = odd.made_dense(memory.get(), Storage::any);
    if (from.is_aligned()) {
        copy_converted(call, from, between);
        copy(call, between, to);
    } else {
        copy(call, from, between);
        copy_converted(call, between, to);
    }
}

} // namespace sylvite
