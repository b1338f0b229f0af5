// This computes curve(byte) through a lookup table. The table has an entry for every pair of bytes,
// 128 KiB in all, which halves the number of scalar loads and stores.
#pragma once

#include "generators/algorithms/border.h"

namespace sylvite::algorithm {

struct ByteTable {
    Func singles, pairs;
    Func looked_up; // Each element holds the results for two neighbouring bytes.
    Func result;
};

inline ByteTable byte_table(const Image &image, const std::function<Expr(const Expr &)> &curve) {
    ByteTable s{Func("singles"), Func("pairs")};
    s.singles(x) = curve(cast<uint8_t>(x));
    s.pairs(x) = cast<uint16_t>(s.singles(x % 256)) | cast<uint16_t>(s.singles(x / 256)) << 8;
    const auto at = [&](const Expr &column) {
        return image.at(min(likely(column), image.width - 1), y, c, n);
    };
    s.looked_up =
        define("looked_up", s.pairs(cast<int>(Halide::concat_bits({at(2 * x), at(2 * x + 1)}))));
    s.result =
        define("curved", Halide::extract_bits<uint8_t>(s.looked_up(x / 2, y, c, n), 8 * (x % 2)));
    return s;
}

} // namespace sylvite::algorithm
