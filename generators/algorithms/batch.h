// Moves pixels between images and the batch. Each operator is the other's adjoint.
#pragma once

#include "generators/algorithms/border.h"

namespace sylvite::algorithm {

// `top` and `left` are the rows and columns that are cropped, or padded.
struct Block {
    Expr height, width, top, left;
};

struct BatchToSpace {
    Func source_column, column_phase; // These lookup tables spare each pixel a division.
    Func result;
};

// Pixel (x, y) comes from (x / width, y / height) of the image that holds its phase,
// (x % width, y % height). An `overreadable` image may also be read for pixels outside the result.
inline BatchToSpace batch_to_space(const Image &image, const Block &block, bool overreadable) {
    BatchToSpace s{Func("source_column"), Func("column_phase"), Func("interleaved")};
    const auto within = [&](const Expr &position, const Expr &size) {
        return overreadable ? position : unsafe_promise_clamped(position, 0, size - 1);
    };
    const Expr batch = image.batch / (block.height * block.width);
    const Expr column = (x + block.left) / block.width;
    const Expr phase = (x + block.left) % block.width;
    s.source_column(x) = column;
    s.column_phase(x) = phase;
    // A fused kernel shows the placer its divisions, so that it can take the phases apart.
    const bool divides = overreadable && literal(block.width) == 2;
    const Expr row = y + block.top;
    const Expr source =
        (row % block.height * block.width + (divides ? phase : Expr(s.column_phase(x)))) * batch +
        n;
    s.result(x, y, c, n) =
        image.at(within(divides ? column : Expr(s.source_column(x)), image.width),
                 within(row / block.height, image.height), c, within(source, image.batch));
    return s;
}

struct BatchToSpaceByPhase {
    // The update of `result` runs over these: the blocks along a row, and then a block's columns.
    RDom pixels;
    Func result;
};

// This gives the same pixels, and fills a row one column of the block at a time. Those pixels are
// neighbours in one image of the batch, so they need neither divisions nor tables.
inline BatchToSpaceByPhase batch_to_space_by_phase(const Image &image, const Block &block,
                                                   const Expr &width) {
    const auto within = [](const Expr &position, const Expr &size) {
        return unsafe_promise_clamped(position, 0, size - 1);
    };
    const Expr step = max(block.width, 1);
    RDom pixels(0, ceil_div(width, step), 0, min(step, width), "pixels");
    pixels.where(pixels.x < ceil_div(width - pixels.y, step));
    const Expr batch = image.batch / (block.height * step);
    const Expr first = pixels.y + block.left;
    const Expr row = y + block.top;
    const Expr source = (row % block.height * step + first % step) * batch + n;
    const Func result = define("interleaved", Halide::undef(image.type()));
    result(within(pixels.x * step + pixels.y, width), y, c, n) =
        image.at(within(pixels.x + first / step, image.width),
                 within(row / block.height, image.height), c, within(source, image.batch));
    return {pixels, result};
}

// Image phase * batch + index of space_to_batch's result starts at a column and a row of image
// `index`. This gives those three.
inline Tuple block_origin(const Block &block, const Expr &batch, const Expr &image) {
    const Expr phase = image / batch;
    return {phase % block.width - block.left, phase / block.width - block.top, image % batch};
}

inline Func block_origins(const Block &block, const Expr &batch) {
    Func origins("block_origins");
    origins(n) = block_origin(block, batch, n);
    return origins;
}

// The pixel that goes to (x, y) of the result's image whose origin is given. An `overreadable`
// image needs no clamp on its columns.
inline Expr space_to_batch(const Image &image, const Block &block, const Tuple &origin,
                           bool overreadable = false) {
    const Expr row = y * block.height + origin[1];
    const Expr index = clamp_within(origin[2], image.batch);
    const Expr zero = constant(image.type(), 0);
    const Expr column = x * block.width + origin[0];
    const auto read = [&](const Expr &at) -> Expr {
        return image.at(at, clamp_within(row, image.height), c, index);
    };
    const Expr value = overreadable ? select(is_within(column, image.width), read(column), zero)
                                    : read_within(column, image.width, zero, false, read);
    return select(is_within(row, image.height), value, zero);
}

} // namespace sylvite::algorithm
