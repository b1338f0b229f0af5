#include "schedules/cpu/pool.h"
#include "generators/implementations/implementation.h"
#include "runtime/catalogue/description/image_type.h"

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

// Given a `pixel` size, the input is flat rows and the result has channels.
template <Pooling pooling>
Pool pooled(Site &site, Dense dense, const Expr &pixel = {}) {
    const Window columns = window_of(site, x, pixel.defined() ? 1 : site.pixel);
    const Window rows = window_of(site, y, 1);
    return pooling == Pooling::max
               ? algorithm::max_pool(site.inputs[0], columns, rows, dense, pixel,
                                     site.may_convert_f16())
               : algorithm::avg_pool(site.inputs[0], columns, rows, site.flag("count_include_pad"),
                                     dense, pixel);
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
    return pooled<pooling>(site, Dense::overreadable).result;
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

// The input is dense along `read`, and the result along `written`.
template <Pooling pooling, Dense read, Dense written>
Func in_tiles(Site &site) {
    Pool s = pooled<pooling>(site, read, read == written ? Expr() : site.pixel);
    s.result = site.narrowed(s.result);
    const bool is_flat = written == Dense::x && site.vector_axis == VectorAxis::flat;
    cpu::TileSize tile = tile_for(site, written);
    if (is_flat) {
        tile = {select(site.pixel > 1, site.integer("flat_tile_width"), tile.width),
                select(site.pixel > 1, site.integer("flat_tile_height"), tile.height)};
    }
    // With a stride of 1, only the last row of a window has not been read before.
    const std::optional<int64_t> taps = literal(s.rows.taps);
    site.streaming = taps && literal(s.rows.stride) == 1
                         ? cpu::Streaming{2048, 2048, static_cast<int>(*taps) - 1, true}
                         : cpu::kStreamBoth;
    cpu::schedule_pool(s, tile, read, written, site.target);
    return s.result;
}

template <Pooling pooling>
Func in_whole_planes(Site &site) {
    const Image &planes = site.inputs[0];
    const auto radius = static_cast<int>(literal(site.integer("row_taps")).value_or(1) / 2);
    const PlanePool s = pooling == Pooling::max ? plane_max_pool(planes, site.pixel, radius)
                                                : plane_avg_pool(planes, site.pixel, radius,
                                                                 site.flag("count_include_pad"));
    site.streaming = {2048, 2048, 0, true};
    cpu::schedule_plane_pool(s, planes, site.target);
    return s.result;
}

template <Pooling pooling>
Func gradient_in_tiles(Site &site) {
    const Dense dense = site.is_planar ? Dense::x : Dense::c;
    PoolGrad s = unpooled<pooling>(site, dense);
    s.result = site.narrowed(s.result);
    site.streaming = cpu::kStreamBoth;
    cpu::schedule_pool_grad(s, tile_for(site, dense), dense, site.target);
    return s.result;
}

// The tiles of `rows` and `channels` need masked loads, which AVX2 has only for wide elements. The
// generic schedule is also the faster for a few interleaved channels, which it keeps side by side.
double cost_of_tiles(const CostedCall &call) {
    const ImageType image = image_type(call.input, "x", layout_of(call.arguments));
    const bool is_planar = image.layout == Layout::nchw || image.c.is(1);
    return call.general * (image.type == f32 && (is_planar || (image.c > 4).is_certain()) ? 1 : 2);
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
        rows.packs_if = {{"is_shallow", 1}, {"column_stride", 1}};
        return rows;
    };
    const auto channels_of = [&](ElementType type) {
        return variant(VectorAxis::channels, type, Storage::interleaved, Storage::interleaved);
    };
    const Variant plane = variant(VectorAxis::whole_planes, f32, Storage::planar, Storage::planar);
    const Variant pixel = variant(VectorAxis::flat, f32, Storage::planar, Storage::interleaved);
    Variants planes;
    Variants rows;
    Variants pixels;
    Variants channels;
    for (const Square &square :
         {kUsualSquares[0], kUsualSquares[1], kUsualSquares[2], kWideSquare}) {
        channels.push_back(channels_of(f32).with(square.values()));
        if (square.stride == 1) {
            planes.push_back(plane.with(square.values()));
            rows.push_back(rows_of(f32).with(square.values()));
        } else {
            rows.push_back(variant(VectorAxis::planes, f32, Storage::planar, Storage::planar)
                               .with(square.values()));
            pixels.push_back(pixel.with(square.values()));
        }
    }
    std::ranges::transform(types, std::back_inserter(rows), rows_of);
    std::ranges::transform(types, std::back_inserter(channels), channels_of);
    pixels.push_back(pixel);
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
            {.name = "rows",
             .loops = Loops::own,
             .forward = in_tiles<pooling, Dense::x, Dense::x>,
             .cost = cost_of_tiles,
             .on_cpu = rows},
            {.name = "pixels",
             .condition = {{"is_shallow", 1}},
             .loops = Loops::own,
             .forward = in_tiles<pooling, Dense::x, Dense::c>,
             .cost = cost_of_tiles,
             .on_cpu = pixels},
            {.name = "channels",
             .loops = Loops::own,
             .forward = in_tiles<pooling, Dense::c, Dense::c>,
             .cost = cost_of_tiles,
             .on_cpu = channels},
            {.name = "stencil",
             .forward = fused<pooling>,
             // The gradient of a maximum is a call of max_pool_grad, but that of a mean need not
             // keep x.
             .adjoint = pooling == Pooling::average ? fused_gradient<pooling> : nullptr,
             .on_device = device_variants(types, 1) + either_half(any_strides({f32, f32}))}};
}

