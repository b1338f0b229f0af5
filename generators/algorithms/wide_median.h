// These find the medians of wide windows, a tile at a time, with a sliding histogram.
//
// A byte is its own bin. Longer keys are sorted first, and the sorted run is cut into bins of equal
// length. The histogram then names the median's bin, and a walk along that bin finds the key. With
// the number of bins and their length both in proportion to the radius, so is the time.
#pragma once

#include "generators/algorithms/median.h"
#include "generators/algorithms/sliding_histogram.h"

namespace sylvite::algorithm {

// This sorts each tile's slots by their keys, a byte at a time from the lowest.
struct RadixSort {
    static constexpr int kCursors = 257; // Each byte of the key has so many.

    // This is indexed (i, tile). It holds the cursors, and two lists that the passes go between.
    // An entry has the slot of its column in the low 16 bits, and that of its row above.
    Func lists{"radix_sort"};
    RDom counted;
    Expr first, length;

    // Up to as many ranks again may be read past the last, and are entries in no useful order.
    [[nodiscard]] Expr entry(const Expr &rank, const Expr &tile) const {
        return lists(taken_within(first + rank, first + 2 * length), tile);
    }
};

struct TileSlots {
    SlotAxis across, down;

    [[nodiscard]] Expr column_of(const Expr &entry) const {
        return taken_within(entry & 0xFFFF, across.slots);
    }
    [[nodiscard]] Expr row_of(const Expr &entry) const {
        return taken_within(entry >> 16, down.slots);
    }
};

inline RadixSort radix_sort(const Func &keys, const TileSlots &slots, const Var &tile) {
    constexpr int kCursors = RadixSort::kCursors;
    const int bytes = keys.type().bytes();
    const Expr &columns = slots.across.slots;
    RadixSort s{.first = bytes * kCursors, .length = columns * slots.down.slots};
    const auto within = [&](const Expr &index) {
        return taken_within(index, s.first + 2 * s.length);
    };
    const auto element = [&](const Expr &index) { return s.lists(within(index), tile); };
    const auto cursor_of = [&](const Expr &key, const Expr &byte) {
        return byte * kCursors + cast<int>((key >> cast(key.type(), 8 * byte)) & 0xFF);
    };
    s.lists(x, tile) = Halide::undef<int>();
    element(RDom(0, s.first, "cleared")) = 0;
    s.counted = RDom(0, bytes, 0, columns, 0, slots.down.slots, "counted");
    element(cursor_of(keys(s.counted.y, s.counted.z, tile), s.counted.x) + 1) += 1;
    const RDom summed(1, kCursors - 1, 0, bytes, "summed");
    element(summed.y * kCursors + summed.x) += element(summed.y * kCursors + summed.x - 1);
    const RDom listed(0, columns, 0, slots.down.slots, "listed");
    element(s.first + listed.y * columns + listed.x) = listed.x + (listed.y << 16);

    // Keys have an even number of bytes, so the last pass fills the first list.
    const RDom moved(0, s.length, 0, bytes, "moved");
    const Expr entry = element(s.first + moved.y % 2 * s.length + moved.x);
    const Expr cursor = cursor_of(keys(slots.column_of(entry), slots.row_of(entry), tile), moved.y);
    const Expr place = s.first + (1 - moved.y % 2) * s.length + element(cursor);
    s.lists(Halide::scatter(within(place), within(cursor)), tile) =
        Halide::gather(entry, element(cursor) + 1);
    return s;
}

// Returns how many times each of a tile's windows counts each slot, indexed (slot, window).
inline Func window_weights(const SlotAxis &axis, const Expr &windows) {
    Func weights("window_weights");
    weights(x, y) = axis.first_weights(x);
    const RDom left(0, windows - 1, "left");
    weights(x, left + 1) = weights(x, left) - cast<uint8_t>(axis.slot_at(left) == x) +
                           cast<uint8_t>(axis.slot_at(left + axis.side) == x);
    return weights;
}

struct WideMedian {
    std::vector<Func> tables; // All tiles share these.
    Func keys{"keys"};        // This is indexed (slot of a column, slot of a row, tile).
    SlidingHistogram histogram;
    RDom pixels; // This counts the columns and rows of a tile, and then tiles.
    Func result;

