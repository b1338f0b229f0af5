// Every algorithm takes and gives a batch of images, indexed (x, y, c, n) in either layout.
#pragma once

#include "generators/algorithms/halide_internal.h"

namespace sylvite::algorithm {

using Halide::cast;
using Halide::Expr;
using Halide::Func;
using Halide::RDom;
using Halide::Tuple;
using Halide::Type;
using Halide::Var;

// NOLINTBEGIN(bugprone-throwing-static-initialization): a generator cannot go on without them.
inline const Var x("x");
inline const Var y("y");
inline const Var c("c");
inline const Var n("n");
// NOLINTEND(bugprone-throwing-static-initialization)

// Some algorithms also take interleaved pixels as one plane of long rows, called flat rows. They
// are then told the `pixel` size, which is the distance between neighbours, and `width` counts
// elements.
struct Image {
    Func at;
    Expr width, height, channels, batch;

    [[nodiscard]] Type type() const { return at.type(); }

    [[nodiscard]] Expr here() const { return at(x, y, c, n); }

    // Returns an image of the same size with other values.
    [[nodiscard]] Image with(const Func &values) const {
        return {values, width, height, channels, batch};
    }
};

inline Func define(const std::string &name, const Expr &value) {
    Func func(name);
    func(x, y, c, n) = value;
    return func;
}

// This stage is computed as a whole image. It has two steps, so that a schedule can compute whole
// vectors of `value` and store only the part that lies in `result`.
struct StagedOutput {
    Func value, result;

    explicit StagedOutput(const Func &source) : StagedOutput(std::vector{source}) {}

    // Several images of one size are a tuple, with a tensor for each.
    explicit StagedOutput(const std::vector<Func> &sources) : value("vector"), result("result") {
        std::vector<Expr> values;
        for (const Func &source : sources) {
            values.emplace_back(source(x, y, c, n));
        }
        value(x, y, c, n) = Tuple(values);
        result(x, y, c, n) = value(x, y, c, n);
    }
};

inline std::optional<int64_t> literal(const Expr &value) {
    return ir::as_const_int(ir::simplify(value));
}

// Returns the channel of element x. Vectors have no division of integers, and a kernel may fill a
// table of these for each band of rows.
inline Expr channel_in_flat_row(const Expr &pixel) {
    const Expr pixels = cast<int>((cast<double>(x) + Expr(0.5)) / cast<double>(pixel));
    return literal(pixel) ? x % pixel : clamp(x - pixels * pixel, 0, pixel - 1);
}

// Returns value(channel) for the channel of each element of flat rows.
template <typename Value>
Expr per_channel(const Expr &pixel, const Value &value) {
    if (ir::is_const_one(pixel)) {
        return value(c);
    }
    Func table("per_channel");
    table(x, c) = value(c + channel_in_flat_row(pixel));
    return table(x, c);
}

inline Expr ceil_div(const Expr &dividend, const Expr &divisor) {
    return (dividend + divisor - 1) / divisor;
}

} // namespace sylvite::algorithm
