#include "generators/algorithms/pad.h"
#include "generators/implementations/implementation.h"
#include "runtime/catalogue/description/image_type.h"
#include "schedules/cpu/pad.h"

namespace sylvite::aot {
namespace {

Expr shifted(Site &site, const Func &source, int sign) {
    return source(x + sign * site.integer("left") * site.pixel, y + sign * site.integer("top"), c,
                  n);
}

Func padded(Site &site, const Expr &border) {
    const Edges edges{border, site.integer("halo"), site.pixel};
    return site.finish(shifted(site, with_border(site.inputs[0], edges, site.sample("value")), -1));
}

Func cropped(Site &site) {
    return site.finish(shifted(site, site.inputs[0].at, 1));
}

Func with_zeros(Site &site, int sign) {
    const Edges edges{static_cast<int>(Border::constant), 0, site.pixel};
    return define("placed", shifted(site, with_border(site.upstream(), edges), sign));
}

Func uncropped(Site &site) {
    return with_zeros(site, -1);
}

Func constant_rows(Site &site) {
    const Func result = pad_constant(site.inputs[0], site.integer("left") * site.pixel,
                                     site.integer("top"), site.sample("value"), Dense::x);
    fill_in(site.knobs, {.prefetch = 1024});
    cpu::schedule_pad_constant(result, site.result, site.knobs, site.target);
    site.streaming = {site.knobs.prefetch, site.knobs.prefetch};
    return result;
}

// The generic schedule is the faster for rows of a vector or two.
double cost_of_rows(const CostedCall &call) {
    const ImageType image = image_type(call.input, "x", layout_of(call.arguments));
    const Size row = image.layout == Layout::nchw ? image.w : image.w * image.c;
    return call.general * ((row <= 16).is_certain() ? 2 : 1);
}

Implementation with_a_constant(const Requirements &condition) {
    return {.name = "constant",
            .condition = condition,
            .loops = Loops::own,
            .forward = constant_rows,
            .cost = cost_of_rows,
            .on_cpu = moving_bits(VectorAxis::flat, Storage::planar, TargetSet::common)};
}

// Rows of either layout are shifted as they are loaded, by any number of elements.
Variants aligned_shifts() {
    using enum ElementType;
    return moving_vectors({u8, u16, u32}, [](ElementType type) {
        Variant rows = aligned_rows(type, type);
        rows.keeps_size = false;
        return rows;
    });
}

Implementations cropping() {
    return {{.name = "shift",
             .forward = cropped,
             .adjoint = uncropped,
             .on_cpu = moving_bits(VectorAxis::flat, Storage::planar),
             .on_device = aligned_shifts() + moving_bits()}};
}

} // namespace

Implementations implement::pad_same() {
    return {with_a_constant({}),
            {.name = "border",
             .forward = [](Site &site) { return padded(site, static_cast<int>(Border::constant)); },
             .adjoint = cropped,
             .on_device = aligned_shifts() + moving_bits()}};
}

Implementations implement::pad_same_grad() {
    return cropping();
}

Implementations implement::crop() {
    return cropping();
}

Implementations implement::pad() {
    Variants rows = moving_bits(VectorAxis::flat, Storage::planar);
    rows[0].targets = TargetSet::common; // Bytes gain the most from AVX-512's masks.
    return {with_a_constant({{"border", static_cast<int>(Border::constant)}}),
            {.name = "border",
             .forward = [](Site &site) { return padded(site, site.integer("border")); },
             .adjoint =
                 [](Site &site) {
                     return fold_border(with_zeros(site, 1), site.result,
                                        site.edges(site.integer("halo")));
                 },
             .on_cpu = rows,
             .on_device =
                 each_with(aligned_shifts(), {{"border", static_cast<int>(Border::constant)}}) +
                 moving_bits()}};
}

} // namespace sylvite::aot
