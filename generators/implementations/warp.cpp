#include "schedules/cpu/warp.h"
#include "generators/implementations/implementation.h"
#include "runtime/catalogue/description/image_type.h"
#include "schedules/cpu/block_warp.h"
#include "schedules/gpu/warp.h"

namespace sylvite::aot {
namespace {

using enum ElementType;

Func in_pairs(Site &site, const std::array<Expr, 2> &position, const Expr &is_nearest,
              const Expr &outside) {
    const PairedWarp s =
        paired_warp(site.inputs[0], position, site.integer("border"), is_nearest, outside);
    cpu::schedule_paired_warp(s, static_cast<int>(literal(site.result.channels).value_or(1)),
                              site.target);
    return s.result;
}

template <bool is_affine>
Func inverse_of(Site &site) {
    return inverse_matrix(
        [&](int i) {
            return is_affine && i >= 6 ? Expr(i == 8 ? 1.0 : 0.0) : site.entry("matrix", i);
        },
        site.flag("inverse"), site.is_on_device());
}

// At 4K, f32 places a pixel to a thousandth, which only bytes cannot show.
std::array<Expr, 2> source_of(const Site &site, const Func &inverse, bool is_affine) {
    const Type real = Halide::Float(site.type.bits() == 8 ? 32 : 64);
    return projected(inverse, real, site.is_on_device() ? real : Halide::Float(64), is_affine);
}

template <bool is_affine>
Func pairs_by_matrix(Site &site) {
    const Func inverse = inverse_of<is_affine>(site);
    cpu::schedule_inverse_matrix(inverse);
    return in_pairs(site, source_of(site, inverse, is_affine), site.flag("method"),
                    site.sample("value"));
}

Surroundings along_matrix(Site &site, const Func &inverse, bool is_affine) {
    const auto along = [&](const Position &position, const Expr &size) {
        return neighbours(position.base, position.offset, size, site.integer("border"),
                          site.flag("method"), site.precision());
    };
    const auto whole = [](const std::array<Expr, 2> &source) {
        return std::array{Position{0, source[0]}, Position{0, source[1]}};
    };
    const auto [column, row] = site.precision() == Precision::pairs && site.type.bits() > 8
                                   ? projected_in_pairs(inverse, is_affine)
                                   : whole(source_of(site, inverse, is_affine));
    return {along(column, site.inputs[0].width), along(row, site.inputs[0].height)};
}

template <bool is_affine>
Func by_matrix(Site &site) {
    const Surroundings at = along_matrix(site, inverse_of<is_affine>(site), is_affine);
    return site.finish(interpolated(site.inputs[0], at, site.sample("value")));
}

// In a pipeline, one tensor may serve as several inputs. These only choose between loops.
cpu::DenseRows dense_rows(const Site &site) {
    const auto of = [&](size_t input) {
        return site.buffers.at(std::min(input, site.buffers.size() - 1)).dim(0).stride() == 1;
    };
    return {of(0), of(1), of(2)};
}

// Returns the gradient for the image that was read `at` these places. A CPU stages `motion`, which
// is the flow that they come from, and adds up groups of `channels`.
Func image_adjoint(Site &site, const Surroundings &at, const Func &motion = Func(),
                   int channels = 4) {
    const Image upstream = site.overreadable_input(site.inputs.size() - 1);
    if (site.is_on_device()) {
        const WarpScatter s = warp_scatter(site.result, at, upstream);
        gpu::schedule_warp_scatter(s);
        return site.tiled(overreadable(site.result.with(s.result), Dense::none).at);
    }
    const Expr border = site.integer("border");
    OrderedWarpScatter s = ordered_warp_scatter(site.result, at, upstream, border, channels);
    s.result = site.narrowed(s.result);
    cpu::schedule_warp_scatter(s, motion, border, dense_rows(site), site.target);
    return s.result;
}

template <bool is_affine>
Func matrix_adjoint(Site &site) {
    const Func inverse = inverse_of<is_affine>(site);
    if (!site.is_on_device()) {
        cpu::schedule_inverse_matrix(inverse);
    }
    Surroundings at = along_matrix(site, inverse, is_affine);
    // Positions may be f64, but the weights have the samples' type, as they had on the way forward.
    for (Neighbours *pair : {&at.across, &at.down}) {
        pair->fraction = cast(site.type, pair->fraction);
    }
    return image_adjoint(site, at);
}

// Motion that is not finite must be told by its bits if it may have been converted from f16.
Expr motion_in(const Site &site, const Image &field, const Expr &channel) {
    Expr motion = field.at(x, y, channel, n);
    if (!site.may_convert_f16()) {
        return motion;
    }
    const Expr rises = Halide::reinterpret<int32_t>(motion) == 0x7F800000;
    return choose(is_finite_number(motion), motion, select(rises, 1e30F, -1e30F));
}

Surroundings along_flow(Site &site, const Image &field) {
    const auto along = [&](const Var &axis, int channel, const Expr &size) {
        return neighbours(axis, motion_in(site, field, channel), size, site.integer("border"),
                          ir::const_false(), site.precision());
    };
    return {along(x, 0, site.inputs[0].width), along(y, 1, site.inputs[0].height)};
}

Func by_flow(Site &site) {
    return site.finish(
        interpolated(site.inputs[0], along_flow(site, site.inputs[1]), constant(site.type, 0)));
}

Func pairs_by_flow(Site &site) {
    const Func field = site.overreadable_input(1).at;
    return in_pairs(site, {x + field(x, y, 0, n), y + field(x, y, 1, n)}, ir::const_false(),
                    constant(site.type, 0));
}

Image block_motion(const Site &site) {
    const Image field = site.overreadable_input(1);
    return field.with(define("motion", motion_in(site, field, c)));
}

template <BlockReads reads>
Func blocks_by_flow(Site &site) {
    BlockWarp s = block_warp(site.inputs[0], block_motion(site), site.integer("border"), reads);
    s.result = site.narrowed(s.result);
    reads == BlockReads::channels
        ? cpu::schedule_warp_along_channels(s, dense_rows(site), site.is_planar, site.target)
        : cpu::schedule_warp_along_rows(s, dense_rows(site), site.target);
    return s.result;
}

template <BlockReads reads>
Func blocks_backward(Site &site) {
    BlockWarpGrad s = block_warp_grad(site.inputs[0], block_motion(site),
                                      site.overreadable_input(2), site.integer("border"), reads);
    s.result = site.narrowed(s.result);
    reads == BlockReads::channels
        ? cpu::schedule_warp_along_channels(s, dense_rows(site), site.target)
        : cpu::schedule_warp_along_rows(s, dense_rows(site), site.target);
    return s.result;
}

template <int channels>
Func backward(Site &site) {
    const Image flow = site.overreadable_input(1);
    const Surroundings at = along_flow(site, flow);
    if (site.port == 1) {
        return site.tiled(
            warp_flow_grad(site.overreadable_input(0), at, site.overreadable_input(2)));
    }
    return image_adjoint(site, at, flow.at, channels);
}

// A pipeline has one kernel for a gradient, so it reads blocks only if its sizes are sure to allow.
Func flow_adjoint(Site &site) {
    const std::optional has_8_channels = literal(site.integer("has_8_channels"));
    if (site.port == 0) {
        return has_8_channels == 0 ? backward<4>(site) : backward<8>(site);
    }
    const bool reads_blocks = !site.is_on_device() && site.inputs[0].type() == Halide::Float(32) &&
                              literal(site.integer("reads_pairs")) == 1;
    if (reads_blocks && site.is_planar) {
        return blocks_backward<BlockReads::planes>(site);
    }
    return reads_blocks && has_8_channels == 1 ? blocks_backward<BlockReads::channels>(site)
                                               : backward<4>(site);
}

// A position is worked out once for all channels, and vectors along them need no gathers.
template <BlockReads reads>
double cost_of_warped_blocks(const CostedCall &call) {
    const ImageType image = image_type(call.input, "x", layout_of(call.arguments));
    // The general implementation stores a few interleaved channels in vectors, and this does not.
    if (reads == BlockReads::planes && layout_of(call.arguments) == Layout::nhwc &&
        image.c.value() > 1) {
        return dearer_than_general(call);
    }
    return (reads == BlockReads::channels ? 0.5 : 2) + 4 / static_cast<double>(image.c.value());
}

// A pixel's channels are loaded together, where the general implementation gathers each of them.
double cost_of_pairs(const CostedCall &call) {
    const ImageType image = image_type(call.input, "x", layout_of(call.arguments));
    const auto channels = static_cast<double>(image.c.value());
    return (channels == 1 ? 5.5 : 9) / channels;
}

// Returns the entry that reads blocks so, for warp or else for the gradient of its flow.
template <BlockReads reads>
Implementation in_blocks(std::string_view name, bool is_gradient) {
    Variant variant = any_planes(std::vector(is_gradient ? 4U : 3U, f32)).with({}, TargetSet::avx2);
    variant.output = is_gradient ? 1 : 0;
    Implementation entry{.name = name,
                         .condition = {{"reads_pairs", 1}},
                         .loops = Loops::own,
                         .forward = is_gradient ? blocks_backward<reads> : blocks_by_flow<reads>,
                         .cost = cost_of_warped_blocks<reads>};
    if (reads == BlockReads::rgb_planes) {
        std::ranges::fill(variant.tensors, TensorLayout{f32, Storage::planar});
        variant.tensors.front().channels = 3;
    } else if (reads == BlockReads::rgb_pixels) {
        variant.tensors.front() = {f32, Storage::packed, 3};
    } else if (reads == BlockReads::channels) {
        entry.condition.push_back({"has_8_channels", 1});
        variant.tensors.front().storage = Storage::interleaved;
        if (!is_gradient) {
            entry.on_cpu.emplace_back(variant).tensors.back().storage = Storage::interleaved;
            variant.tensors.back().storage = Storage::planar;
        }
    }
    entry.on_cpu.push_back(variant);
    return entry;
}

Implementations blocks_before(Implementations rest, bool is_gradient) {
    rest.insert(rest.begin(), {in_blocks<BlockReads::channels>("channel_blocks", is_gradient),
                               in_blocks<BlockReads::rgb_planes>("rgb_plane_blocks", is_gradient),
                               in_blocks<BlockReads::rgb_pixels>("rgb_pixel_blocks", is_gradient),
                               in_blocks<BlockReads::planes>("blocks", is_gradient)});
    return rest;
}

// With `takes_flow`, the second input is a flow field.
Implementations warping(Body paired, Body forward, Body adjoint, bool takes_flow = false) {
    const auto fitted = [&](Variant variant, Storage field) {
        if (takes_flow) {
            variant.tensors.insert(variant.tensors.begin() + 1,
                                   {variant.tensors[0].type == f64 ? f64 : f32, field, 2});
        }
        return variant;
    };
    Implementation pairs{.name = "pairs",
                         .condition = {{"reads_pairs", 1}},
                         .loops = Loops::own,
                         .forward = paired,
                         .cost = cost_of_pairs};
    Implementation gather{.name = "gather", .forward = forward, .adjoint = adjoint};
    for (const int channels : {1, 3, 4}) {
        pairs.on_cpu.push_back(fitted(packed_pixels(u8, channels), Storage::packed));
    }
    for (const ElementType type : kSampleTypes) {
        gather.on_cpu.push_back(fitted(any_planes({type, type}), Storage::any));
        gather.on_device.push_back(fitted(any_strides({type, type}), Storage::any));
    }
    if (takes_flow) {
        const Variant planes = fitted(any_planes({f32, f32}), Storage::any);
        const Variant any = fitted(any_strides({f32, f32}), Storage::any);
        gather.on_cpu = gather.on_cpu + each_half(planes) + each_half(planes, {1});
        gather.on_device = gather.on_device + either_half(any) + either_half(any, {1});
    }
    return {pairs, gather};
}

} // namespace

Implementations implement::warp_affine() {
    return warping(pairs_by_matrix<true>, by_matrix<true>, matrix_adjoint<true>);
}

Implementations implement::warp_perspective() {
    return warping(pairs_by_matrix<false>, by_matrix<false>, matrix_adjoint<false>);
}

Implementations implement::warp() {
    return blocks_before(warping(pairs_by_flow, by_flow, flow_adjoint, true), false);
}

Implementations implement::warp_grad() {
    Variants variants;
    for (const ElementType type : kRealTypes) {
        for (const int output : {0, 1}) {
            variants.emplace_back(any_strides(std::vector(4, type))).output = output;
        }
    }
    // Halves have a flow of their own type or of f32, and the flow's gradient has the flow's type.
    for (const Variant &wide : {variants[0], variants[1]}) {
        const std::vector flows =
            wide.output == 0 ? std::vector<size_t>{1} : std::vector<size_t>{1, 3};
        variants = variants + either_half(wide) + either_half(wide, flows);
    }
    const Implementation scatter{.name = "scatter",
                                 .loops = Loops::own,
                                 .forward = backward<4>,
                                 .on_cpu = variants,
                                 .on_device = variants};
    const Implementation wide_scatter{.name = "wide_scatter",
                                      .condition = {{"has_8_channels", 1}},
                                      .loops = Loops::own,
                                      .forward = backward<8>,
                                      .on_cpu = {variants[0].with({}, TargetSet::avx2)}};
    return blocks_before({wide_scatter, scatter}, true);
}

} // namespace sylvite::aot
