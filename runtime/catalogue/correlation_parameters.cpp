// What correlation's kernels are passed, and the conditions that choose them.
#include "runtime/catalogue/correlation.h"
#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

using Geometry = CorrelationAxis<int64_t>;

// Scratch for this many floats, 4 MiB, is in proportion to any call.
constexpr int64_t kFreeScratch = 1 << 20;

// Offsets further apart than `longest_step` positions get a phase each.
OffsetPhases offset_phases(const Geometry &axis, int64_t longest_step) {
    const int64_t common = std::gcd(axis.stride, axis.offset_step);
    const OffsetPhases shared{axis.stride / common, axis.offset_step / common};
    return shared.phases < axis.offsets && shared.step <= longest_step
               ? shared
               : OffsetPhases{axis.offsets, 1};
}

// The kernels for single pixels pack an image into `copies` sets of rows that are `width` long,
// and add `margin` to each. That must stay in proportion to the tensors, whose one image has `own`
// elements. Where sizes are left to a pipeline's caller, a short margin is taken on trust, so that
// only one kernel is compiled.
Condition packs_in_proportion(const ImageType &image, const Size &own, int64_t copies,
                              const Size &width, int64_t margin) {
    constexpr int64_t kLargestImage = 1 << 28;
    if (!own.is_known() && copies <= 2 && margin <= 128) {
        return {1};
    }
    const Size columns = (2 * own + kFreeScratch) / (image.h * image.c) / copies;
    return own <= kLargestImage && width + margin + 32 <= columns;
}

// The first map is read under each window, and the second under all of its displacements.
Footprints footprints_of(const CorrelationVariant &variant) {
    const auto along = [](const CorrelationAxis<int64_t> &axis, bool is_displaced) {
        const int64_t span = (axis.taps - 1) * axis.tap_step + 1;
        const int64_t travel = is_displaced ? (axis.offsets - 1) * axis.offset_step : 0;
        return AxisFootprint::window(axis.origin + (is_displaced ? axis.first_offset : 0),
                                     span + travel, axis.stride);
    };
    return {{Access::whole, along(variant.rows, false), along(variant.columns, false)},
            {Access::whole, along(variant.rows, true), along(variant.columns, true)}};
}

// A product of sizes that is never near overflowing, and is exact below 2^30.
Size elements_of(const ImageType &image) {
    return min(min(image.h * image.w, kMaxExtent) * min(image.c, kMaxExtent), kMaxExtent);
}

// Each pixel of the volume is made of the one pixel of `a` at the same place.
bool is_in_place(const CorrelationVariant &variant) {
    return !has_patches(variant) && !is_strided(variant) && variant.columns.origin == 0 &&
           variant.rows.origin == 0;
}

} // namespace

bool has_patches(const CorrelationVariant &variant) {
    return variant.columns.taps * variant.rows.taps > 1;
}

bool is_compact(const CorrelationVariant &variant) {
    return std::ranges::all_of(std::array{variant.columns, variant.rows}, [](const Geometry &axis) {
        return axis.stride <= 2 && (axis.taps == 1 || axis.tap_step == 1);
    });
}

bool is_strided(const CorrelationVariant &variant) {
    return variant.columns.stride * variant.rows.stride > 1;
}

bool is_on_a_lattice(const CorrelationVariant &variant) {
    return !has_patches(variant) && is_strided(variant) &&
           std::ranges::all_of(std::array{variant.columns, variant.rows}, [](const Geometry &axis) {
               return axis.offset_step % axis.stride == 0;
           });
}

Traits correlation_traits(const CorrelationVariant &variant, const ImageType &image,
                          const ImageType &volume, CorrelationPass pass) {
    const auto &[columns, rows, lost_columns, lost_rows, groups, averages, is_mirrored, gain] =
        variant;
    const OffsetPhases across = offset_phases(columns, kLongestColumnStep);
    const OffsetPhases down = offset_phases(rows, INT64_MAX);
    const int64_t phase_offsets = (columns.offsets + across.phases - 1) / across.phases;
    const Size own = elements_of(image) + elements_of(volume);
    Size suits_pixels = 0;
    if (pass == CorrelationPass::forward && !has_patches(variant)) {
        suits_pixels =
            packs_in_proportion(image, own, across.phases, volume.w, phase_offsets * across.step)
                .truth;
    } else if (pass != CorrelationPass::forward && columns.offsets * rows.offsets <= 2048) {
        // A task of the gradient packs a weight for every offset, hence that limit.
        suits_pixels =
            packs_in_proportion(image, own, 1, image.w, columns.offsets * columns.offset_step)
                .truth;
    }
    const bool is_pixelwise =
        pass != CorrelationPass::backward || !(has_patches(variant) || is_strided(variant));
    // With fewer channels, or rows of offsets, it is quicker to transpose interleaved maps.
    const int64_t fewest_channels = pass == CorrelationPass::forward ? 48 : 16;
    const bool suits_channels = is_in_place(variant) && rows.offsets >= 3;
    Traits traits{.footprints = pass == CorrelationPass::forward ? footprints_of(variant)
                                                                 : Footprint::whole(),
                  .flat = FlatUse::never};
    traits.derived.append(
        {{"groups", groups},
         {"averages", averages ? 1 : 0},
         {"gain", pass == CorrelationPass::spread_backward ? columns.taps * rows.taps : gain},
         {"is_mirrored", is_mirrored ? 1 : 0},
         {"column_phases", across.phases},
         {"column_step", across.step},
         {"row_phases", down.phases},
         {"row_step", down.step},
         {"volume_width", volume.w},
         {"volume_height", volume.h},
         {"suits_pixels", is_pixelwise ? suits_pixels : 0},
         {"suits_lattice", is_on_a_lattice(variant) ? suits_pixels : 0},
         {"suits_channels", suits_channels ? (fewest_channels * groups <= image.c).truth : 0},
         {"is_in_place", is_in_place(variant) ? 1 : 0},
         {"suits_quads", is_in_place(variant) ? (image.w % 4 == 0).truth : 0},
         {"register_tile", best_register_tile(phase_offsets)},
         {"has_few_channels", (image.c <= 96 * groups).truth},
         {"is_bf16", image.type == ElementType::bf16 ? 1 : 0}});
    const std::array of_columns = columns.fields();
    const std::array of_rows = rows.fields();
    for (size_t i = 0; i < kCorrelationFields.size(); ++i) {
        traits.derived.add(kCorrelationFields[i][0], of_columns[i]);
        traits.derived.add(kCorrelationFields[i][1], of_rows[i]);
    }
    // About eight products take as long as one element takes to copy.
    const Size products = pass == CorrelationPass::forward
                              ? min(image.c / groups + 8, 1 << 20) * (columns.taps * rows.taps)
                              : Size(columns.offsets * rows.offsets + 8);
    traits.work = products / 8;
    return traits;
}

} // namespace sylvite
