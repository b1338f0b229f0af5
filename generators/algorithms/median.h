// These find the median of each square window of unsigned keys, which must be defined everywhere.
#pragma once

#include "generators/algorithms/numbers.h"

namespace sylvite::algorithm {

// Returns an unsigned number that sorts as `sample` does, with NaN last.
inline Expr sort_key(const Expr &sample) {
    if (!sample.type().is_float()) {
        return sample;
    }
    const Expr bits = Halide::reinterpret<int32_t>(sample);
    const Expr flipped = bits ^ ((bits >> 31) | Halide::Int(32).min());
    return select(is_not_number(sample), Halide::UInt(32).max(),
                  Halide::reinterpret<uint32_t>(flipped));
}

inline Expr from_sort_key(Type type, const Expr &key) {
    if (!type.is_float()) {
        return key;
    }
    const Expr bits = Halide::reinterpret<int32_t>(key);
    return reinterpret(type, bits ^ ((~bits >> 31) | Halide::Int(32).min()));
}

// Sorts with Batcher's odd-even merge network. An output that the caller does not use costs
// nothing.
inline std::vector<Expr> sorted(std::vector<Expr> keys) {
    const size_t count = keys.size();
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t gap = run; gap >= 1; gap /= 2) {
            for (size_t start = gap % run; start + gap < count; start += 2 * gap) {
                for (size_t i = start; i < start + gap && i + gap < count; ++i) {
                    if (i / (2 * run) == (i + gap) / (2 * run)) {
                        keys[i + gap] =
                            max(std::exchange(keys[i], min(keys[i], keys[i + gap])), keys[i + gap]);
                    }
                }
            }
        }
    }
    return keys;
}

// Sorts each column of the window, which neighbouring windows share, and then each row. After that
// only the keys near one diagonal can be the median, so only those are sorted again.
inline Func median_by_sorting(const Func &keys, int radius, const Expr &pixel) {
    const int side = 2 * radius + 1;
    std::vector<Expr> line(side);
    for (int i = 0; i < side; ++i) {
        line[i] = keys(x, y + i - radius, c, n);
    }
    Func columns("sorted_columns");
    columns(x, y, c, n) = Tuple(sorted(line));
    std::vector<Expr> candidates;
    for (int rank = 0; rank < side; ++rank) {
        for (int i = 0; i < side; ++i) {
            line[i] = columns(x + (i - radius) * pixel, y, c, n)[rank];
        }
        line = sorted(line);
        for (int i = 0; i < side; ++i) {
            if (std::max((rank + 1) * (i + 1), (side - rank) * (side - i)) <= side * side / 2 + 1) {
                candidates.push_back(line[i]);
            }
        }
    }
    return define("median", sorted(candidates)[candidates.size() / 2]);
}

// How many keys of a window's row one turn of the loop counts. A loop over a short row spends half
// of its time on itself, so that row is written out. Keys of 32 bits are slower so.
inline int keys_per_turn(Type key, const Expr &radius) {
    const std::optional<int64_t> known = literal(radius);
    return known && *known <= 7 && key.bits() <= 16 ? 2 * static_cast<int>(*known) + 1 : 1;
}

// Finds the median by binary search over its bits, counting the keys below each guess. The type
// `count` must hold the window's area.
inline Func median_by_counting(const Func &keys, const Expr &radius, const Expr &pixel,
                               Type count) {
    const Type type = keys.type();
    const Expr side = 2 * radius + 1;
    const Expr none = constant(count, 0);
    Func search("median_search");
    search(x, y, c, n) = Tuple(constant(type, 0), none);
    const Expr known = search(x, y, c, n)[0];
    const Expr lesser = search(x, y, c, n)[1];
    const int per_turn = keys_per_turn(type, radius);
    const RDom tap(-radius, side / per_turn, -radius, side, "tap");
    for (int bit = type.bits() - 1; bit >= 0; --bit) {
        const Expr guess = known | ir::make_const(type, uint64_t{1} << bit);
        Expr total = lesser;
        for (int i = 0; i < per_turn; ++i) {
            total += cast(count, keys(x + (tap.x + i) * pixel, y + tap.y, c, n) < guess);
        }
        search(x, y, c, n) = Tuple(known, total);
        search(x, y, c, n) =
            Tuple(select(lesser <= cast(count, side * side / 2), guess, known), none);
    }
    return define("median", known);
}

} // namespace sylvite::algorithm
