#include "schedules/cpu/pool.h"
#include "generators/implementations/implementation.h"
#include "runtime/catalogue/description/image_type.h"
#include "schedules/cpu/pool_grad.h"

namespace sylvite::aot {
namespace {

using enum ElementType;

// With a stride of 1, the windows of flat rows are those of a plane, dilated by the size of a
// pixel, which is the `unit` along x.
Window window_of(Site &site, const Var &axis, const Expr &unit) {
    const auto field = [&](size_t i) {
        return site.integer(kWindowFields.at(i)[axis.same_as(x) ? 0 : 1]);
    };
    return {field(0) * unit, field(1),        field(2),       field(3) * unit,
            field(4) * unit, field(5) * unit, field(6) * unit};
}

template <Pooling pooling>
PoolGrad unpooled(Site &site, Dense dense) {
    const Window columns = window_of(site, x, site.pixel);
    const Window rows = window_of(site, y, 1);
    return pooling == Pooling::max
               ? algorithm::max_pool_grad(site.inputs[0], site.upstream(), columns, rows, dense)
               : algorithm::avg_pool_grad(site.upstream(), columns, rows,
                                          site.flag("count_include_pad"), dense);
}

template <Pooling pooling>
Func fused(Site &site) {
    const Window columns = window_of(site, x, site.pixel);
    const Window rows = window_of(site, y, 1);
    return pooling == Pooling::max
               ? algorithm::max_pool(site.inputs[0], columns, rows, Dense::overreadable).result
               : algorithm::avg_pool(site.inputs[0], columns, rows, site.flag("count_include_pad"),
                                     Dense::overreadable)
                     .result;
}

template <Pooling pooling>
Func fused_gradient(Site &site) {
    return unpooled<pooling>(site, Dense::overreadable).result;
}

cpu::TileSize tile_for(Site &site, Dense written) {
    if (written == Dense::c) {
        return {site.integer("interleaved_tile_width"), site.integer("interleaved_tile_height")};
    }
    return {site.integer("planar_tile_width"), site.integer("planar_tile_height")};
}

// An average has no dilation, which its kernels need not be told.
template <Pooling pooling>
Window pixel_window(Site &site, const Var &axis) {
    Window window = window_of(site, axis, 1);
    window.dilation = pooling == Pooling::max ? window.dilation : 1;
    return window;
}

template <Pooling pooling>
Expr count_padding(Site &site) {
    return pooling == Pooling::max ? Expr() : site.flag("count_include_pad");
}

// With a stride of 1, only the last row of a window has not been read before.
cpu::Streaming pool_streaming(const Window &rows, int bytes) {
    const std::optional<int64_t> taps = literal(rows.taps);
    return taps && literal(rows.stride) == 1 && bytes > 0
               ? cpu::Streaming{bytes, bytes, static_cast<int>(*taps) - 1, true}
               : cpu::Streaming{bytes, bytes};
}

// Stages whose last block of channels overlaps the one before it stay within the tensor, but Halide
// cannot prove that once the channels are cut into tiles.
Image within_channels(const Image &image) {
    return image.with(define("within_channels",
                             image.at(x, y, unsafe_promise_clamped(c, 0, image.channels - 1), n)));
}

// With `by_pixels`, each tile holds whole rows.
template <Pooling pooling, bool by_pixels>
Func pooled_rows(Site &site) {
    fill_in(site.knobs,
            {.vectors = cpu::has_masked_loads(site.buffers[0].type(), site.target) ? 4 : 1,
             .prefetch = 2048,
             .unrolled_rows = 2,
             .band_rows = 4});
    const Window rows = pixel_window<pooling>(site, y);
    RowPool s = pool_rows(site.inputs[0], site.pixel, pixel_window<pooling>(site, x), rows,
                          {pooling, site.may_convert_f16()}, count_padding<pooling>(site),
                          by_pixels ? Picking::pixels : Picking::elements);
    s.result = site.narrowed(s.result);
    cpu::TileSize tile = tile_for(site, Dense::x);
    if (site.vector_axis == VectorAxis::flat) {
        tile = {select(site.pixel > 1, site.integer("flat_tile_width"), tile.width),
                select(site.pixel > 1, site.integer("flat_tile_height"), tile.height)};
    }
    tile.width = by_pixels ? site.result.width : tile.width;
    site.streaming = pool_streaming(rows, site.knobs.prefetch);
    cpu::schedule_pool_rows(s, tile, site.knobs, site.buffers[0].type(), site.target);
    return s.result;
}

template <Pooling pooling>
Func pooled_stacks(Site &site) {
    const Window columns = pixel_window<pooling>(site, x);
    const Window rows = pixel_window<pooling>(site, y);
    const Image &input = site.inputs[0];
    // Loops over taps take several planes at once, and so run past the last one.
    const bool has_loops = unrolled_taps(columns) == 0 || unrolled_taps(rows) == 0;
    // The next stack is prefetched, unless a loop would do so again for every tap.
    fill_in(site.knobs, {.vectors = has_loops ? 4 : 0, .prefetch = has_loops ? 0 : 32768});
    const Image image =
        has_loops ? input.with(define("planes", input.at(x, y, min(c, input.channels - 1), n)))
                  : within_channels(input);
    RowPool s = pool_rows(image, 1, columns, rows, {pooling, site.may_convert_f16()},
                          count_padding<pooling>(site), Picking::short_strides);
    s.result = site.narrowed(s.result);
    site.streaming = {site.knobs.prefetch, site.knobs.prefetch / 4};
    cpu::schedule_pool_planes(s, site.integer("tile_planes"), site.knobs.vectors, site.target);
    return s.result;
}

// The hardware follows these few long streams, and prefetches would only add instructions.
template <Pooling pooling>
Func pooled_channels(Site &site) {
    const Window columns = pixel_window<pooling>(site, x);
    const Window rows = pixel_window<pooling>(site, y);
    fill_in(site.knobs, {.prefetch = 0});
    const bool is_direct = is_small(columns, rows);
    const Image image = is_direct ? site.inputs[0] : within_channels(site.inputs[0]);
    PoolPasses s = pool_channels(image, columns, rows, {pooling, site.may_convert_f16()},
                                 count_padding<pooling>(site));
    s.result = site.narrowed(s.result);
    site.streaming = pool_streaming(rows, site.knobs.prefetch);
    const cpu::TileSize tile = tile_for(site, Dense::c);
    if (is_direct) {
        fill_in(site.knobs, {.unrolled_rows = literal(rows.stride) == 1 ? 2 : 1});
        // Only an average does more at a border than to clamp its addresses.
        cpu::schedule_small_windows(s, {site.integer("direct_tile_width"), tile.height},
                                    site.knobs.unrolled_rows, pooling == Pooling::average,
                                    site.target);
    } else {
        cpu::schedule_large_windows(s, tile, image.channels, site.target);
    }
    return s.result;
}

template <Pooling pooling>
Func in_whole_planes(Site &site) {
    const Image &planes = site.inputs[0];
    const auto radius = static_cast<int>(literal(site.integer("row_taps")).value_or(1) / 2);
    const PlanePool s = pooling == Pooling::max ? plane_max_pool(planes, site.pixel, radius)
                                                : plane_avg_pool(planes, site.pixel, radius,
                                                                 site.flag("count_include_pad"));
    fill_in(site.knobs, {.prefetch = 2048});
    site.streaming = {site.knobs.prefetch, site.knobs.prefetch, 0, true};
    cpu::schedule_plane_pool(s, planes, site.target);
    return s.result;
}

Func gradient_in_whole_planes(Site &site) {
    const auto radius = static_cast<int>(literal(site.integer("row_taps")).value_or(1) / 2);
    const PlanePool s =
        plane_avg_pool_grad(site.upstream(), site.pixel, radius, site.flag("count_include_pad"));
    fill_in(site.knobs, {.prefetch = 2048});
    site.streaming = {site.knobs.prefetch, site.knobs.prefetch, 0, true};
    cpu::schedule_plane_pool(s, site.upstream(), site.target);
    return s.result;
}

Func gradient_of_winners(Site &site) {
    const Dense dense = site.is_planar ? Dense::x : Dense::c;
    const Window columns = window_of(site, x, 1);
    const Window rows = window_of(site, y, 1);
    const bool is_usual =
        is_small(columns, rows) && literal(rows.stride) <= 2 && literal(columns.stride) <= 2;
    const int stride = is_usual && literal(rows.stride) == 1 ? 1 : 2;
    fill_in(site.knobs, site.is_planar
                            ? GroupKnobs{.tile_width = 256, .tile_height = 32, .prefetch = 2048}
                            : GroupKnobs{.tile_width = 64 * stride,
                                         .tile_height = is_usual ? 8 * stride : 32,
                                         .prefetch = 0});
    const Image image = site.is_planar ? site.inputs[0] : within_channels(site.inputs[0]);
    const Image dy = site.is_planar ? site.upstream() : within_channels(site.upstream());
    PoolWinners s = is_usual
                        ? pool_winners(image, dy, columns, rows, dense, site.may_convert_f16())
                        : pool_winners_in_loops(image, dy, columns, rows, site.may_convert_f16());
    s.result = site.narrowed(s.result);
    site.streaming = pool_streaming(rows, site.knobs.prefetch);
    if (site.is_planar) {
        cpu::schedule_row_winners(s, site.knobs, stride, site.buffers[0].type(), site.target);
    } else {
        cpu::schedule_channel_winners(s, {site.knobs.tile_width, site.knobs.tile_height},
                                      site.target);
    }
    return s.result;
}

template <Pooling pooling>
Func gradient_in_tiles(Site &site) {
    const Dense dense = site.is_planar ? Dense::x : Dense::c;
    PoolGrad s = unpooled<pooling>(site, dense);
    s.result = site.narrowed(s.result);
    fill_in(site.knobs, {.prefetch = 2048});
    site.streaming = {site.knobs.prefetch, site.knobs.prefetch};
    cpu::schedule_pool_grad(s, tile_for(site, dense), dense, site.target);
    return s.result;
}

// The tiles of `rows` need masked loads, which AVX2 has only for wide elements. The
// generic schedule is also the faster for a few interleaved channels, which it keeps side by side.
double cost_of_tiles(const CostedCall &call) {
    const ImageType image = image_type(call.input, "x", layout_of(call.arguments));
    const bool is_planar = image.layout == Layout::nchw || image.c.is(1);
    return call.general * (image.type == f32 && (is_planar || (image.c > 4).is_certain()) ? 1 : 2);
}

// With a stride, the generic schedule keeps that lead only up to a window of 2 x 2.
double cost_of_pixels(const CostedCall &call) {
    const std::span<const int64_t> kernel = call.arguments.list("kernel");
    return call.input.type == f32 && kernel[0] * kernel[1] > 4 ? call.general : cost_of_tiles(call);
}

// The generic schedule is the faster for interleaved pixels, and for a mean with a stride.
template <Pooling pooling>
double cost_of_gradient_tiles(const CostedCall &call) {
    const Arguments &arguments = call.arguments;
    const int64_t stride = arguments.list(arguments.has("stride") ? "stride" : "kernel")[1];
    return call.general *
           (layout_of(arguments) == Layout::nchw && (pooling == Pooling::max || stride == 1) ? 1
                                                                                             : 2);
}

// A square window that has variants of its own for f32.
struct Square {
    int taps, stride;

