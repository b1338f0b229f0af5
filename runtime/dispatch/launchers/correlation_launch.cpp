#include "runtime/dispatch/launchers/correlation_launch.h"

#include "kernels/correlation.h"

namespace sylvite {
namespace {

using Geometry = CorrelationAxis<int64_t>;

// Every `step`th entry of an axis, from `first` on.
Axis every(const Axis &axis, int64_t first, int64_t step) {
    return {(axis.extent - first + step - 1) / step, axis.stride * step};
}

// Rows that are `step` apart read the same rows of the other image, and form a class. This calls
// visit(first class, classes, rows of each) for the longer classes, and then for any shorter ones.
template <typename Visit>
void for_row_classes(const Axis &rows, int64_t step, const Visit &visit) {
    const int64_t longer = rows.extent % step;
    if (longer > 0) {
        visit(0, Axis{longer, rows.stride}, every(rows, 0, step));
    }
    if (rows.extent >= step) {
        visit(longer, Axis{step - longer, rows.stride}, every(rows, longer, step));
    }
}

struct VolumeAxes {
    int64_t start;
    Axis dx, dy, group;
};

VolumeAxes volume_axes(const CorrelationCore &core, const ImageView &volume) {
    const int64_t per_dy = core.columns.offsets * volume.c.stride;
    return {core.is_mirrored ? per_dy - volume.c.stride : 0,
            {core.columns.offsets, core.is_mirrored ? -volume.c.stride : volume.c.stride},
            {core.rows.offsets, per_dy},
            {core.groups, core.rows.offsets * per_dy}};
}

std::string_view register_tile(int64_t offsets) {
    const int across = best_register_tile(offsets);
    return across == 9 ? "by9" : across == 7 ? "by7" : "";
}

void set_work(Call &call, const CorrelationCore &core, const ImageView &image,
              const ImageView &volume) {
    // About eight products take as long as one element takes to copy.
    double work = 1.0 / 8;
    for (const int64_t factor : {volume.x.extent, volume.y.extent, volume.c.extent, volume.n.extent,
                                 image.c.extent + 8, core.columns.taps, core.rows.taps}) {
        work *= static_cast<double>(factor);
    }
    call.set_work(work);
}

auto sampling(const Geometry &axis, int64_t first_position, int64_t phase, int64_t step) {
    const int64_t origin = axis.origin + first_position * axis.stride;
    return std::tuple(origin, origin + axis.first_offset + phase * axis.offset_step,
                      axis.stride * step, axis.taps, axis.tap_step);
}

auto spread(const Geometry &axis) {
    return std::tuple_cat(axis.fields());
}

} // namespace

void launch_correlation(Call &call, CorrelationCore core, Storage storage, const ImageView &a,
                        const ImageView &b, const ImageView &volume, ColumnOffsets chosen) {
    set_work(call, core, a, volume);
    VolumeAxes axes = volume_axes(core, volume);
    axes.start += chosen.first * axes.dx.stride;
    axes.dx = every(axes.dx, chosen.first, chosen.step);
    core.columns.offsets = axes.dx.extent;
    const OffsetPhases columns = offset_phases(core.columns, kLongestColumnStep);
    const OffsetPhases rows = offset_phases(core.rows, INT64_MAX);
    const Tags tags{name_of(a.type), name_of(storage),
                    register_tile(every(axes.dx, 0, columns.phases).extent)};
    auto *const run = kernel(kernels::correlation, call, tags);
    for_row_classes(volume.y, rows.step, [&](int64_t first, Axis classes, Axis class_rows) {
        for (int64_t row_phase = 0; row_phase < rows.phases; ++row_phase) {
            for (int64_t column_phase = 0; column_phase < columns.phases; ++column_phase) {
                const Axis row_offsets = every(axes.dy, row_phase, rows.phases);
                const Buffer output(
                    volume.at(axes.start + first * volume.y.stride + row_phase * axes.dy.stride +
                              column_phase * axes.dx.stride),
                    volume.type,
                    {volume.x, class_rows, every(axes.dx, column_phase, columns.phases),
                     row_offsets, classes, axes.group, volume.n});
                call.run(run, a.buffer(), b.buffer(), sampling(core.columns, 0, column_phase, 1),
                         sampling(core.rows, first, row_phase, rows.step), columns.step,
                         a.c.extent / core.groups, core.scale, core.rows.stride, class_rows.extent,
                         classes.extent, core.groups, row_offsets.extent, output);
            }
        }
    });
}

void launch_correlation_grad(Call &call, const CorrelationCore &core, Storage storage,
                             const ImageView &other, const ImageView &volume,
                             const ImageView &upstream, bool for_b, const ImageView &result) {
    set_work(call, core, other, upstream);
    const VolumeAxes axes = volume_axes(core, upstream);
    const Buffer weights(upstream.at(axes.start), upstream.type,
                         {upstream.x, upstream.y, axes.dx, axes.dy, axes.group, upstream.n});
    auto *const run = kernel(
        kernels::correlation_grad, call,
        {name_of(other.type), name_of(storage), other.c.extent <= 4 * core.groups ? "by2" : ""});
    const Axis channels{result.c.extent / core.groups, result.c.stride};
    const Axis groups{core.groups, channels.extent * channels.stride};
    for_row_classes(result.y, core.rows.offset_step, [&](int64_t first, Axis classes, Axis rows) {
        call.run(run, other.buffer(), weights, spread(core.columns), spread(core.rows),
                 volume.x.extent, volume.y.extent, first, channels.extent, core.scale, for_b,
                 rows.extent, classes.extent, core.groups,
                 Buffer(result.at(first * result.y.stride), result.type,
                        {result.x, rows, channels, classes, groups, result.n}));
    });
}

} // namespace sylvite
