// On a CPU, products of single pixels are stored straight from registers: with vectors along the
// channels for deep interleaved maps, and along x for the rest. The general core computes its
// volume in an order of its own, which one more pass puts right. On a GPU each tile is scattered.
// The descriptions' subgraphs reduce patches to single pixels.
#include "schedules/gpu/correlation.h"
#include "generators/implementations/implementation.h"
#include "generators/implementations/quad_correlation.h"
#include "schedules/cpu/channel_correlation.h"
#include "schedules/cpu/pixel_correlation.h"

namespace sylvite::aot {
namespace {

using enum ElementType;
using cpu::CorrelationKnobs;

// PWC-Net, and most networks after it, have this many offsets each way.
constexpr int kFewOffsets = 9;

CorrelationAxis<Expr> axis_of(Site &site, const Var &axis) {
    const auto field = [&](size_t i) {
        return site.integer(kCorrelationFields.at(i)[axis.same_as(x) ? 0 : 1]);
    };
    return {field(0), field(1), field(2), field(3), field(4), field(5), field(6)};
}

Expr group_channels(Site &site) {
    return site.inputs[0].channels / site.integer("groups");
}

Expr scale_of(Site &site) {
    const Expr products =
        cast<double>(group_channels(site)) * axis_of(site, x).taps * axis_of(site, y).taps;
    return cast<double>(site.integer("gain")) / select(site.flag("averages"), products, 1);
}

CorrelationParts parts_of(Site &site) {
    return {site.integer("column_offsets"), site.integer("row_offsets"),
            site.integer("column_phases"),  site.integer("row_phases"),
            site.integer("row_step"),       site.flag("is_mirrored")};
}

CorrelationProblem forward_problem(Site &site) {
    const CorrelationParts parts = parts_of(site);
    const auto sampling = [](const CorrelationAxis<Expr> &axis, const Expr &first,
                             const Expr &phase, const Expr &step) {
        const Expr origin = axis.origin + first * axis.stride;
        return Sampling{origin, origin + axis.first_offset + phase * axis.offset_step,
                        axis.stride * step, axis.taps, axis.tap_step};
    };
    const Expr row_class =
        part / parts.across / parts.down % min(parts.classes, site.result.height);
    return {sampling(axis_of(site, x), 0, part % parts.across, 1),
            sampling(axis_of(site, y), row_class, part / parts.across % parts.down, parts.classes),
            site.integer("column_step"), group_channels(site), scale_of(site)};
}

CorrelationKnobs forward_knobs(Site &site) {
    if (literal(site.integer("row_offsets")) == 1) {
        // No two rows of a stereo volume share a row of b.
        return {.band_rows = 1, .across = 8};
    }
    const auto across = static_cast<int>(literal(site.integer("register_tile")).value_or(3));
    return {.across = cpu::vector_registers(site.target) == 32 ? across : 3};
}

PixelProblem pixel_problem(Site &site) {
    return {
        axis_of(site, x),       axis_of(site, y),     parts_of(site), site.integer("column_step"),
        site.integer("groups"), group_channels(site), scale_of(site), site.result};
}

Func pixels_forward(Site &site) {
    const PixelProblem problem = pixel_problem(site);
    cpu::PixelLoops loops = cpu::pixel_loops(
        site.knobs, cpu::usual_pixel_knobs(forward_knobs(site), site.target),
        literal(problem.columns.stride) == 1 ? Dense::x : Dense::none, site.target);
    const bool has_passes = !site.gives_halves() && literal(site.integer("has_few_channels")) != 1;
    if (has_passes) {
        fill_in(site.knobs, {.pass_channels = 128});
    }
    cpu::cut_correlation(loops, problem, has_passes ? site.knobs.pass_channels : 0);
    PixelCorrelation s = pixel_correlation(site.inputs[0], site.inputs[1], problem, loops.form);
    s.result = site.narrowed(s.result);
    site.streaming = {.rows = site.knobs.prefetch_rows};
    cpu::schedule_pixel_correlation(s, loops, problem);
    return s.result;
}

Func channels_forward(Site &site) {
    const PixelProblem problem = pixel_problem(site);
    cpu::PixelLoops loops = cpu::channel_loops(site.knobs, 3, 3, site.target);
    loops.cut_strips(problem, loops.most_rows);
    ChannelCorrelation s = channel_correlation(site.inputs[0], site.inputs[1], problem, loops.form);
    s.result = site.narrowed(s.result);
    cpu::schedule_channel_correlation(s, loops);
    return s.result;
}

// `place` has the position and the size along each axis of `computed` between x and n.
Func rearranged(Site &site, const Func &computed, const std::vector<std::array<Expr, 2>> &place) {
    std::vector<Expr> position{x};
    std::vector<Expr> sizes;
    for (const auto &[along, size] : place) {
        position.push_back(clamp_within(along, sizes.emplace_back(max(size, 1))));
    }
    position.emplace_back(n);
    const Func result = site.narrowed(define("rearranged", computed(position)));
    cpu::schedule_rearranged(result, computed, sizes, site.is_planar, site.target);
    return result;
}

Func general_forward(Site &site) {
    const CorrelationProblem problem = forward_problem(site);
    const CorrelationParts parts = parts_of(site);
    const auto &[column_offsets, row_offsets, across, down, classes, is_mirrored] = parts;
    if (site.is_on_device()) {
        const auto [form, tile] =
            tuned(gpu::correlation_knobs(site.type, literal(ceil_div(column_offsets, across)),
                                         literal(problem.column_step)),
                  site.knobs);
        const Correlation s = correlation(site.inputs[0], site.inputs[1], problem, form);
        Scattered stores = scatter(s, problem.scale, parts, site.result, tile);
        stores.result = site.narrowed(stores.result);
        gpu::schedule_correlation(s, stores, tile, !site.is_planar);
        return stores.result;
    }
    const CorrelationKnobs knobs = tuned(forward_knobs(site), site.knobs);
    const bool is_dense = site.is_planar && literal(problem.columns.stride) == 1;
    const Correlation s = correlation(site.inputs[0], site.inputs[1], problem,
                                      cpu::form_of(knobs, is_dense ? Dense::x : Dense::none));
    cpu::schedule_correlation(s, knobs, site.target);
    const Expr right = listed_at(c % column_offsets, column_offsets, is_mirrored);
    const Expr below = c / column_offsets % row_offsets;
    const Expr &height = site.result.height;
    return rearranged(site, s.volume,
                      {{y / classes, ceil_div(height, classes)},
                       {right / across, ceil_div(column_offsets, across)},
                       {below / down, ceil_div(row_offsets, down)},
                       {(y % classes * down + below % down) * across + right % across,
                        min(classes, height) * down * across},
                       {c / (column_offsets * row_offsets), site.integer("groups")}});
}

// dy, indexed (x, y, dx, dy, group, n).
Func upstream_of(Site &site) {
    const Expr columns = site.integer("column_offsets");
    const Expr channel = (group * site.integer("row_offsets") + dy) * columns +
                         listed_at(dx, columns, site.flag("is_mirrored"));
    Func upstream("upstream");
    upstream(x, y, dx, dy, group, n) = site.upstream().at(
        x, y, unsafe_promise_clamped(channel, 0, site.upstream().channels - 1), n);
    return upstream;
}

CorrelationGradProblem backward_problem(Site &site) {
    return {axis_of(site, x),
            axis_of(site, y),
            site.integer("volume_width"),
            site.integer("volume_height"),
            group_channels(site),
            scale_of(site),
            Expr(site.port) == 1};
}

// The gradient, of `other`'s size.
Func pixel_gradient(Site &site, const Image &other, CorrelationGradProblem problem) {
    problem.covers_all = literal(site.integer("is_in_place")) == 1;
    const Expr groups = site.integer("groups");
    const bool are_few = literal(problem.columns.offsets).value_or(INT32_MAX) <= kFewOffsets &&
                         literal(problem.rows.offsets).value_or(INT32_MAX) <= kFewOffsets;
    const cpu::Offsets offsets = are_few ? cpu::Offsets::few : cpu::Offsets::many;
    cpu::PixelLoops loops = cpu::pixel_loops(
        site.knobs, cpu::usual_pixel_knobs(cpu::gradient_knobs(site.target), site.target), Dense::x,
        site.target);
    cpu::cut_gradient(loops, problem, other, groups, offsets, !site.gives_halves());
    PixelCorrelation s = pixel_correlation_grad(other, site.upstream(), problem, groups,
                                                site.flag("is_mirrored"), loops.form, !are_few);
    s.result = site.narrowed(s.result);
    site.streaming = {.rows = site.knobs.prefetch_rows};
    cpu::schedule_pixel_correlation_grad(s, loops, offsets, problem, other, site.target);
    return s.result;
}

Func channels_backward(Site &site) {
    const CorrelationGradProblem problem = backward_problem(site);
    const Image &other = site.inputs[1 - site.port];
    const Expr groups = site.integer("groups");
    const bool is_wide = cpu::lanes_of(Halide::Float(32), site.target) == 16;
    cpu::PixelLoops loops =
        cpu::channel_loops(site.knobs, is_wide ? 6 : 3, is_wide ? 2 : 4, site.target);
    loops.cut_strips(other, problem.rows.offset_step, groups, loops.most_rows);
    TileSums s = channel_correlation_grad(other, site.upstream(), problem, groups,
                                          site.flag("is_mirrored"), loops.form);
    s.result = site.narrowed(s.result);
    cpu::schedule_channel_correlation_grad(s, loops);
    return s.result;
}

Func pixels_backward(Site &site) {
    return pixel_gradient(site, site.inputs[1 - site.port], backward_problem(site));
}

Func lattice_backward(Site &site) {
    const Lattice lattice = lattice_of(site.inputs[1 - site.port], backward_problem(site));
    const Func coarse = pixel_gradient(site, lattice.samples, lattice.problem);
    const Func result = lattice.spread_out(coarse);
    cpu::schedule_lattice(lattice, coarse, result, site.target);
    return result;
}

template <bool is_spread>
Func general_backward(Site &site) {
    CorrelationGradProblem problem = backward_problem(site);
    problem.is_spread = is_spread;
    const Image &other = site.inputs[1 - site.port];
    if (site.is_on_device()) {
        const auto [form, tile] = tuned(gpu::gradient_knobs(site.type), site.knobs);
        const CorrelationGrad s = correlation_grad(other, upstream_of(site), problem, form);
        Scattered stores = scatter(s, problem, site.result, tile);
        stores.result = site.narrowed(stores.result);
        gpu::schedule_correlation_grad(s, stores, tile, !site.is_planar);
        return stores.result;
    }
    const CorrelationKnobs knobs = tuned(cpu::gradient_knobs(site.target), site.knobs);
    const CorrelationGrad s =
        correlation_grad(other, upstream_of(site), problem, cpu::form_of(knobs, Dense::none));
    cpu::schedule_correlation_grad(s, knobs, site.target);
    const Expr &channels = problem.group_channels;
    const Expr &step = problem.rows.offset_step;
    const Expr &height = site.result.height;
    return rearranged(site, s.result,
                      {{y / step, ceil_div(height, step)},
                       {c % channels, channels},
                       {y % step, min(step, height)},
                       {c / channels, site.integer("groups")}});
}

// A gradient has a variant for each of its two results.
Variants for_each_output(const Variants &variants) {
    Variants all = variants;
    for (Variant variant : variants) {
        variant.output = 1;
        all.push_back(variant);
    }
    return all;
}

// Tensors that lie otherwise are transposed for it.
Variant dense_planes(size_t inputs, TargetSet targets) {
    return {.vector_axis = VectorAxis::planes,
            .tensors = std::vector(inputs + 1, TensorLayout{f32, Storage::planar}),
            .targets = targets,
            .is_worth_copies = true};
}

Variant dense_pixels(size_t inputs, TargetSet targets) {
    return {.vector_axis = VectorAxis::channels,
            .tensors = std::vector(inputs + 1, TensorLayout{f32, Storage::interleaved}),
            .targets = targets};
}

// A short sum across channels would spend as long on its addresses, were they not known in part.
Variants interleaved_maps() {
    const Variant any = dense_pixels(2, TargetSet::general);
    return {any.with({{"groups", 1},
                      {"is_mirrored", 0},
                      {"column_origin", 0},
                      {"row_origin", 0},
                      {"column_first_offset", -kFewOffsets / 2},
                      {"column_offsets", kFewOffsets},
                      {"row_offsets", kFewOffsets},
                      {"column_step", 1},
                      {"row_step", 1}},
                     TargetSet::common),
            any};
}

Variants any_tensors(size_t inputs, const std::vector<ElementType> &types) {
    Variants variants;
    for (const ElementType type : types) {
        variants.push_back(any_strides(std::vector(inputs + 1, type)));
    }
    return variants;
}

// A device has these for single pixels of f32, at FlowNet's and PWC-Net's steps between offsets.
Variants usual_steps(size_t inputs) {
    Variants variants;
    for (const int step : {1, 2}) {
        variants.push_back(any_tensors(inputs, {f32})[0].with({{"groups", 1},
                                                               {"column_phases", 1},
                                                               {"row_phases", 1},
                                                               {"column_step", step},
                                                               {"row_step", step},
                                                               {"column_offset_step", step},
                                                               {"row_offset_step", step},
                                                               {"column_stride", 1},
                                                               {"row_stride", 1},
                                                               {"column_taps", 1},
                                                               {"row_taps", 1}}));
    }
    return in_either_layout(variants);
}

// Halves that lie otherwise are better widened first, as f32 has the faster transposition.
Variants dense_halves(const Variants &variants, decltype(each_half) of_both) {
    Variants all;
    for (Variant variant : variants) {
        variant.is_worth_copies = false;
        all = all + of_both(variant, {});
    }
    return all;
}

// The steps of a subgraph take only f32.
Implementations forward(bool is_step = false) {
    const std::vector types = is_step ? std::vector{f32} : std::vector{f32, f64};
    const Variant strided = dense_planes(2, TargetSet::general);
    const Variant dense = strided.with(
        {{"column_stride", 1}, {"column_phases", 1}, {"row_phases", 1}}, TargetSet::common);
    const Variant halved = strided.with({{"column_stride", 2}});
    const Variants usual{dense.with({{"register_tile", 9}}, TargetSet::avx512),
                         dense.with({{"register_tile", 7}}, TargetSet::avx512), dense};
    const Variants special{
        dense.with({{"row_offsets", 1}}),
        dense.with(
            {{"has_few_channels", 1}, {"row_step", 1}, {"column_step", 1}, {"register_tile", 9}})};
    const Variants others{halved.with({{"register_tile", 9}}, TargetSet::avx512), halved, strided};
    return {{.name = "channels",
             .condition = {{"suits_channels", 1},
                           {"column_phases", 1},
                           {"row_phases", 1},
                           {"column_stride", 1},
                           {"row_stride", 1}},
             .loops = Loops::own,
             .forward = channels_forward,
             .on_cpu = is_step ? Variants() : interleaved_maps()},
            {.name = "pixels",
             .condition = {{"suits_pixels", 1}},
             .loops = Loops::own,
             .forward = pixels_forward,
             .on_cpu = special + usual + others +
                       (is_step ? Variants() : dense_halves(usual, either_half))},
            correlation_in_quads(),
            {.name = "general",
             .loops = Loops::own,
             .forward = general_forward,
             .on_cpu = any_tensors(2, types),
             .on_device = usual_steps(2) + any_tensors(2, types) +
                          (is_step ? Variants() : either_half(any_tensors(2, {f32})[0]))}};
}

Implementation gradient_of_pixels() {
    return {.name = "pixels",
            .condition = {{"suits_pixels", 1}},
            .loops = Loops::own,
            .forward = pixels_backward,
            .on_cpu = for_each_output({dense_planes(3, TargetSet::common)})};
}

Implementations backward() {
    const Variant dense = dense_planes(3, TargetSet::fast);
    const Variant few = dense.with({{"is_in_place", 1},
                                    {"column_offsets", kFewOffsets},
                                    {"row_offsets", kFewOffsets},
                                    {"column_offset_step", 1},
                                    {"row_offset_step", 1}});
    Implementation pixels = gradient_of_pixels();
    pixels.on_cpu =
        for_each_output({few}) + pixels.on_cpu + for_each_output(dense_halves({dense}, each_half));
    return {{.name = "channels",
             .condition = {{"suits_channels", 1}},
             .loops = Loops::own,
             .forward = channels_backward,
             .on_cpu = for_each_output({dense_pixels(3, TargetSet::common)})},
            pixels,
            {.name = "lattice",
             .condition = {{"suits_lattice", 1}},
             .loops = Loops::own,
             .forward = lattice_backward,
             .on_cpu = for_each_output({dense_planes(3, TargetSet::fast)})},
            correlation_grad_in_quads(),
            {.name = "general",
             .loops = Loops::own,
             .forward = general_backward<false>,
             .on_cpu = for_each_output(any_tensors(3, {f32, f64})),
             .on_device = for_each_output(usual_steps(3) + any_tensors(3, {f32, f64})) +
                          for_each_output(either_half(any_tensors(3, {f32})[0]))}};
}

Implementations spread_backward() {
    const Variants general = for_each_output(any_tensors(3, {f32}));
    return {gradient_of_pixels(),
            {.name = "general",
             .loops = Loops::own,
             .forward = general_backward<true>,
             .on_cpu = general,
             .on_device = general}};
}

Implementations with_patches(Implementations list, std::vector<const Operator *> parts) {
    list.insert(list.begin(), {.name = "patches", .parts = std::move(parts)});
    return list;
}

} // namespace

Implementations implement::correlation() {
    return with_patches(forward(), {&describe::correlation_pixels(), &describe::avg_pool()});
}

Implementations implement::correlation_grad() {
    return with_patches(backward(),
                        {&describe::correlation_spread(), &describe::correlation_spread_grad()});
}

Implementations implement::spatial_correlation() {
    return with_patches(forward(),
                        {&describe::spatial_correlation_pixels(), &describe::avg_pool()});
}

Implementations implement::spatial_correlation_grad() {
    return with_patches(backward(), {&describe::spatial_correlation_spread(),
                                     &describe::spatial_correlation_spread_grad()});
}

Implementations implement::stereo_volume() {
    return forward();
}

Implementations implement::stereo_volume_grad() {
    return backward();
}

Implementations implement::correlation_pixels() {
    return forward(true);
}

Implementations implement::spatial_correlation_pixels() {
    return forward(true);
}

Implementations implement::correlation_spread_grad() {
    return spread_backward();
}

Implementations implement::spatial_correlation_spread_grad() {
    return spread_backward();
}

} // namespace sylvite::aot
