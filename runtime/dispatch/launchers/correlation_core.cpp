// Brings a correlation to the form of the fast kernels, which multiply single pixels of planes.
#include "runtime/dispatch/launchers/correlation_core.h"

#include "runtime/dispatch/copy.h"
#include "runtime/dispatch/launchers/averages.h"
#include "runtime/dispatch/launchers/correlation_launch.h"
#include "runtime/dispatch/planar_images.h"

namespace sylvite {
namespace {

using Geometry = CorrelationAxis<int64_t>;

// Scratch for about this many stays in the last-level cache.
constexpr double kElementsAtOnce = 1 << 19;

// Of `width` columns of one image.
double elements_of(const ImageView &image, int64_t width) {
    return 1.0 * static_cast<double>(width) * static_cast<double>(image.y.extent * image.c.extent);
}

// Kernels step over several rows or channels at once, in 32 bits. A view whose strides are too long
// for that is replaced.
PlanarImages within_reach(Call &call, const CorrelationCore &core, const ImageView &image) {
    const int64_t rows = std::min(core.rows.offset_step, image.y.extent - 1);
    const bool fits =
        fits_kernel(image.y.stride * rows) && fits_kernel(image.c.stride * (image.c.extent - 1));
    const bool is_dense = image.c.stride == image.x.extent * image.y.extent;
    return fits || is_dense ? PlanarImages{image} : PlanarImages::like(call, image);
}

// Whether the fast kernels' scratch stays in proportion to the tensors.
bool suits_planes(const CorrelationCore &core, const ImageView &image, const ImageView &volume) {
    const auto is_compact = [](const Geometry &axis) {
        return axis.stride <= 2 && (axis.taps == 1 || axis.tap_step == 1);
    };
    const int64_t padded = std::max(image.x.extent, core.columns.covered(volume.x.extent)) +
                           core.columns.offsets * core.columns.offset_step + 32;
    const double own = elements_of(image, image.x.extent) + elements_of(volume, volume.x.extent);
    return image.type == ElementType::f32 && is_compact(core.columns) && is_compact(core.rows) &&
           elements_of(image, padded) <= 2 * own + 2 * kElementsAtOnce && own <= 0x1p28;
}

// Calls visit(cut) for each run of images. cut(view) is that run of a tensor.
template <typename Visit>
void for_runs(const ImageView &image, const ImageView &volume, const Visit &visit) {
    const double each = elements_of(image, image.x.extent) + elements_of(volume, volume.x.extent);
    const int64_t count = std::max<int64_t>(static_cast<int64_t>(kElementsAtOnce / each), 1);
    for (int64_t first = 0; first < image.n.extent; first += count) {
        visit([&](ImageView view) {
            view.data = view.at(first * view.n.stride);
            view.n.extent = std::min(count, view.n.extent - first);
            return view;
        });
    }
}

ImageView every(ImageView image, Axis ImageView::*axis, int64_t first, int64_t step) {
    Axis &along = image.*axis;
    image.data = image.at(first * along.stride);
    along = {(along.extent - first + step - 1) / step, along.stride * step};
    return image;
}

// Where the stride, the taps and the offsets have a common factor, the pixels between are not read.
struct Lattice {
    CorrelationCore core;
    std::array<int64_t, 2> first{0, 0}, step{1, 1}; // Of columns, then rows.

    Lattice(const CorrelationCore &given, const ImageView &image) : core(given) {
        coarsen(core.columns, image.x, 0);
        coarsen(core.rows, image.y, 1);
    }

    [[nodiscard]] ImageView of(const ImageView &image) const {
        return every(every(image, &ImageView::x, first[0], step[0]), &ImageView::y, first[1],
                     step[1]);
    }

private:
    void coarsen(Geometry &axis, const Axis &pixels, size_t i) {
        const int64_t factor = std::gcd(std::gcd(axis.stride, axis.taps > 1 ? axis.tap_step : 0),
                                        std::gcd(axis.first_offset, axis.offset_step));
        if (factor > 1 && factor <= pixels.extent && fits_kernel(pixels.stride * factor)) {
            step.at(i) = factor;
            first.at(i) = (axis.origin % factor + factor) % factor;
            axis.origin = (axis.origin - first.at(i)) / factor;
            axis.stride /= factor;
            axis.tap_step = std::max<int64_t>(axis.tap_step / factor, 1);
            axis.first_offset /= factor;
            axis.offset_step /= factor;
        }
    }
};

bool is_pixelwise(const CorrelationCore &core) {
    return core.columns.stride * core.rows.stride * core.columns.taps * core.rows.taps == 1;
}

// A patch's sum is taken as a window's mean over a volume of single pixels.
struct Patches {
    WindowAxis<int64_t> columns, rows;
    double scale;     // Of that volume.
    ImageView pixels; // Only its type and size.

