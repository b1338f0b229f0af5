// The tile sizes that pooling kernels are passed. Worked out inside a kernel, they would defeat
// Halide's bounds inference on the fused loop over tiles.
#pragma once

#include "runtime/catalogue/pool.h"

#include <algorithm>
#include <tuple>

namespace sylvite {

constexpr int64_t kPoolTileChannels = 512;

using PoolTile = std::tuple<int64_t, int64_t>; // Width and height, in the kernel's output.

// Keeps a tile's column pass in the first-level cache. `depth` is the channels of an interleaved
// pixel, and 0 for planes.
inline PoolTile pool_tile(const WindowAxis<int64_t> &columns, const WindowAxis<int64_t> &rows,
                          int64_t depth) {
    const int64_t pixels =
        6144 / (depth > 0 ? std::clamp<int64_t>(depth, 16, kPoolTileChannels) : 1);
    // Wide enough that few columns are summed for two tiles.
    const int64_t wanted = std::max(pixels, 2 * columns.span()) / columns.stride;
    const int64_t width = std::clamp<int64_t>(wanted, 1, columns.windows);
    const int64_t read = width * columns.stride + columns.span();
    return {depth > 0 ? width : (width + 63) / 64 * 64,
            std::clamp<int64_t>(pixels / read, 1, rows.windows)};
}

// Tiles grow with the windows, whose search is repeated by each tile that they touch.
inline PoolTile pool_grad_tile(const WindowAxis<int64_t> &columns, const WindowAxis<int64_t> &rows,
                               bool planar) {
    const auto side = [](const WindowAxis<int64_t> &window, int64_t minimum) {
        return std::min(std::max(minimum, 4 * window.span()), window.size);
    };
    return {(side(columns, planar ? 256 : 16) + 15) / 16 * 16, side(rows, planar ? 32 : 16)};
}

} // namespace sylvite