    [[nodiscard]] Requirements values() const {
        return {{"column_taps", taps},  {"row_taps", taps},     {"column_stride", stride},
                {"row_stride", stride}, {"column_dilation", 1}, {"row_dilation", 1}};
    }
};

constexpr std::array kUsualSquares{Square{3, 1}, Square{3, 2}, Square{2, 2}};
// Only a CPU has this one, and only forward.
constexpr Square kWideSquare{5, 1};

// AVX2 has no masked load of halves, so the ends of a row are slow.
Requirements long_rows() {
    return {{"has_long_rows", 1}};
}

TargetSet targets_for(ElementType type) {
    return type == f32 ? TargetSet::common : TargetSet::general;
}

// Forward, the usual windows store no stage on a device, and so suit either layout.
Variants device_variants(const std::vector<ElementType> &types, size_t inputs) {
    const auto general = [&](ElementType type) {
        return any_strides(std::vector(inputs + 1, type));
    };
    Variants variants;
    for (const Square &square : kUsualSquares) {
        for (const Storage storage : {Storage::interleaved, Storage::planar}) {
            // With a stride, a gradient's lanes would each find their windows by a division of
            // their own, and windows that overlap are more than registers hold.
            if (inputs > 1 && square.stride > 1 &&
                (storage == Storage::planar || square.taps > square.stride)) {
                continue;
            }
            Variant aligned = aligned_runs(f32, storage).with(square.values());
            aligned.tensors.resize(inputs + 1, aligned.tensors[0]);
            variants.push_back(aligned);
            for (const ElementType half : {f16, bf16}) {
                if (inputs == 1 && square.stride == 2) {
                    variants.push_back(aligned.of_halves(half).aligned(8));
                }
            }
        }
    }
    for (const Square &square : kUsualSquares) {
        const Variant special = general(f32).with(square.values());
        if (inputs > 1) {
            variants.push_back(special.interleaved());
        }
        variants.push_back(special);
    }
    variants.push_back(general(f32).interleaved());
    std::ranges::transform(types, std::back_inserter(variants), general);
    return variants;
}

template <Pooling pooling>
Implementations pooling_of(const std::vector<ElementType> &types) {
    const auto variant = [](VectorAxis axis, ElementType type, Storage read, Storage written) {
        return Variant{.vector_axis = axis,
                       .tensors = {{type, read}, {type, written}},
                       .targets = targets_for(type)};
    };
    const auto rows_of = [&](ElementType type) {
        Variant rows = variant(VectorAxis::flat, type, Storage::planar, Storage::planar);
        rows.packs_if = {{"is_shallow", 1}};
        return rows;
    };
    const auto channels_of = [&](ElementType type) {
        return variant(VectorAxis::channels, type, Storage::interleaved, Storage::interleaved);
    };
    const Variant plane = variant(VectorAxis::whole_planes, f32, Storage::planar, Storage::planar);
    const Variant planar = variant(VectorAxis::planes, f32, Storage::planar, Storage::planar);
    Variants planes;
    Variants rows;
    Variants pixels;
    Variants stacks;
    Variants channels;
    for (const Square &square :
         {kUsualSquares[0], kUsualSquares[1], kUsualSquares[2], kWideSquare}) {
        channels.push_back(channels_of(f32).with(square.values()));
        if (square.stride == 1) {
            planes.push_back(plane.with(square.values()));
            rows.push_back(rows_of(f32).with(square.values()));
            rows.back().packs_if = {{"has_few_channels", 1}};
        } else {
            rows.push_back(planar.with(square.values()));
            stacks.push_back(rows.back());
            pixels.push_back(rows_of(f32).with(square.values()));
        }
    }
    std::ranges::transform(types, std::back_inserter(rows), rows_of);
    std::ranges::transform(types, std::back_inserter(channels), channels_of);
    stacks.push_back(planar.with({}));
    for (const ElementType type : types) {
        if (type == f32 || type == u8) {
            pixels.push_back(rows_of(type).with({}));
        }
    }
    // With a stride of 1, each half would be converted so often that a copy in f32 is the faster.
    for (const size_t square : {1, 2}) {
        rows = rows + each_half(rows[square].with(long_rows()));
        channels = channels + each_half(channels[square]);
    }
    if (pooling == Pooling::max) {
        // So it is for nine taps of f16 here, whose maximum must test the bits for NaN.
        std::erase(channels, channels[1].of_halves(f16));
    }
    return {{.name = "small_planes",
             .condition = {{"has_small_planes", 1}},
             .loops = Loops::own,
             .forward = in_whole_planes<pooling>,
             .on_cpu = planes},
            {.name = "stacked_planes",
             .condition = {{"stacks_planes", 1}},
             .loops = Loops::own,
             .forward = pooled_stacks<pooling>,
             .cost = cost_of_tiles,
             .on_cpu = stacks},
            {.name = "pixels",
             .condition = {{"skips_pixels", 1}},
             .loops = Loops::own,
             .forward = pooled_rows<pooling, true>,
             .cost = cost_of_pixels,
             .on_cpu = pixels},
            {.name = "rows",
             .loops = Loops::own,
             .forward = pooled_rows<pooling, false>,
             .cost = cost_of_tiles,
             .on_cpu = rows},
            {.name = "channels",
             .condition = {{"is_shallow", 0}},
             .loops = Loops::own,
             .forward = pooled_channels<pooling>,
             .cost = cost_of_tiles,
             .on_cpu = channels},
            {.name = "stencil",
             .forward = fused<pooling>,
             // The gradient of a maximum is a call of max_pool_grad, but that of a mean need not
             // keep x.
             .adjoint = pooling == Pooling::average ? fused_gradient<pooling> : nullptr,
             .on_device = device_variants(types, 1) + either_half(any_strides({f32, f32}))}};
}

// An average's gradient reads only the shape of x.
template <Pooling pooling>
Variant gradient_variant(Storage storage, ElementType type) {
    return {.vector_axis = storage == Storage::planar ? VectorAxis::planes : VectorAxis::channels,
            .tensors = {{type, pooling == Pooling::max ? storage : Storage::any},
                        {type, storage},
                        {type, storage}},
            .targets = targets_for(type)};
}

template <Pooling pooling>
Variants usual_gradients(Storage storage, bool takes_halves) {
    Variants variants;
    for (const Square &square : kUsualSquares) {
        variants.push_back(gradient_variant<pooling>(storage, f32).with(square.values()));
    }
    for (size_t square = 0; takes_halves && square < kUsualSquares.size(); ++square) {
        const Variant wide =
            variants[square].with(storage == Storage::planar ? long_rows() : Requirements());
        variants = variants + (pooling == Pooling::max ? each_half(wide) : either_half(wide));
    }
    return variants;
}

template <Pooling pooling>
Variants general_gradients(Storage storage, const std::vector<ElementType> &types) {
    Variants variants;
    for (const ElementType type : types) {
        variants.push_back(gradient_variant<pooling>(storage, type));
    }
    return variants;
}

template <Pooling pooling>
Implementation stencil_gradient(const std::vector<ElementType> &types, bool takes_halves) {
    return {.name = "stencil",
            .forward = fused_gradient<pooling>,
            .on_device = device_variants(types, 2) +
                         (takes_halves ? either_half(any_strides({f32, f32, f32})) : Variants())};
}

Implementations mean_gradient(const std::vector<ElementType> &types, bool takes_halves, Cost cost) {
    const auto stored = [&](Storage storage) {
        return usual_gradients<Pooling::average>(storage, takes_halves) +
               general_gradients<Pooling::average>(storage, types);
    };
    return {{.name = "channels",
             .condition = {{"is_large", 0}},
             .loops = Loops::own,
             .forward = gradient_in_tiles<Pooling::average>,
             .cost = cost,
             .on_cpu = stored(Storage::interleaved)},
            {.name = "rows",
             .loops = Loops::own,
             .forward = gradient_in_tiles<Pooling::average>,
             .cost = cost,
             .on_cpu = stored(Storage::planar)},
            stencil_gradient<Pooling::average>(types, takes_halves)};
}

// Correlation spreads dy over its patches with the gradient of a mean, and only in f32.
Implementations spreading() {
    return mean_gradient({f32}, false, nullptr);
}

} // namespace

Implementations implement::max_pool() {
    return pooling_of<Pooling::max>({u8, i8, u16, f32, f64});
}

Implementations implement::max_pool_grad() {
    constexpr Pooling kMax = Pooling::max;
    // Pixels of a few channels are worth copying into planes for so much work.
    return {{.name = "channel_winners",
             .condition = {{"is_shallow", 0}, {"is_large", 0}},
             .loops = Loops::own,
             .forward = gradient_of_winners,
             .on_cpu = usual_gradients<kMax>(Storage::interleaved, true) +
                       general_gradients<kMax>(Storage::interleaved, {f32, f64})},
            {.name = "row_winners",
             .loops = Loops::own,
             .forward = gradient_of_winners,
             .on_cpu = usual_gradients<kMax>(Storage::planar, true)},
            {.name = "rows",
             .loops = Loops::own,
             .forward = gradient_in_tiles<kMax>,
             .cost = cost_of_gradient_tiles<kMax>,
             .on_cpu = general_gradients<kMax>(Storage::planar, {f32, f64})},
            stencil_gradient<kMax>({f32, f64}, true)};
}

Implementations implement::avg_pool() {
    return pooling_of<Pooling::average>({f32, f64});
}

Implementations implement::avg_pool_grad() {
    Variant planes = gradient_variant<Pooling::average>(Storage::planar, f32);
    planes.vector_axis = VectorAxis::whole_planes;
    Implementations all = mean_gradient({f32, f64}, true, cost_of_gradient_tiles<Pooling::average>);
    all.insert(all.begin(), {.name = "small_planes",
                             .condition = {{"has_small_planes", 1}},
                             .loops = Loops::own,
                             .forward = gradient_in_whole_planes,
                             .on_cpu = {planes.with(kUsualSquares[0].values())}});
    return all;
}

Implementations implement::correlation_spread() {
    return spreading();
}

Implementations implement::spatial_correlation_spread() {
    return spreading();
}

} // namespace sylvite::aot