    // Bytes need none of these.
    std::optional<RadixSort> sort;
    std::vector<Func> weights;
    Func bins{"bins"};
    Func walk{"walk"};
};

// Returns the key of the median of pixel (x, y) of a tile.
inline Expr median_of_sorted_tile(WideMedian &s, const Tiling &tiling, const TileSlots &slots) {
    constexpr int kBins = SlidingHistogram::kBins;
    const Var &tile = tiling.tile;
    const RadixSort &sort = s.sort.emplace(radix_sort(s.keys, slots, tile));
    // A page of the histogram costs as much as this many steps of the walk.
    constexpr int kStepsInAPage = 25;
    const Expr pages =
        max(cast<int>(sqrt(cast<float>(sort.length / (kBins * kStepsInAPage))) + 0.5F), 1);
    const Expr bin_length = ceil_div(sort.length, pages * kBins);
    RDom ranked(0, bin_length, 0, ceil_div(sort.length, bin_length), "ranked");
    ranked.where(ranked.x < sort.length - ranked.y * bin_length);
    const Expr entry = sort.entry(ranked.y * bin_length + ranked.x, tile);
    s.bins(x, y, tile) = Halide::undef<uint16_t>();
    s.bins(slots.column_of(entry), slots.row_of(entry), tile) = cast<uint16_t>(ranked.y);
    s.histogram = sliding_histogram(s.bins, pages, true, tiling, slots.across, slots.down);

    // The walk counts down the window's samples that come before the median.
    s.weights = {window_weights(slots.across, tiling.width),
                 window_weights(slots.down, tiling.height)};
    const Tuple found = s.histogram.found(x, y, tile);
    const Expr start = (pages * kBins - found[0]) * bin_length;
    const RDom step(0, bin_length, "step");
    const Expr met = sort.entry(start + step, tile);
    s.walk(x, y, tile) = Tuple(cast<int>(found[1]), start);
    const Expr before = s.walk(x, y, tile)[0] - cast<int>(s.weights[0](slots.column_of(met), x)) *
                                                    s.weights[1](slots.row_of(met), y);
    s.walk(x, y, tile) = Tuple(before, s.walk(x, y, tile)[1] + cast<int>(before >= 0));
    const Expr middle = sort.entry(s.walk(x, y, tile)[1], tile);
    return s.keys(slots.column_of(middle), slots.row_of(middle), tile);
}

// A tile's limits must be at least twice the radius, and the radius must be under 128.
inline WideMedian wide_median(const Image &image, const Expr &radius, const Expr &border,
                              const Tiling &tiling) {
    const Type type = image.type();
    const Var &tile = tiling.tile;
    const TileSlots slots{{image.width, tiling.width, radius, border},
                          {image.height, tiling.height, radius, border}};
    WideMedian s;
    for (const SlotAxis &axis : {slots.across, slots.down}) {
        s.tables.insert(s.tables.end(), {axis.source, axis.slot_at, axis.first_weights});
    }
    const Expr column = slots.across.source_of(x, tiling.left(tile));
    const Expr row = slots.down.source_of(y, tiling.top(tile));
    const Expr sample = image.at(clamp_within(column, image.width), clamp_within(row, image.height),
                                 tiling.channel(tile), tiling.image(tile));
    s.keys(x, y, tile) = select(column < image.width && row < image.height, sort_key(sample),
                                sort_key(constant(type, 0)));
    Func middle("middle");
    if (type.bytes() == 1) {
        s.histogram = sliding_histogram(s.keys, 1, false, tiling, slots.across, slots.down);
        middle(x, y, tile) = cast(type, SlidingHistogram::kBins - s.histogram.found(x, y, tile));
    } else {
        middle(x, y, tile) = from_sort_key(type, median_of_sorted_tile(s, tiling, slots));
    }
    s.pixels = RDom(0, tiling.width, 0, tiling.height, 0, tiling.count(), "pixels");
    s.result = tiling.assembled(s.pixels, s.pixels.x, s.pixels.y, s.pixels.z,
                                middle(s.pixels.x, s.pixels.y, s.pixels.z));
    return s;
}

} // namespace sylvite::algorithm
