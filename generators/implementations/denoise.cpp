#include "generators/algorithms/denoise.h"
#include "generators/algorithms/guided_filter_grad.h"
#include "generators/algorithms/tone.h"
#include "generators/implementations/implementation.h"
#include "schedules/cpu/scanned_box.h"
#include "schedules/cpu/tables.h"

namespace sylvite::aot {
namespace {

using enum ElementType;

Func bilateral_of(Site &site) {
    const Image image = real_image(site.inputs[0]);
    const Expr radius = site.integer("radius");
    if (literal(radius) == 0) {
        return site.finish(image.here()); // As for a median of one pixel.
    }
    return site.finish(algorithm::bilateral(
        with_border(image, site.edges(radius)), image.channels, radius, site.real("sigma_space"),
        site.real_or("has_sigma_color", cast<double>(white(site.type)) / 10)));
}

// The filter of a reflected image is itself reflected, so one border serves both rounds of means.
Func guided(Site &site) {
    const Box box{site.integer("radius"), site.pixel};
    // Integers lie within half of white from their middle, near enough for sums in f32. Floats may
    // lie anywhere.
    const bool is_float = site.type.is_float();
    const float middle = is_float ? 0 : 0.5F;
    const auto centred = [&](const Image &image) {
        const Expr sample = image.at(x, y, select(image.channels == 1, 0, c), n);
        return with_border(image.with(define("centred", fraction_of_white(sample) - middle)),
                           {static_cast<int>(Border::reflect), 2 * box.radius, site.pixel});
    };
    const Func source = centred(site.inputs[0]);
    const Func result = algorithm::guided_filter(
        source, site.inputs.size() > 1 ? centred(site.inputs[1]) : source, box,
        cast<float>(site.real("epsilon")), Halide::Float(is_float ? 64 : 32));
    return site.finish((result(x, y, c, n) + middle) * cast<float>(white(site.type)));
}

// Each round of means is scanned over the whole image, and the fit is stored between them. Samples
// keep their own units, so the moments of integers are exact: in i32 for bytes, and else in f64.
Func guided_by_scans(Site &site) {
    const Box box{site.integer("radius"), site.pixel};
    const Image &image = site.inputs[0];
    const Continuation outside{image, site.pixel, static_cast<int>(Border::reflect)};
    const Type moments = site.type == Halide::UInt(8) ? Halide::Int(32) : Halide::Float(64);
    const int middle = site.type.is_float() ? 0 : 1 << (site.type.bits() - 1);
    // With a guide the tensors have any strides, so both are first copied to dense planes.
    Func planes("planes");
    const bool has_guide = site.inputs.size() > 1;
    if (has_guide) {
        const Image &guide = site.inputs[1];
        planes(x, y, c, n) = Tuple(image.here(), guide.at(x, y, min(c, guide.channels - 1), n));
    }
    const Expr guide = has_guide ? Expr(planes(x, y, c, n)[1]) : image.here();
    const Expr lead = cast(moments, guide) - middle;
    const Expr own = has_guide ? cast(moments, planes(x, y, c, n)[0]) - middle : lead;

    std::vector<ScannedBox> boxes;
    const auto means = [&](std::vector<Expr> values) {
        boxes.push_back(scanned_box(values, outside, box.taps(), values[0].type()));
        std::ranges::transform(boxes.back().sums, values.begin(), [&](const Func &sum) {
            return box_mean(sum, box, Halide::Float(64));
        });
        return values;
    };
    const Expr unit = cast<double>(white(site.type));
    const Func fit = guided_fit(own, lead, cast<float>(site.real("epsilon") * unit * unit), means);
    const std::vector<Expr> line = means(Tuple(fit(x, y, c, n)).as_vector());
    const Func result = site.finish(line[0] * (cast<float>(guide) - middle) + line[1] + middle);

    cpu::schedule_tables_behind(result);
    cpu::schedule_scanned_box(result, boxes[1], site.target, {});
    cpu::schedule_scanned_box(cpu::for_each_plane(fit, image, result), boxes[0], site.target, {});
    if (has_guide) {
        cpu::schedule_plane(cpu::for_each_plane(planes, image, result), site.target);
    }
    return result;
}

double guided_by_scans_cost(const CostedCall &call) {
    const double box = 1.5 + 0.5 * std::log2(2 * call.arguments.real("radius") + 1);
    return box * (call.input.type == u8 ? 4 : 6);
}

Func guided_adjoint(Site &site) {
    const Box box{site.integer("radius"), site.pixel};
    const Image &source = site.inputs[0];
    const bool has_guide = site.inputs.size() > 2;
    const GuidedFilterGrad gradient =
        guided_filter_grad(source, site.inputs[has_guide ? 1 : 0], has_guide, site.upstream(), box,
                           site.real("epsilon"));
    if (site.port == 0) {
        return site.finish(gradient.source);
    }
    // A guide of one channel takes the shares of all the channels that it served.
    const Func shares = define("guide_shares", gradient.guide);
    const Expr served = ir::simplify(select(site.result.channels == 1, source.channels, 1));
    return site.finish(sum_of("guide_grad", {x, y, c, n}, {0, served},
                              [&](const Expr &k) -> Expr { return shares(x, y, c + k, n); }));
}

} // namespace

Implementations implement::bilateral() {
    Implementation stencil{.name = "stencil", .forward = bilateral_of};
    for (const ElementType type : {u8, u16, f32}) {
        for (const int channels : type == u8 ? std::vector{1, 3, 4} : std::vector{1, 3}) {
            stencil.on_cpu.push_back(packed_pixels(type, channels));
        }
        stencil.on_cpu.push_back(any_planes({type, type}));
        stencil.on_device.push_back(any_strides({type, type}));
    }
    return {stencil};
}

Implementations implement::guided_filter() {
    Implementation scans{.name = "scanned",
                         .loops = Loops::own,
                         .forward = guided_by_scans,
                         .cost = guided_by_scans_cost};
    Implementation stencil{.name = "stencil", .forward = guided, .adjoint = guided_adjoint};
    for (const ElementType type : {u8, u16, f32}) {
        // With a guide, tiles gain too little at small radii to be worth their code.
        scans.on_cpu.insert(scans.on_cpu.end(),
                            {flat_rows(type, type).with({{"is_wide", 1}}, TargetSet::avx2),
                             any_planes({type, type, type})});
        stencil.on_cpu.push_back(flat_rows(type, type));
        stencil.on_device.insert(stencil.on_device.end(),
                                 {any_strides({type, type}), any_strides({type, type, type})});
    }
    return {scans, stencil};
}

} // namespace sylvite::aot
