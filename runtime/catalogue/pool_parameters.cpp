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

// Returns how many windows a tile has along a row, so that its pass down the columns makes about
// `room` of them. Neighbouring pixels are `pixel` columns apart.
Size tile_width(const Window &columns, const Size &room, const Size &pixel) {
    const Size span = (columns.span() - 1) * pixel + 1;
    // A tile is wide enough that few columns are summed for two of them.
    return clamped(max(room, 2 * span) / columns.stride, 1, columns.windows * pixel);
}

// The pass down a band of four rows makes 16 KiB, which stay in the first-level cache. A tile has
// enough bands to make 64 KiB, so that the cost of a task does not matter.
Tile row_tile(const Window &columns, const Size &pixel, int bytes) {
    const Size width = ceil_div(tile_width(columns, 4096 / bytes, pixel), 64) * 64;
    return {width, 4 * max(16384 / bytes / (width * columns.stride), 1)};
}

// The pass down a tile of pixels of `depth` channels makes 6144 floats, 24 KiB, which stay in the
// first-level cache.
Tile deep_tile(const Window &columns, const Window &rows, const Size &depth) {
    const Size room = 6144 / depth;
    const Size width = tile_width(columns, room, 1);
    return {width, clamped(room / (width * columns.stride + columns.span()), 1, rows.windows)};
}

// Halves are computed as f32.
int computed_bytes(const ImageType &image) {
    return is_half(image.type) ? 4 : size_of(image.type);
}

Condition is_shallow(const ImageType &image) {
    return image.c < pool_block_channels(computed_bytes(image));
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

void add_pool_conditions(DerivedParameters &derived, const Window &columns, const Window &rows,
                         const ImageType &image) {
    const bool is_dense = columns.stride.is(1) && rows.stride.is(1);
    const Size is_small =
        is_dense ? (has_small_planes(image) && is_centred(columns) && is_centred(rows)).truth : 0;
    derived.append({{"is_shallow", is_shallow(image).truth},
                    {"has_small_planes", is_small},
                    {"is_bf16", image.type == ElementType::bf16 ? 1 : 0},
                    {"has_long_rows", is_less(63, image.w)}});
}

DerivedParameters pool_parameters(const Window &columns, const Window &rows,
                                  const ImageType &image) {
    const Tile planar = row_tile(columns, 1, computed_bytes(image));
    const Tile flat = row_tile(columns, image.c, computed_bytes(image));
    const Size depth = clamped(image.c, 16, kPoolTileChannels);
    const Tile deep = deep_tile(columns, rows, depth);
    DerivedParameters derived = window_parameters(columns, rows);
    // Pixels are picked from whole rows, which the second-level cache should hold.
    const int64_t stride = columns.stride.value();
    const Condition skips_pixels =
        image.layout == Layout::nhwc && stride > 1 && stride <= 8
            ? image.c > 1 && is_shallow(image) && image.w * image.c <= 32768
            : Condition{0};
    // Small planes are pooled in stacks of about 32 KiB. The usual dense windows are faster
    // without.
    const bool is_usual = stride == 1 && (columns.taps.is(3) || columns.taps.is(5));
    const Condition stacks_planes = !is_usual && std::max(columns.span().value(), stride) <= 64
                                        ? image.w <= 64 && image.h <= 64 && image.c >= 4
                                        : Condition{0};
    // A window that is read directly needs three rows of 64 KiB in the second-level cache.
    derived.append({{"skips_pixels", skips_pixels.truth},
                    // With a stride of 1, flat rows are faster than two blocks that mostly overlap.
                    {"has_few_channels", is_less(image.c, 32)},
                    {"stacks_planes", stacks_planes.truth},
                    {"tile_planes", 4 * ceil_div(2048, max(image.w * image.h, 1))},
                    {"direct_tile_width", max(16384 / depth / columns.stride, 1)},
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