    Patches(const CorrelationCore &core, const ImageView &volume)
        : columns(windows_of(core.columns, volume.x)), rows(windows_of(core.rows, volume.y)),
          scale(core.scale * static_cast<double>(columns.taps * rows.taps)), pixels(volume) {
        pixels.x.extent = columns.size;
        pixels.y.extent = rows.size;
    }

private:
    static WindowAxis<int64_t> windows_of(const Geometry &axis, const Axis &positions) {
        return {axis.covered(positions.extent), axis.taps, axis.stride, 1, 0, 0, positions.extent};
    }
};

// Each of `stride` phases of the offsets reads its own columns of b, which are packed together.
void correlate_pixels(Call &call, const CorrelationCore &core, const ImageView &a,
                      const ImageView &b, const ImageView &volume) {
    const Geometry &given = core.columns;
    const auto columns_from = [&](const ImageView &image, int64_t origin) {
        const int64_t first = (origin % given.stride + given.stride) % given.stride;
        return std::pair(
            PlanarImages::copy_of(call, every(image, &ImageView::x, first, given.stride)),
            (origin - first) / given.stride);
    };
    const auto [a_planes, a_origin] = columns_from(a, given.origin);
    for (int64_t phase = 0; phase < std::min(given.stride, given.offsets); ++phase) {
        const auto [b_planes, b_origin] =
            columns_from(b, given.origin + given.first_offset + phase * given.offset_step);
        CorrelationCore dense = core;
        dense.columns.origin = a_origin;
        dense.columns.stride = 1;
        dense.columns.first_offset = b_origin - a_origin;
        launch_correlation(call, dense, Storage::planar, a_planes.view, b_planes.view, volume,
                           {phase, given.stride});
    }
}

void correlate_planes(Call &call, CorrelationCore core, const ImageView &a, const ImageView &b,
                      const ImageView &volume) {
    const PlanarImages result = PlanarImages::in_place_of(call, volume);
    if (core.columns.taps * core.rows.taps == 1 && a.x.extent >= core.columns.stride) {
        correlate_pixels(call, core, a, b, result.view);
    } else {
        const Patches patches(core, volume);
        const PlanarImages pixels = PlanarImages::like(call, patches.pixels);
        core.scale = patches.scale;
        core.columns.taps = core.columns.stride = core.rows.taps = core.rows.stride = 1;
        correlate_pixels(call, core, a, b, pixels.view);
        average_planes(call, patches.columns, patches.rows, pixels.view, result.view);
    }
    result.store_in(call, volume);
}

PlanarImages spread_over_pixels(Call &call, CorrelationCore &core, const ImageView &upstream) {
    PlanarImages dy = PlanarImages::copy_of(call, upstream);
    if (is_pixelwise(core)) {
        return dy;
    }
    const Patches patches(core, upstream);
    PlanarImages pixels = PlanarImages::like(call, patches.pixels);
    core.scale = patches.scale;
    spread_planes(call, patches.columns, patches.rows, dy.view, pixels.view);
    return pixels;
}

void correlate_within_reach(Call &call, const CorrelationCore &core, const ImageView &a,
                            const ImageView &b, const ImageView &volume) {
    const Lattice lattice(core, a);
    if (!suits_planes(lattice.core, lattice.of(a), volume)) {
        launch_correlation(call, core, Storage::any, a, b, volume, {0, 1});
        return;
    }
    for_runs(a, volume, [&](const auto &cut) {
        correlate_planes(call, lattice.core, cut(lattice.of(a)), cut(lattice.of(b)), cut(volume));
    });
}

void correlate_grad_within_reach(Call &call, const CorrelationCore &core, const ImagePair &inputs,
                                 const ImageView &upstream, const ImagePair &gradients) {
    const Lattice lattice(core, inputs[0]);
    // A task packs a weight for every offset.
    constexpr int64_t kMostOffsets = 2048;
    if (core.columns.offsets * core.rows.offsets > kMostOffsets ||
        !suits_planes(lattice.core, lattice.of(inputs[0]), upstream)) {
        for (const size_t i : {0, 1}) {
            launch_correlation_grad(call, core, Storage::any, inputs.at(1 - i), upstream, upstream,
                                    i == 1, gradients.at(i));
        }
        return;
    }
    for_runs(inputs[0], upstream, [&](const auto &cut) {
        CorrelationCore spread = lattice.core;
        const PlanarImages dy = spread_over_pixels(call, spread, cut(upstream));
        for (const size_t i : {0, 1}) {
            const PlanarImages other =
                PlanarImages::copy_of(call, cut(lattice.of(inputs.at(1 - i))));
            const ImageView gradient = cut(lattice.of(gradients.at(i)));
            const PlanarImages result = PlanarImages::in_place_of(call, gradient);
            if (lattice.step[0] * lattice.step[1] > 1) {
                clear(call, cut(gradients.at(i)));
            }
            launch_correlation_grad(call, spread, Storage::planar, other.view, upstream, dy.view,
                                    i == 1, result.view);
            result.store_in(call, gradient);
        }
    });
}

} // namespace

void correlate(Call &call, const CorrelationCore &core, const ImageView &a, const ImageView &b,
               const ImageView &volume) {
    const PlanarImages result = within_reach(call, core, volume);
    correlate_within_reach(call, core, a, b, result.view);
    result.store_in(call, volume);
}

void correlate_grad(Call &call, const CorrelationCore &core, const ImagePair &inputs,
                    const ImageView &upstream, const ImagePair &gradients) {
    const PlanarImages dy = within_reach(call, core, upstream);
    const PlanarImages da = within_reach(call, core, gradients[0]);
    const PlanarImages db = within_reach(call, core, gradients[1]);
    dy.load_from(call, upstream);
    correlate_grad_within_reach(call, core, inputs, dy.view, {da.view, db.view});
    da.store_in(call, gradients[0]);
    db.store_in(call, gradients[1]);
}

} // namespace sylvite
