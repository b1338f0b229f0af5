// Stores tiles of the correlation core, which are skewed, straight to their places in a tensor.
#pragma once

#include "generators/algorithms/correlation_grad.h"

namespace sylvite::algorithm {

// Offsets are dealt into phases, and rows into classes. Each combination is a `part`, and parts
// must repeat after the last, as they are numbered on through the groups.
struct CorrelationParts {
    Expr column_offsets, row_offsets;
    Expr across, down, classes;
    Expr is_mirrored;
};

// The place of an offset among a volume's channels, or the reverse.
inline Expr listed_at(const Expr &offset, const Expr &offsets, const Expr &is_mirrored) {
    // As a start and a step, it stays linear in the offset when the flag is not a literal.
    return select(is_mirrored, offsets - 1, 0) + select(is_mirrored, -1, 1) * offset;
}

// A tile is a band of rows, by `across` offsets and `deep` rows of b. For a gradient it is a band
// by `deep` runs of `across` channels.
struct ScatterTile {
    int across, deep;
};

struct Scattered {
    // Across, row in band and deep, and then four axes that count tiles. No two steps meet one
    // element.
    RDom place;
    Func result;
};

inline RDom places_in(const ScatterTile &tile, int rows, const std::vector<Expr> &tiles) {
    Halide::Region axes{{0, tile.across}, {0, rows}, {0, tile.deep}};
    for (const Expr &count : tiles) {
        axes.emplace_back(0, count);
    }
    return {axes, "place"};
}

// `holds` has positions that must be within sizes.
inline void store_at(Scattered &s, const Image &shape, const Expr &row, const Expr &channel,
                     const Expr &value, std::vector<std::pair<Expr, Expr>> holds) {
    holds.emplace_back(row, shape.height);
    for (const auto &[position, size] : holds) {
        s.place.where(is_within(hide_from_bounds_inference(position), size));
    }
    s.result = define("scattered", Halide::undef(value.type()));
    s.result(x, unsafe_promise_clamped(row, 0, shape.height - 1),
             unsafe_promise_clamped(channel, 0, shape.channels - 1), n) = value;
}

inline Scattered scatter(const Correlation &core, const Expr &scale, const CorrelationParts &parts,
                         const Image &shape, const ScatterTile &tile) {
    const int rows = core.form.band_rows;
    const Expr offsets = parts.column_offsets * parts.row_offsets;
    const Expr tiles_across = ceil_div(ceil_div(parts.column_offsets, parts.across), tile.across);
    const Expr tiles_deep = ceil_div(ceil_div(parts.row_offsets, parts.down) + rows - 1, tile.deep);
    const Expr bands = ceil_div(ceil_div(shape.height, parts.classes), rows);
    const Expr part_count = parts.across * parts.down * min(parts.classes, shape.height);
    Scattered s{places_in(
        tile, rows, {tiles_across, tiles_deep, bands, part_count * (shape.channels / offsets)})};
    const Expr offset = s.place[3] * tile.across + s.place.x;
    const Expr row_of_b = s.place[4] * tile.deep + s.place.z;
    const Expr own_band = s.place[5];
    const Expr own_part = s.place[6];
    const Expr own_group = own_part / part_count;
    const Expr right = offset * parts.across + own_part % parts.across;
    const Expr below = (row_of_b - s.place.y) * parts.down + own_part / parts.across % parts.down;
    const Expr total = core.total(x, s.place.y, offset, row_of_b, own_band, own_part, own_group, n);
    store_at(s, shape,
             (own_band * rows + s.place.y) * parts.classes +
                 own_part % part_count / parts.across / parts.down,
             own_group * offsets + below * parts.column_offsets +
                 listed_at(right, parts.column_offsets, parts.is_mirrored),
             cast(total.type(), scale) * total,
             {{right, parts.column_offsets}, {below, parts.row_offsets}});
    return s;
}

inline Scattered scatter(const CorrelationGrad &core, const CorrelationGradProblem &problem,
                         const Image &shape, const ScatterTile &tile) {
    const int rows = core.form.band_rows;
    const Expr &step = problem.rows.offset_step;
    const Expr &channels = problem.group_channels;
    const Expr tiles = ceil_div(channels, tile.across * tile.deep);
    const Expr bands = ceil_div(ceil_div(shape.height, step), rows);
    const Expr part_count = min(step, shape.height);
    Scattered s{places_in(tile, rows, {tiles, bands, part_count, shape.channels / channels})};
    const Expr channel = (s.place[3] * tile.deep + s.place.z) * tile.across + s.place.x;
    const Expr row = s.place[4] * rows + s.place.y;
    const Expr own_part = s.place[5];
    const Expr own_group = s.place[6];
    store_at(s, shape, row * step + own_part, own_group * channels + channel,
             core.result(x, row, channel, own_part, own_group, n), {{channel, channels}});
    return s;
}

} // namespace sylvite::algorithm
