#include "schedules/cpu/match.h"
#include "generators/algorithms/gray.h"
#include "generators/algorithms/match_template_pairs.h"
#include "generators/implementations/implementation.h"
#include "schedules/cpu/fourier_match.h"
#include "schedules/cpu/scanned_window.h"
#include "schedules/gpu/match.h"

namespace sylvite::aot {
namespace {

using enum ElementType;

Image size_of_scores(const Site &site) {
    return {{}, site.result.width, site.result.height, 1, site.result.batch};
}

Rectangle window_under(const Image &pattern) {
    return {{0, pattern.width}, {0, pattern.height}, 1};
}

Func scanned_window_scale(Site &site, const Image &image, const Image &pattern) {
    std::vector<ScannedWindow> scans;
    Func scale = window_scale(image, pattern, site.flag("centered"), [&](const Func &terms) {
        return scans
            .emplace_back(scanned_window(terms, size_of_scores(site), window_under(pattern),
                                         summing(Halide::Float(64))))
            .result;
    });
    cpu::schedule_scanned_windows(scale.compute_root(), scans, site.target);
    return scale;
}

Func template_scores(Site &site) {
    const Image image = site.overreadable_input(0);
    const Image pattern = site.overreadable_input(1);
    const Expr centered = site.flag("centered");
    if (site.is_on_device()) {
        const bool has_pairs = image.type() != Halide::Float(64);
        const Func scale = has_pairs
                               ? window_scale_in_pairs(image, pattern, centered)
                               : window_scale(image, pattern, centered, [&](const Func &terms) {
                                     return folded_window(terms, window_under(pattern),
                                                          summing(Halide::Float(64)));
                                 });
        const TemplateMatch s = algorithm::match_template(
            image, pattern, centered, site.stored(size_of_scores(site), scale).at,
            has_pairs ? unit_template_in_pairs(pattern, image.channels, centered)
                      : unit_template(pattern, image.channels, centered),
            1);
        std::ranges::for_each(s.tables, gpu::schedule_table);
        return site.tiled(s.result);
    }
    const TemplateMatch s = algorithm::match_template(
        image, pattern, centered, scanned_window_scale(site, image, pattern),
        unit_template(pattern, image.channels, centered), cpu::kTemplateBandRows);
    cpu::schedule_template_match(s, site.target);
    return s.result;
}

Func transformed_scores(Site &site) {
    const Image image = site.overreadable_input(0);
    const Image pattern = site.overreadable_input(1);
    const FourierMatch s = match_by_transforms(
        image, pattern, size_of_scores(site), scanned_window_scale(site, image, pattern),
        unit_template(pattern, image.channels, site.flag("centered"), Halide::Float(64)),
        {site.integer("log_transform_width"), site.integer("log_transform_height"),
         cpu::kTransformLanes});
    cpu::schedule_fourier_match(s, site.target);
    return s.result;
}

Func stereo(Site &site) {
    const Image size = size_of_scores(site);
    const auto codes = [&](size_t view) {
        const Image picture = site.overreadable_input(view);
        return site
            .stored(size, census(define("grey", select(picture.channels < 3, picture.at(x, y, 0, n),
                                                       gray(picture)(x, y, c, n)))))
            .at;
    };
    const std::array views{codes(0), codes(1)};
    const auto shifts = [&](size_t view) {
        const StereoMatch s = stereo_match(views.at(view), views.at(1 - view), view == 0 ? -1 : 1,
                                           site.integer("max_disparity"));
        site.is_on_device() ? gpu::schedule_stereo_match(s)
                            : cpu::schedule_stereo_match(s, site.target);
        return overreadable(size.with(s.result), Dense::none);
    };
    const Image left = shifts(0);
    const CrossCheck s = cross_check(left, shifts(1));
    if (site.is_on_device()) {
        gpu::schedule_cross_check(s);
        return site.tiled(overreadable(size.with(s.result), Dense::none).at);
    }
    cpu::schedule_cross_check(s, size, site.target);
    return s.result;
}

// Both take two pictures, and give one channel of f32.
Implementation of_two_pictures(std::string_view name, Body forward) {
    Implementation match{.name = name, .loops = Loops::own, .forward = forward};
    for (const int channels : {1, 3}) {
        match.on_cpu.emplace_back(packed_pixels(u8, channels))
            .tensors.push_back({f32, Storage::planar, 1});
    }
    for (const ElementType type : {u8, u16, f32}) {
        Variant &variant = match.on_device.emplace_back(any_strides({type, type, f32}));
        variant.tensors.back().channels = 1;
        match.on_cpu.push_back(variant);
    }
    return match;
}

} // namespace

Implementations implement::match_template() {
    Implementation transforms{.name = "transforms",
                              .condition = {{"suits_transforms", 1}},
                              .loops = Loops::own,
                              .forward = transformed_scores,
                              .on_cpu = {packed_pixels(u8, 1)}};
    for (const ElementType type : {u8, u16, f32}) {
        transforms.on_cpu.push_back(any_strides({type, type}));
    }
    for (Variant &variant : transforms.on_cpu) {
        variant.tensors.push_back({f32, Storage::planar, 1});
    }
    return {transforms, of_two_pictures("products", template_scores)};
}

Implementations implement::disparity() {
    return {of_two_pictures("census", stereo)};
}

} // namespace sylvite::aot
