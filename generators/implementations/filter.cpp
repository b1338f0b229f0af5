#include "generators/algorithms/sobel.h"
#include "generators/implementations/gaussian.h"
#include "generators/implementations/implementation.h"
#include "schedules/cpu/blocked_filter.h"
#include "schedules/cpu/scanned_box.h"

namespace sylvite::aot {
namespace {

// filter(site, source, mirrored) reads `halo` pixels each way.
using Filter = Func (*)(Site &, const Func &, bool);
using Halo = Expr (*)(Site &);

using Bordered = Func (*)(Site &, const Edges &);

Func bordered_input(Site &site, const Edges &edges) {
    return with_border(real_image(site.inputs[0]), edges);
}

template <Filter filter, Halo halo, Bordered bordered = bordered_input>
Implementation linear_filter() {
    return {.name = "stencil",
            .forward =
                [](Site &site) {
                    return site.finish(filter(site, bordered(site, site.edges(halo(site))), false));
                },
            .adjoint =
                [](Site &site) {
                    return filter_adjoint(
                        {site.upstream()}, site.edges(halo(site)),
                        [&](const std::vector<Func> &dy) { return filter(site, dy[0], true); });
                }};
}

Expr radius_of(Site &site) {
    return site.integer("radius");
}

Func gaussian(Site &site, const Func &source, bool /*mirrored*/) {
    return gaussian_filter(site, source);
}

Func gaussian_in_bands(Site &site) {
    return with_banded_gaussian(site, [&](const Func &blur) { return site.finish(blur); });
}

Expr kernel_halo(Site &site) {
    return max(site.integer("kernel_height"), site.integer("kernel_width")) / 2;
}

// A kernel that is one column wide needs no copy of its input, unless there is one to share.
Func bordered_for_kernel(Site &site, const Edges &edges) {
    if (site.shares_input || literal(site.integer("kernel_width")) != 1) {
        return bordered_input(site, edges);
    }
    const Image image = real_image(site.inputs[0]);
    return with_row_border(image, edges, constant(image.type(), 0));
}

// `whole` is for a kernel that is not separable, whose offsets the other two give.
struct KernelWeights {
    Weights row, column, whole;
};

KernelWeights kernel_weights(Site &site, bool mirrored = false) {
    const Expr turn = mirrored ? !site.flag("flip") : site.flag("flip");
    const bool skips_zeros =
        site.inputs[0].type().is_float() && literal(site.integer("has_zeros")) != 0;
    // Longer sums in f32 drift by whole steps of u16, though no kernel is long enough for one of
    // u8.
    const auto most_in_f32 = site.type == Halide::UInt(8) ? std::nullopt : std::optional(1024);
    // A list that is left out is a single 1.
    const auto listed = [&](std::string_view name, const Expr &count) {
        const Weights weights{{-(count / 2), max(count, 1)},
                              [&site, name, count](const Expr &tap) {
                                  return select(count == 0, 1, site.entry(name, tap));
                              },
                              skips_zeros,
                              most_in_f32,
                              site.precision()};
        return weights.mirrored(turn);
    };
    const Expr height = site.integer("kernel_height");
    const Expr width = site.integer("kernel_width");
    return {listed("row", width), listed("column", height), listed("kernel", height * width)};
}

Func convolved(Site &site, const Func &source, bool mirrored) {
    const auto [row, column, whole] = kernel_weights(site, mirrored);
    if (literal(site.integer("separable")) == 1) {
        return separable_filter(source, row, column, site.pixel, site.is_on_device());
    }
    return full_filter(source, whole, row.taps, column.taps, site.pixel);
}

Func convolved_in_bands(Site &site) {
    const KernelWeights weights = kernel_weights(site);
    const BandedFilter s = banded_filter({site.inputs[0], site.pixel, site.integer("border")},
                                         weights.row, weights.column);
    const Func result = site.finish(s.across);
    cpu::schedule_banded_filter(result, s, site.target);
    return result;
}

double convolved_in_bands_cost(const CostedCall &call) {
    return banded_cost(call.input.type, std::ssize(call.arguments.reals("row")) +
                                            std::ssize(call.arguments.reals("column")));
}

template <auto filter>
Func convolved_in_blocks(Site &site) {
    const auto [row, column, whole] = kernel_weights(site);
    const Func samples = extend(site.inputs[0], site.pixel, site.integer("border")).at;
    const BlockedFilter s = filter(define("real", cast<float>(samples(x, y, c, n))), whole,
                                   row.taps, column.taps, site.pixel);
    const Func result = site.finish(s.result);
    cpu::schedule_blocked_filter(result, s, site.target);
    return result;
}

template <bool is_winograd>
double convolved_in_blocks_cost(const CostedCall &call) {
    const auto taps = static_cast<double>(call.arguments.reals("kernel").size());
    return is_winograd ? 4 + 0.04 * taps : 1 + 0.08 * taps;
}

Func second_differences(Site &site, const Func &source, bool /*mirrored*/) {
    return laplacian(source, site.pixel);
}

Expr one_pixel(Site & /*site*/) {
    return 1;
}

enum SobelOutput : uint8_t { kMagnitude, kDx, kDy };

Func sobel_forward(Site &site) {
    const Slope slope = sobel(site.inputs[0], site.edges(1));
    const Expr output = site.integer("output");
    return site.finish(select(output == kDx, slope.dx, output == kDy, slope.dy, slope.length()));
}

Func sobel_backward(Site &site) {
    const Expr dy = site.upstream().here();
    const Expr zero = constant(site.type, 0);
    Slope shares = literal(site.integer("output")) == kDx ? Slope{dy, zero} : Slope{zero, dy};
    if (site.inputs.size() > 1) {
        const Slope slope = sobel(site.inputs[0], site.edges(1));
        const Expr scale = choose(is_less(zero, slope.length()), dy / slope.length(), zero);
        shares = {multiply_no_nan(scale, slope.dx), multiply_no_nan(scale, slope.dy)};
    }
    return sobel_adjoint(site.result, shares, site.edges(1));
}

Harris harris_of(Site &site) {
    return harris_sums(site.inputs[0], site.integer("window"), site.pixel);
}

Func harris_forward(Site &site) {
    const Expr window = site.integer("window");
    const Expr k = cast(site.type, site.real("k"));
    // Fewer taps gain nothing in a pipeline, and more are quicker where neighbours share their
    // runs.
    const int64_t taps = literal(window).value_or(0);
    return !site.is_on_device() && taps >= 4 && taps <= 7
               ? harris_of_few_taps(site.inputs[0], window, site.pixel, k)
               : harris(harris_of(site), k);
}

// The derivatives are stored, and their products are scanned over whole rows.
Func harris_by_scans(Site &site) {
    const Image &image = site.inputs[0];
    const Continuation outside{image, site.pixel, static_cast<int>(Border::reflect)};
    const Func samples = define("samples", cast(site.type, outside.extended.at(x, y, c, n)));
    const Slope slope = sobel_of(samples, site.pixel);
    const Expr window = site.integer("window");
    const Expr unit = harris_unit(image.type(), window);
    Func slopes("slopes");
    slopes(x, y, c, n) = Tuple(slope.dx * unit, slope.dy * unit);
    const Expr dx = slopes(x, y, c, n)[0];
    const Expr dy = slopes(x, y, c, n)[1];
    const ScannedBox box =
        scanned_box({dx * dx, dx * dy, dy * dy}, outside, {-(window / 2), window}, site.type);
    const auto sum = [&](size_t i) -> Expr { return box.sums[i](x, y, c, n); };
    const Func result = harris_response(sum(0), sum(1), sum(2), cast(site.type, site.real("k")));

    cpu::schedule_tables_behind(result);
    cpu::schedule_scanned_box(result, box, site.target, {});
    cpu::in_whole_vectors(
        samples, cpu::schedule_plane(cpu::for_each_plane(slopes, image, result), site.target), x,
        cpu::lanes_of(site.type, site.target));
    return result;
}

double harris_by_scans_cost(const CostedCall &call) {
    return (6 + 1.5 * std::log2(call.arguments.real("window"))) * size_of(call.result.type) / 4;
}

Func harris_backward(Site &site) {
    return harris_adjoint(harris_of(site), cast(site.type, site.real("k")), site.upstream());
}

// Gives `filter` its `special` variants for u8 and f32, in front of the `general` ones.
Implementation with_variants(Implementation filter, bool gives_real,
                             const std::vector<Requirements> &special = {},
                             const std::vector<Requirements> &general = {{}}) {
    for (const Variant &variant : in_either_layout(any_strides_of_samples(gives_real))) {
        for (const Requirements &values : general) {
            filter.on_device.push_back(variant.with(values));
        }
    }
    for (const Variant &variant : flat_rows_of_samples(gives_real)) {
        for (const Requirements &values : special) {
            if (variant.targets == TargetSet::common) {
                filter.on_cpu.push_back(variant.with(values));
            }
        }
        for (const Requirements &values : general) {
            filter.on_cpu.push_back(variant.with(values, variant.targets));
        }
    }
    return filter;
}

// Gives a filter whose results are f32 the variants of a device for a border that reflects.
Implementation with_aligned_slopes(Implementation filter) {
    for (const ElementType type : {ElementType::u8, ElementType::f32}) {
        filter.on_device =
            filter.on_device + aligned_stencils(type, ElementType::f32,
                                                {{"border", static_cast<int>(Border::reflect)}});
    }
    return filter;
}

} // namespace

Implementations implement::gaussian_blur() {
    Implementation filter = linear_filter<gaussian, radius_of>();
    for (const int radius : {1, 2, 3}) {
        filter.on_device = filter.on_device + aligned_filters(radius, {{"radius", radius}});
    }
    return {with_premultiplied_alpha(), banded_gaussian(gaussian_in_bands, flat_rows_of_samples()),
            with_variants(filter, false, {{{"radius", 1}}, {{"radius", 2}}, {{"radius", 3}}})};
}

Implementations implement::convolve() {
    Implementation filter =
        with_variants(linear_filter<convolved, kernel_halo, bordered_for_kernel>(), false,
                      {{{"separable", 0}, {"kernel_height", 3}, {"kernel_width", 3}}},
                      {{{"separable", 0}}, {{"separable", 1}}});
    filter.on_device =
        aligned_filters(1, {{"separable", 0}, {"kernel_height", 3}, {"kernel_width", 3}}) +
        filter.on_device;
    // Leaving out zero weights takes a quarter more time, which f32 need not spend without any.
    for (const Variant &variant : std::exchange(filter.on_cpu, {})) {
        if (variant.tensors[0].type == ElementType::f32) {
            filter.on_cpu.push_back(variant.with({{"has_zeros", 0}}));
        }
        filter.on_cpu.push_back(variant);
    }
    const Variant bytes = flat_rows(ElementType::u8, ElementType::u8);
    const Variant floats = flat_rows(ElementType::f32, ElementType::f32);
    return {{.name = "banded",
             .condition = {{"separable", 1}, {"has_many_weights", 1}},
             .loops = Loops::own,
             .forward = convolved_in_bands,
             .cost = convolved_in_bands_cost,
             .on_cpu = for_avx2({bytes, floats})},
            {.name = "winograd",
             .condition = {{"separable", 0}, {"has_many_weights", 1}, {"suits_winograd", 1}},
             .loops = Loops::own,
             .forward = convolved_in_blocks<winograd_filter>,
             .cost = convolved_in_blocks_cost<true>,
             .on_cpu = for_avx2({bytes})},
            {.name = "blocked",
             .condition = {{"separable", 0}, {"has_many_weights", 1}},
             .loops = Loops::own,
             .forward = convolved_in_blocks<blocked_filter>,
             .cost = convolved_in_blocks_cost<false>,
             .on_cpu = for_avx2({floats.with({{"has_zeros", 0}}), floats})},
            filter};
}

Implementations implement::sobel() {
    return {
        with_variants(with_aligned_slopes(
                          {.name = "stencil", .forward = sobel_forward, .adjoint = sobel_backward}),
                      true)};
}

Implementations implement::laplacian() {
    return {
        with_variants(with_aligned_slopes(linear_filter<second_differences, one_pixel>()), true)};
}

Implementations implement::harris() {
    Implementation filter{.name = "stencil", .forward = harris_forward, .adjoint = harris_backward};
    for (const ElementType type : {ElementType::u8, ElementType::f32}) {
        filter.on_device.push_back(aligned_rows(type, ElementType::f32, 1).with({{"window", 3}}));
    }
    return {{.name = "scanned",
             .condition = {{"is_wide", 1}},
             .loops = Loops::own,
             .forward = harris_by_scans,
             .cost = harris_by_scans_cost,
             .on_cpu = for_avx2({flat_rows(ElementType::u8, ElementType::f32),
                                 flat_rows(ElementType::f32, ElementType::f32)})},
            with_variants(filter, true, {{{"window", 3}}})};
}

} // namespace sylvite::aot
