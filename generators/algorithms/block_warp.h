// This is warp.h's bilinear warp for f32 with any number of channels, and its gradient for the
// flow.
//
// The four pixels round a position lie in one 2 x 2 block of the image, unless the border wraps. So
// a position is worked out once for all channels, as the corner of that block and a weight for each
// of its pixels. A pixel of no weight is left out of a sum, even if it is NaN. The image is at
// least 2 x 2, and the flow and dy are safe to over-read.
#pragma once

#include "generators/algorithms/warp.h"
#include "generators/algorithms/weighted_sum.h"

namespace sylvite::algorithm {

// This is one axis of a block. The slopes are the derivatives of the weights.
struct BlockAxis {
    Expr first;
    std::array<Expr, 2> weights, slopes;
};

inline BlockAxis block_axis(const Expr &base, const Expr &offset, const Expr &size,
                            const Expr &border) {
    const Neighbours pair =
        neighbours(base, offset, size, border, ir::const_false(), Precision::f64);
    const Expr first = select(is_folding(border), min(pair.source[0], pair.source[1]),
                              clamp(pair.whole, 0, size - 2));
    // This is 0 inside the image, and -1 or 1 where only one neighbour is inside.
    const Expr beyond = pair.whole - first;
    const auto shared = [&](const Expr &to_left, const Expr &to_right) {
        const Expr both = to_left + to_right;
        const auto of = [&](int side, const Expr &own, const Expr &other) {
            const Expr folded = select(pair.source[0] == first, own, other);
            const Expr at_edge =
                select(is_border(border, Border::constant), select(beyond == side, other, 0.0F),
                       select(beyond * side > 0, both, 0.0F));
            return select(is_folding(border), folded, select(beyond == 0, own, at_edge));
        };
        return std::array{of(-1, to_left, to_right), of(1, to_right, to_left)};
    };
    return {first, shared(1 - pair.fraction, pair.fraction), shared(-1.0F, 1.0F)};
}

// NOLINTBEGIN(bugprone-throwing-static-initialization): a generator cannot go on without them.
inline const Var tap_x("tap_x");
inline const Var tap_y("tap_y");
// NOLINTEND(bugprone-throwing-static-initialization)

// Vectors along x read a block in words of two elements, each of which is one load if they are
// neighbours in memory.
enum class BlockReads : uint8_t {
    planes,     // A word is a row of the block in one channel.
    rgb_planes, // This is the same, for three planes that are read together.
    rgb_pixels, // Three words are a row of the block in all of three packed channels.
    channels,   // Vectors run along the channels, so there are no words.
};

struct WarpBlocks {
    BlockReads reads;
    Expr border;
    Func motion;
    Func places; // This holds a block's first column and row, and then what weighs its pixels.
    // Each holds two neighbouring elements of a block's row. They are indexed (x, y, c, n, tap_y),
    // where c is a plane, or else counts the words of two packed pixels.
    Func words;
    Func block; // This is indexed (x, y, c, n, tap_x, tap_y).

