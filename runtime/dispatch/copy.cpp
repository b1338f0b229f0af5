#include "runtime/dispatch/copy.h"

#include "kernels/copy.h"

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

void copy_axes(Call &call, ElementType type, std::byte *from, std::byte *to, CopyAxes axes) {
    // The kernel has four axes with 32-bit strides. Any other is looped over here.
    for (CopyAxis &axis : axes) {
        if (axis.extent > 1 &&
            (&axis == &axes.back() || !fits_kernel(axis.from) || !fits_kernel(axis.to))) {
            const int64_t extent = std::exchange(axis.extent, 1);
            for (int64_t i = 0; i < extent; ++i) {
                copy_axes(call, type, from + i * axis.from * size_of(type),
                          to + i * axis.to * size_of(type), axes);
            }
            return;
        }
    }
    constexpr int64_t kBlock = 8;
    const auto across = std::ranges::find_if(
        axes, [](const CopyAxis &axis) { return axis.from == 1 && axis.extent >= kBlock; });
    const bool turns = across != axes.begin() && across != axes.end() && axes[0].to == 1 &&
                       axes[0].extent >= kBlock;
    if (turns) {
        std::swap(axes[1], *across);
    }
    const auto buffer = [&](std::byte *data, int64_t CopyAxis::*stride) {
        const auto axis = [&](size_t i) { return Axis{axes[i].extent, axes[i].*stride}; };
        return Buffer(data, type, {axis(0), axis(1), axis(2), axis(3)});
    };
    call.run(kernel(kernels::copy, call, {name_of(type), "", turns ? "turned" : ""}),
             buffer(from, &CopyAxis::from), buffer(to, &CopyAxis::to));
}

} // namespace

void copy(Call &call, const ImageView &from, const ImageView &to) {
    const bool aligned = from.is_aligned() && to.is_aligned();
    const int64_t parts = aligned ? 1 : size_of(from.type);
    const auto pair = [&](Axis ImageView::*axis) {
        return CopyAxis{(to.*axis).extent, (from.*axis).stride * parts, (to.*axis).stride * parts};
    };
    copy_axes(call, aligned ? bits_type(from.type) : ElementType::u8, from.data, to.data,
              simplified({CopyAxis{parts, 1, 1}, pair(&ImageView::x), pair(&ImageView::y),
                          pair(&ImageView::c), pair(&ImageView::n)}));
}

void clear(Call &call, const ImageView &image) {
    uint64_t zero = 0;
    copy(call, {reinterpret_cast<std::byte *>(&zero), image.type}, image);
}

ImageView densely_stored(const ImageView &image, Storage storage) {
    ImageView dense = image;
    dense.data = nullptr;
    const bool planar = storage == Storage::planar || storage == Storage::any;
    int64_t elements = 1;
    for (Axis *axis : planar ? std::array{&dense.x, &dense.y, &dense.c, &dense.n}
                             : std::array{&dense.c, &dense.x, &dense.y, &dense.n}) {
        axis->stride = axis->extent > 1 ? elements : 0;
        require_fits_kernel(axis->stride);
        elements *= axis->extent;
    }
    return dense;
}

size_t bytes_of_dense(const ImageView &image) {
    return image.x.extent * image.y.extent * image.c.extent * image.n.extent * size_of(image.type);
}

} // namespace sylvite
