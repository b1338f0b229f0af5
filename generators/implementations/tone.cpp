#include "generators/algorithms/tone.h"
#include "generators/implementations/kept_alpha.h"
#include "schedules/cpu/byte_table.h"
#include "schedules/cpu/histogram.h"
#include "schedules/gpu/histogram.h"

namespace sylvite::aot {
namespace {

Recipe on_samples(Func (*forward)(Site &), bool gives_real = false) {
    return {forward, nullptr, flat_rows_of_samples(gives_real), any_strides_of_samples(gives_real)};
}

template <Expr (*curve)(const Expr &)>
Func as_real_curve(Site &site) {
    const Expr sample = site.inputs[0].here();
    return finish_but_alpha(site, curve(sample), fraction_of_white(sample));
}

// For a curve that keeps the type and is costly.
template <Expr (*curve)(Site &, const Expr &)>
Recipe tabulating_bytes() {
    Recipe recipe = on_samples([](Site &site) {
        const Image &image = site.inputs[0];
        if (!site.schedules_itself) {
            return finish_but_alpha(site, curve(site, image.here()), image.here());
        }
        const ByteTable s = byte_table(
            image, [&](const Expr &byte) { return to_type(site.type, curve(site, byte)); });
        cpu::schedule_byte_table(s, image, site.target);
        return s.result;
    });
    recipe.prebuilt.insert(
        recipe.prebuilt.begin(),
        recipe.prebuilt[0].with({{"alpha", 0}}, TargetSet::general).scheduling_itself());
    return recipe;
}

Expr gamma_curve(Site &site, const Expr &sample) {
    const Expr curved = mirrored_curve(sample, [&](const Expr &size) {
        return tone_power(size, 1 / site.real("gamma"), site.type);
    });
    return curved * cast(curved.type(), white(site.type));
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

Histogram histogram_of(const Site &site, FloatBins float_bins) {
    return histogram(site.inputs[0], site.pixel, float_bins,
                     site.is_on_device() ? gpu::kRangeLanes : cpu::kRangeLanes);
}

// The table's entry for each element. Schedules may round past the last channel and image.
Expr for_each_element(Site &site, const std::function<Expr(const Expr &, const Expr &)> &entry) {
    Func spread("for_each_element");
    spread(x, c, n) = entry(clamp_within(c + x % site.pixel, site.result.channels * site.pixel),
                            clamp_within(n, site.result.batch));
    return spread(x, c, n);
}

Func thresholded(Site &site) {
    const auto marked = [&](const Expr &is_bright, const Expr &sample) {
        return finish_but_alpha(site, select(is_bright, white(site.type), constant(site.type, 0)),
                                sample);
    };
    if (literal(site.integer("method")) == 0) {
        const Expr sample = site.inputs[0].here();
        return marked(
            exceeds(sample, site.real_or("has_value", cast<double>(white(site.type)) / 2)), sample);
    }
    Histogram counted = histogram_of(site, FloatBins::even);
    const Func threshold = otsu_threshold(counted, site.type);
    site.is_on_device() ? gpu::schedule_otsu(counted, site.result.channels, site.result.batch)
                        : cpu::schedule_otsu(counted, site.target);
    const Expr sample = site.overreadable_input(0).here();
    const Expr last_dark = for_each_element(
        site, [&](const Expr &channel, const Expr &image) { return threshold(channel, image); });
    return site.tiled(marked(is_less(last_dark, sample), sample));
}

// Its rows are not flat, so that a few channels can be finished at a time.
Func equalized(Site &site) {
    Histogram counted = histogram_of(site, FloatBins::fine);
    const Func levels = equalized_levels(counted, site.type);
    const Expr sample = site.inputs[0].here();
    const Func binned = define("bin", counted.bin_of(sample));
    const Func result =
        define("equalized", choose(is_alpha(site, c), sample, levels(binned(x, y, c, n), c, n)));
    site.is_on_device()
        ? gpu::schedule_equalization(counted, result, site.result)
        : cpu::schedule_equalization(counted, binned, result, site.result, site.target);
    return result;
}

} // namespace

Recipe recipe::invert() {
    Recipe recipe = on_samples([](Site &site) {
        const Expr sample = site.inputs[0].here();
        return finish_but_alpha(site, white(site.type) - sample, sample);
    });
    recipe.adjoint = [](Site &site) {
        return finish_but_alpha(site, negated(site.upstream().here()), site.upstream().here());
    };
    return recipe;
}

Recipe recipe::gamma() {
    return tabulating_bytes<gamma_curve>();
}

Recipe recipe::levels() {
    Recipe recipe = tabulating_bytes<levels_curve>();
    for (const ElementType type : {ElementType::u8, ElementType::u16, ElementType::f32}) {
        recipe.prebuilt.insert(recipe.prebuilt.begin(),
                               flat_rows(type, type).with({{"is_straight", 1}}));
    }
    return recipe;
}

Recipe recipe::srgb_to_linear() {
    return on_samples(as_real_curve<algorithm::srgb_to_linear>, true);
}

Recipe recipe::linear_to_srgb() {
    return on_samples(as_real_curve<algorithm::linear_to_srgb>, true);
}

Recipe recipe::equalize() {
    Recipe recipe{equalized};
    for (const ElementType type : {ElementType::u8, ElementType::f32}) {
        recipe.prebuilt.push_back(packed_pixels(type, 1).scheduling_itself());
    }
    for (const ElementType type : kSampleTypes) {
        recipe.prebuilt.push_back(any_planes({type, type}).scheduling_itself());
        recipe.on_device.push_back(any_strides({type, type}).scheduling_itself());
    }
    return recipe;
}

Recipe recipe::threshold() {
    Recipe recipe = on_samples(thresholded);
    for (std::vector<Prebuilt> *kernels : {&recipe.prebuilt, &recipe.on_device}) {
        for (const Prebuilt &kernel : std::exchange(*kernels, {})) {
            kernels->push_back(kernel.with({{"method", 0}}, kernel.targets));
            kernels->push_back(
                kernel.with({{"method", 1}}, TargetSet::general).scheduling_itself());
        }
    }
    return recipe;
}

} // namespace sylvite::aot
