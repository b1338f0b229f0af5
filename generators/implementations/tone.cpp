#include "generators/algorithms/tone.h"
#include "generators/implementations/kept_alpha.h"
#include "schedules/cpu/byte_table.h"
#include "schedules/cpu/histogram.h"
#include "schedules/gpu/histogram.h"

namespace sylvite::aot {
namespace {

Implementation pointwise(Body forward, Body adjoint = nullptr, bool gives_real = false) {
    Variants aligned;
    for (const ElementType type : {ElementType::u8, ElementType::u16, ElementType::f32}) {
        aligned.push_back(
            aligned_rows(type, gives_real ? ElementType::f32 : type).with({{"alpha", 0}}));
    }
    return {.name = "pointwise",
            .forward = forward,
            .adjoint = adjoint,
            .on_cpu = flat_rows_of_samples(gives_real),
            .on_device = aligned + any_strides_of_samples(gives_real)};
}

template <Expr (*curve)(const Expr &)>
Func as_real_curve(Site &site) {
    const Expr sample = site.inputs[0].here();
    return finish_but_alpha(site, curve(sample), fraction_of_white(sample));
}

// Multiplies dy by a curve's `slope`. Alpha's gradient passes unchanged.
Func curve_adjoint(Site &site, const Expr &slope) {
    const Expr dy = site.upstream().here();
    return finish_but_alpha(site, multiply_no_nan(dy, slope), dy);
}

template <Expr (*slope)(const Expr &)>
Func real_curve_adjoint(Site &site) {
    return curve_adjoint(site, slope(site.inputs[0].here()));
}

// For a curve that keeps the type and is costly. Bytes look it up, where `condition` holds.
template <Expr (*curve)(Site &, const Expr &)>
Implementations costly_curve(const Requirements &condition, Body adjoint) {
    const Body looked_up = [](Site &site) {
        const ByteTable s = byte_table(site.inputs[0], [&](const Expr &byte) {
            return to_type(site.type, curve(site, byte));
        });
        cpu::schedule_byte_table(s, site.inputs[0], site.target);
        return s.result;
    };
    return {{.name = "lookup_table",
             .condition = condition,
             .loops = Loops::own,
             .forward = looked_up,
             .cost = dearer_than_general,
             .on_cpu = {flat_rows(ElementType::u8, ElementType::u8).with({}, TargetSet::general)}},
            pointwise(
                [](Site &site) {
                    const Expr sample = site.inputs[0].here();
                    return finish_but_alpha(site, curve(site, sample), sample);
                },
                adjoint)};
}

Expr gamma_curve(Site &site, const Expr &sample) {
    const Expr curved = mirrored_curve(sample, [&](const Expr &size) {
        return tone_power(size, 1 / site.real("gamma"), site.type);
    });
    return curved * cast(curved.type(), white(site.type));
}

Func gamma_adjoint(Site &site) {
    return curve_adjoint(
        site, tone_power_slope(magnitude_of(site.inputs[0].here()), 1 / site.real("gamma")));
}

Expr levels_curve(Site &site, const Expr &sample) {
    const Expr top = white(site.type);
    const Expr place = place_between(sample, site.real("black"), site.real_or("has_white", top));
    const Expr curved = select(site.flag("is_straight"), place,
                               tone_power(place, 1 / site.real("gamma"), site.type));
    const Expr black = site.real("output_black");
    const Expr range = site.real_or("has_output_white", top) - black;
    return cast(place.type(), black) + cast(place.type(), range) * curved;
}

Func levels_adjoint(Site &site) {
    const Expr sample = site.inputs[0].here();
    const Expr black = site.real("black");
    const Expr top = site.real_or("has_white", white(site.type));
    const Expr range =
        site.real_or("has_output_white", white(site.type)) - site.real("output_black");
    const Expr straight = place_between_slope(sample, black, top) * cast(site.type, range);
    const Expr curved = tone_power_slope(place_between(sample, black, top), 1 / site.real("gamma"));
    return curve_adjoint(site, multiply_no_nan(straight, curved));
}

Histogram histogram_of(const Site &site, FloatBins float_bins) {
    return histogram(site.inputs[0], site.pixel, float_bins,
                     site.is_on_device() ? gpu::kRangeLanes : cpu::kRangeLanes,
                     site.is_on_device() ? Halide::Int(64) : Halide::Float(64));
}

// The table's entry for each element. Schedules may round past the last channel and image.
Expr for_each_element(Site &site, const std::function<Expr(const Expr &, const Expr &)> &entry) {
    Func spread("for_each_element");
    spread(x, c, n) = entry(clamp_within(c + x % site.pixel, site.result.channels * site.pixel),
                            clamp_within(n, site.result.batch));
    return spread(x, c, n);
}

Func marked(Site &site, const Expr &is_bright, const Expr &sample) {
    return finish_but_alpha(site, select(is_bright, white(site.type), constant(site.type, 0)),
                            sample);
}

Func fixed_threshold(Site &site) {
    const Expr sample = site.inputs[0].here();
    return marked(site,
                  exceeds(sample, site.real_or("has_value", cast<double>(white(site.type)) / 2)),
                  sample);
}

Func otsu(Site &site) {
    Histogram counted = histogram_of(site, FloatBins::even);
    const Func threshold = otsu_threshold(counted, site.type);
    site.is_on_device() ? gpu::schedule_otsu(counted, site.result.channels, site.result.batch)
                        : cpu::schedule_otsu(counted, site.target);
    const Expr sample = site.overreadable_input(0).here();
    const Expr last_dark = for_each_element(
        site, [&](const Expr &channel, const Expr &image) { return threshold(channel, image); });
    return site.tiled(marked(site, is_less(last_dark, sample), sample));
}

// Its rows are not flat, so that a few channels can be finished at a time.
Func equalized(Site &site) {
    Histogram counted = histogram_of(site, FloatBins::fine);
    const Func levels = equalized_levels(counted, site.type);
    const Expr sample = site.inputs[0].here();
    const Func binned = define("bin", counted.bin_of(sample));
    const Func looked_up = define("looked_up", levels(binned(x, y, c, n), c, n));
    const Func result =
        define("equalized", choose(is_alpha(site, c), sample, looked_up(x, y, c, n)));
    site.is_on_device()
        ? gpu::schedule_equalization(counted, result, site.result)
        : cpu::schedule_equalization(counted, binned, looked_up, result, site.result,
                                     literal(site.integer("alpha")) != 0, site.target);
    return result;
}

} // namespace

Implementations implement::invert() {
    Implementation negative = pointwise([](Site &site) {
        const Expr sample = site.inputs[0].here();
        return finish_but_alpha(site, white(site.type) - sample, sample);
    });
    negative.adjoint = [](Site &site) {
        return finish_but_alpha(site, negated(site.upstream().here()), site.upstream().here());
    };
    return {negative};
}

Implementations implement::gamma() {
    return costly_curve<gamma_curve>({{"alpha", 0}}, gamma_adjoint);
}

Implementations implement::levels() {
    Implementations list =
        costly_curve<levels_curve>({{"alpha", 0}, {"is_straight", 0}}, levels_adjoint);
    Variants &variants = list.back().on_cpu;
    for (const ElementType type : {ElementType::u8, ElementType::u16, ElementType::f32}) {
        variants.insert(variants.begin(), flat_rows(type, type).with({{"is_straight", 1}}));
    }
    return list;
}

Implementations implement::srgb_to_linear() {
    return {pointwise(as_real_curve<algorithm::srgb_to_linear>,
                      real_curve_adjoint<srgb_to_linear_slope>, true)};
}

Implementations implement::linear_to_srgb() {
    return {pointwise(as_real_curve<algorithm::linear_to_srgb>,
                      real_curve_adjoint<linear_to_srgb_slope>, true)};
}

Implementations implement::equalize() {
    Implementation counted{
        .name = "histogram",
        .loops = Loops::own,
        .forward = equalized,
        .on_cpu = {packed_pixels(ElementType::u8, 1), packed_pixels(ElementType::f32, 1)},
        .on_device = any_strides_of_samples()};
    for (const ElementType type : kSampleTypes) {
        counted.on_cpu.push_back(any_planes({type, type}));
    }
    return {counted};
}

Implementations implement::threshold() {
    Implementation fixed = pointwise(fixed_threshold);
    fixed.condition = {{"method", 0}};
    Implementation counted{.name = "otsu",
                           .condition = {{"method", 1}},
                           .loops = Loops::own,
                           .forward = otsu,
                           .on_device = any_strides_of_samples()};
    for (const Variant &variant : flat_rows_of_samples()) {
        counted.on_cpu.push_back(variant.with({}, TargetSet::general));
    }
    return {fixed, counted};
}

} // namespace sylvite::aot
