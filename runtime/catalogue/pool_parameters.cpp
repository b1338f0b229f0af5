// What pooling kernels are passed beside their windows, and the conditions that choose them.
//
// Tile sizes are worked out here because, inside a kernel, they would defeat Halide's bounds
// inference on the fused loop over tiles. They count the kernel's output.
#include "runtime/catalogue/description/image_type.h"
#include "runtime/catalogue/pool.h"

namespace sylvite {
namespace {

using Window = WindowAxis<Size>;

struct Tile {
    Size width, height;
};

Size clamped(const Size &value, const Size &low, const Size &high) {
    return min(max(value, low), high);
}

// The pass down a tile's columns makes 6144 floats, 24 KiB, which stay in the first-level cache.
// Each column has `depth` elements, and its neighbour is `pixel` columns away.
Tile forward_tile(const Window &columns, const Window &rows, const Size &depth, const Size &pixel) {
    const Size room = 6144 / depth;
    const Size span = (columns.span() - 1) * pixel + 1;
    // A tile is wide enough that few columns are summed for two of them.
    const Size width = clamped(max(room, 2 * span) / columns.stride, 1, columns.windows * pixel);
    return {width, clamped(room / (width * columns.stride + span), 1, rows.windows)};
}

// Tiles grow with the windows, whose search is repeated by each tile that they touch.
Tile backward_tile(const Window &columns, const Window &rows, int64_t width, int64_t height) {
    const auto side = [](const Window &window, int64_t usual) {
        return min(max(usual, 4 * window.span()), window.size);
    };
    return {ceil_div(side(columns, width), 16) * 16, side(rows, height)};
}

Condition is_centred(const Window &window) {
    return window.windows == window.size && window.before == window.taps / 2 &&
           window.after == window.before;
}

DerivedParameters window_parameters(const Window &columns, const Window &rows) {
    DerivedParameters derived;
    const std::array across = columns.fields();
    const std::array down = rows.fields();
    for (size_t i = 0; i < kWindowFields.size(); ++i) {
        derived.append({{kWindowFields[i][0], across[i]}, {kWindowFields[i][1], down[i]}});
    }
    return derived;
}

} // namespace

DerivedParameters pool_parameters(const Window &columns, const Window &rows,
                                  const ImageType &image) {
    const bool is_dense = columns.stride.is(1) && rows.stride.is(1);
    const Size is_small =
        is_dense ? (has_small_planes(image) && is_centred(columns) && is_centred(rows)).truth : 0;
    const Tile planar = forward_tile(columns, rows, 1, 1);
    const Tile flat = columns.stride.is(1) ? forward_tile(columns, rows, 1, image.c) : planar;
    const Tile deep = forward_tile(columns, rows, clamped(image.c, 16, kPoolTileChannels), 1);
    DerivedParameters derived = window_parameters(columns, rows);
    // Vectors across fewer than 32 channels would be mostly empty.
    derived.append({{"is_shallow", is_less(image.c, 32)},
                    {"has_small_planes", is_small},
                    {"planar_tile_width", ceil_div(planar.width, 64) * 64},
                    {"planar_tile_height", planar.height},
                    {"flat_tile_width", ceil_div(flat.width, 64) * 64},
                    {"flat_tile_height", flat.height},
                    {"interleaved_tile_width", deep.width},
                    {"interleaved_tile_height", deep.height}});
    return derived;
}

DerivedParameters pool_grad_parameters(const Window &columns, const Window &rows) {
    const Tile planar = backward_tile(columns, rows, 256, 32);
    const Tile interleaved = backward_tile(columns, rows, 16, 16);
    DerivedParameters derived = window_parameters(columns, rows);
    // The tile of a large window stays in cache only with one channel at a time.
    derived.append({{"is_large", is_less(64, columns.span() * rows.span())},
                    {"planar_tile_width", planar.width},
                    {"planar_tile_height", planar.height},
                    {"interleaved_tile_width", interleaved.width},
                    {"interleaved_tile_height", interleaved.height}});
    return derived;
}

} // namespace sylvite