template <Pooling pooling>
Implementations gradient_of(const std::vector<ElementType> &types, bool takes_halves = true,
                            Cost cost = cost_of_gradient_tiles<pooling>) {
    const auto stored = [&](VectorAxis axis, Storage storage) {
        // An average's gradient reads only the shape of x.
        const auto general = [&](ElementType type) {
            return Variant{.vector_axis = axis,
                           .tensors = {{type, pooling == Pooling::max ? storage : Storage::any},
                                       {type, storage},
                                       {type, storage}},
                           .targets = targets_for(type)};
        };
        Variants variants;
        for (const Square &square : kUsualSquares) {
            variants.push_back(general(f32).with(square.values()));
        }
        std::ranges::transform(types, std::back_inserter(variants), general);
        for (size_t square = 0; takes_halves && square < kUsualSquares.size(); ++square) {
            const Variant wide =
                variants[square].with(storage == Storage::planar ? long_rows() : Requirements());
            variants = variants + (pooling == Pooling::max ? each_half(wide) : either_half(wide));
        }
        return variants;
    };
    return {{.name = "channels",
             .condition = {{"is_large", 0}},
             .loops = Loops::own,
             .forward = gradient_in_tiles<pooling>,
             .cost = cost,
             .on_cpu = stored(VectorAxis::channels, Storage::interleaved)},
            {.name = "rows",
             .loops = Loops::own,
             .forward = gradient_in_tiles<pooling>,
             .cost = cost,
             .on_cpu = stored(VectorAxis::planes, Storage::planar)},
            {.name = "stencil",
             .forward = fused_gradient<pooling>,
             .on_device = device_variants(types, 2) +
                          (takes_halves ? either_half(any_strides({f32, f32, f32})) : Variants())}};
}

// Correlation spreads dy over its patches with the gradient of a mean, and only in f32.
Implementations spreading() {
    return gradient_of<Pooling::average>({f32}, false, nullptr);
}

} // namespace

Implementations implement::max_pool() {
    return pooling_of<Pooling::max>({u8, i8, u16, f32, f64});
}

Implementations implement::max_pool_grad() {
    return gradient_of<Pooling::max>({f32, f64});
}

Implementations implement::avg_pool() {
    return pooling_of<Pooling::average>({f32, f64});
}

Implementations implement::avg_pool_grad() {
    return gradient_of<Pooling::average>({f32, f64});
}

Implementations implement::correlation_spread() {
    return spreading();
}

Implementations implement::spatial_correlation_spread() {
    return spreading();
}

} // namespace sylvite::aot