    [[nodiscard]] Expr held(int index) const { return places(x, y, n)[2 + index]; }
};

// `weighing` is given the block's axes, across and down, and returns what `places` is to hold.
template <typename Weighing>
WarpBlocks warp_blocks(const Image &image, const Image &flow, const Expr &border, BlockReads reads,
                       const Weighing &weighing) {
    WarpBlocks s{reads, border, flow.at, Func("places"), Func("words"), Func("block")};
    const BlockAxis across = block_axis(x, s.motion(x, y, 0, n), image.width, border);
    const BlockAxis down = block_axis(y, s.motion(x, y, 1, n), image.height, border);
    std::vector<Expr> held = weighing(across, down);
    held.insert(held.begin(), {as_stored_index(across.first), as_stored_index(down.first)});
    s.places(x, y, n) = Tuple(held);
    const auto element = [&](const Expr &right, const Expr &channel) -> Expr {
        return image.at(stored_index(s.places(x, y, n)[0], image.width - 2) + right,
                        stored_index(s.places(x, y, n)[1], image.height - 2) + tap_y, channel, n);
    };
    if (reads == BlockReads::channels) {
        s.block(x, y, c, n, tap_x, tap_y) = element(tap_x, c);
        return s;
    }
    const bool has_planes = reads != BlockReads::rgb_pixels;
    const auto bits = [&](int half) {
        const Expr index = 2 * c + half;
        return cast<uint64_t>(Halide::reinterpret<uint32_t>(
            has_planes ? element(half, c) : element(index / 3, index % 3)));
    };
    s.words(x, y, c, n, tap_y) = bits(0) | (bits(1) << 32);
    const Expr along = has_planes ? Expr(tap_x) : 3 * tap_x + c;
    const Expr word = s.words(x, y, has_planes ? Expr(c) : along / 2, n, tap_y);
    s.block(x, y, c, n, tap_x, tap_y) =
        Halide::reinterpret<float>(cast<uint32_t>(select(along % 2 == 0, word, word >> 32)));
    return s;
}

struct BlockWarp {
    WarpBlocks blocks;
    Func masks; // These say which of the four weights are not zero.
    Func samples, result;
};

inline BlockWarp block_warp(const Image &image, const Image &flow, const Expr &border,
                            BlockReads reads) {
    const auto weights = [](const BlockAxis &across, const BlockAxis &down) {
        std::vector<Expr> products;
        for (int i = 0; i < 4; ++i) {
            products.push_back(across.weights.at(i % 2) * down.weights.at(i / 2));
        }
        return products;
    };
    BlockWarp s{warp_blocks(image, flow, border, reads, weights), Func("masks")};
    const auto mask = [&](int i) { return mask_of(s.blocks.held(i), image.type()); };
    s.masks(x, y, n) = Tuple(mask(0), mask(1), mask(2), mask(3));
    const auto term = [&](int i) {
        return s.blocks.held(i) *
               with_mask(s.blocks.block(x, y, c, n, i % 2, i / 2), s.masks(x, y, n)[i]);
    };
    s.samples = define("samples", term(0) + term(1) + term(2) + term(3));
    s.result = define("warped", s.samples(x, y, c, n));
    return s;
}

// The gradient is linear in the image. So each pixel of a block is first multiplied by dy and
// summed over the channels, and the slopes are then taken of those four dot products.
struct BlockWarpGrad {
    WarpBlocks blocks;
    // A dot product is summed over `runs` of channels in `slots` side by side, and then across
    // them. The last run ends at the last channel, and dy is zero where that repeats one.
    RDom runs, slots;
    Func upstream; // This is indexed (x, y, slot, n, run).
    Func products; // This is indexed (x, y, slot, n, tap_x, tap_y).
    Func dots;     // This is indexed (x, y, n, tap_x, tap_y).
    Func slopes, result;
};

// Vectors along the channels need an image that has at least this many.
constexpr int kWarpSlots = 8;

// Slots are indexed by c.
inline BlockWarpGrad block_warp_grad(const Image &image, const Image &flow, const Image &upstream,
                                     const Expr &border, BlockReads reads) {
    const int slots = reads == BlockReads::channels ? kWarpSlots : 1;
    const auto both_axes = [](const BlockAxis &across, const BlockAxis &down) {
        return std::vector{across.weights[0], across.weights[1], across.slopes[0], across.slopes[1],
                           down.weights[0],   down.weights[1],   down.slopes[0],   down.slopes[1]};
    };
    BlockWarpGrad s{warp_blocks(image, flow, border, reads, both_axes),
                    RDom(0, ceil_div(image.channels, slots), "runs"),
                    RDom(0, slots, "slots"),
                    Func("upstream"),
                    Func("products"),
                    Func("dots"),
                    Func("slopes")};
    const auto channel = [&](const Expr &run) {
        return min(run * slots, image.channels - slots) + c;
    };
    const Var run("run");
    const Expr given = upstream.at(x, y, channel(run), n);
    s.upstream(x, y, c, n, run) =
        slots == 1 ? given : choose(channel(run) < run * slots, 0.0F, given);
    const Expr dy = s.upstream(x, y, c, n, s.runs);
    s.products(x, y, c, n, tap_x, tap_y) = 0.0F;
    s.products(x, y, c, n, tap_x, tap_y) +=
        weighted(dy, s.blocks.block(x, y, channel(s.runs), n, tap_x, tap_y));
    if (slots == 1) {
        s.dots(x, y, n, tap_x, tap_y) = s.products(x, y, 0, n, tap_x, tap_y);
    } else {
        s.dots(x, y, n, tap_x, tap_y) = 0.0F;
        s.dots(x, y, n, tap_x, tap_y) += s.products(x, y, s.slots, n, tap_x, tap_y);
    }
    const auto slope = [&](int across, int down) {
        const auto term = [&](int i) {
            const Expr weight = s.blocks.held(across + i % 2) * s.blocks.held(down + i / 2);
            return weighted(weight, s.dots(x, y, n, i % 2, i / 2));
        };
        return term(0) + term(1) + term(2) + term(3);
    };
    s.slopes(x, y, n) = Tuple(slope(2, 4), slope(0, 6));
    s.result = define("flow_grad", select(c == 0, s.slopes(x, y, n)[0], s.slopes(x, y, n)[1]));
    return s;
}

} // namespace sylvite::algorithm
