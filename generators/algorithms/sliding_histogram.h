// This finds which bin holds the median of each window, in time that does not grow with the window.
//
// As in Perreault and Hebert's method, each column has a histogram of the window's rows, which
// gains one sample and loses one as the window moves down. The window's own histogram gains one
// column and loses one as it moves across. Here both are cumulative, so a sample adds a step
// function, and the median's bin follows from counting the bins that are past half, with no branch.
#pragma once

#include "generators/algorithms/tiling.h"

namespace sylvite::algorithm {

// The columns, or the rows, that a tile's windows read are its slots. Usually each position under
// the tile and its halo has a slot. Where the image is smaller than a window, each of the image's
// own has one instead, with one more for a constant border, and a window counts a slot many times.
struct SlotAxis {
    Expr side, slots;
    Expr is_repeated; // The image is smaller than a window, and so is one tile.
    // This says where in the image each position lies, counting from the start of the halo. A
    // constant border is at the image's size.
    Func source;
    Func slot_at;       // This counts positions from the start of a tile's halo.
    Func first_weights; // This says how many times a tile's first window counts each slot.

    SlotAxis(const Expr &size, const Expr &tile_size, const Expr &radius, const Expr &border)
        : side(2 * radius + 1), is_repeated(size < side), source("source"), slot_at("slot_at"),
          first_weights("first_weights") {
        const Expr is_constant = is_border(border, Border::constant);
        slots = max(select(is_repeated, size + cast<int>(is_constant), tile_size + side - 1), 1);
        source(x) = select(is_constant && !is_within(x - radius, size), size,
                           border_source(border, x - radius, size));
        slot_at(x) = clamp_within(select(is_repeated, source(x), x), slots);
        const RDom position(0, side, "position");
        first_weights(x) = cast<uint8_t>(0);
        first_weights(slot(position)) += cast<uint8_t>(1);
    }

    [[nodiscard]] Expr slot(const Expr &position) const {
        return taken_within(slot_at(position), slots);
    }
    [[nodiscard]] Expr first_slots() const { return min(slots, side); }
    [[nodiscard]] Expr source_of(const Expr &index, const Expr &tile_start) const {
        return select(is_repeated, index, source(tile_start + index));
    }
};

// A loop of `turns`, each of which makes `stores` assignments in order.
struct Sweep {
    struct Assignment {
        Expr index, value;
    };

    Expr turns;
    int stores;
    std::function<Assignment(const Expr &round, const Expr &turn, const Expr &store)> assign;
};

// Runs the sweeps one after another in each of `rounds`. They are one update of `element`, because
// Halide interleaves no two. Returns its domain, which counts stores, turns, sweeps and rounds.
template <typename Element>
RDom add_sweeps(const Element &element, const Expr &rounds, const std::vector<Sweep> &sweeps) {
    Expr most_turns = 0;
    for (const Sweep &sweep : sweeps) {
        most_turns = max(most_turns, sweep.turns);
    }
    RDom step(0, std::ranges::max(sweeps, {}, &Sweep::stores).stores, 0, most_turns, 0,
              static_cast<int>(sweeps.size()), 0, rounds, "step");
    std::vector<Expr> turns;
    std::vector<Expr> stores;
    std::vector<Expr> indices;
    std::vector<Expr> values;
    for (const Sweep &sweep : sweeps) {
        const auto [index, value] =
            sweep.assign(step.w, taken_within(step.y, sweep.turns), min(step.x, sweep.stores - 1));
        turns.push_back(sweep.turns);
        stores.emplace_back(sweep.stores);
        indices.push_back(index);
        values.push_back(value);
    }
    step.where(step.x < mux(step.z, stores));
    step.where(step.y < mux(step.z, turns));
    element(mux(step.z, indices)) = mux(step.z, values);
    return step;
}

// Bins come in pages of 256, which are counted one after another.
struct SlidingHistogram {
    static constexpr int kBins = 256;
    static constexpr int kLanes = 16;

    Var lane{"lane"}, page{"page"};
    // This is indexed (lane, vector, bin), and is what a sample in that bin adds to a column.
    Func step_function{"step_function"};
    // This is indexed (lane, vector of a group, group, page, tile), and a group is as long as a
    // column's histogram. Its vectors are the window's histogram, then the columns', and then what
    // each lane found for each pixel.
    Func counts{"counts"};
    RDom first_rows, steps;
    // This is indexed (x, y, tile). It has how many bins there are from the median's to the last,
    // and with `ranks` also how many of the window's samples in that bin come before the median.
    Func found{"found"};
    RDom lanes;
};

// `bins` is indexed (slot of a column, slot of a row, tile). A window's side must be under 256.
inline SlidingHistogram sliding_histogram(const Func &bins, const Expr &pages, bool ranks,
                                          const Tiling &tiling, const SlotAxis &across,
                                          const SlotAxis &down) {
    constexpr int kBins = SlidingHistogram::kBins;
    constexpr int kLanes = SlidingHistogram::kLanes;
    constexpr int kWindowVectors = kBins / kLanes;
    // A column's counts fit in bytes, so bins i and i + 128 share a lane.
    constexpr int kColumnVectors = kWindowVectors / 2;
    const int findings = ranks ? 2 : 1;
    const Var &tile = tiling.tile;
    SlidingHistogram s;
    const Expr first_finding = kWindowVectors + kColumnVectors * across.slots;
    const Expr vectors = first_finding + findings * tiling.width * tiling.height;
    const auto element_at = [&](const Expr &lane, const Expr &index, const Expr &page) {
        const Expr group = taken_within(index / kColumnVectors, ceil_div(vectors, kColumnVectors));
        return s.counts(lane, index % kColumnVectors, group, page, tile);
    };
    const auto element = [&](const Expr &index) { return element_at(s.lane, index, s.page); };
    const auto column = [](const Expr &slot, const Expr &vector) {
        return kWindowVectors + kColumnVectors * slot + vector;
    };
    const auto column_counts = [&](const Expr &slot, const Expr &vector) {
        const Expr pair = element(column(slot, vector / 2));
        return select(vector % 2 == 0, pair & 0xFF, pair >> 8);
    };
    const auto finding = [&](const Expr &right, const Expr &below) {
        return first_finding + findings * (below * tiling.width + right);
    };
    const Expr past_step = x * kLanes + s.lane - y;
    s.step_function(s.lane, x, y) =
        cast<uint16_t>(select(past_step >= 0, 1, 0) + select(past_step >= -kBins / 2, 256, 0));
    const auto sample = [&](const Expr &right, const Expr &below, const Expr &vector) -> Expr {
        const Expr given = cast<int>(bins(right, below, tile));
        const Expr bin = ranks ? clamp(given - s.page * kBins, 0, kBins) : given;
        return s.step_function(s.lane, vector, bin);
    };

    s.counts(s.lane, x, y, s.page, tile) = Halide::undef<uint16_t>();
    element(RDom(kWindowVectors, kColumnVectors * across.slots, "cleared")) = cast<uint16_t>(0);
    s.first_rows = RDom(0, kColumnVectors, 0, down.first_slots(), 0, across.slots, "first_rows");
    element(column(s.first_rows.z, s.first_rows.x)) +=
        down.first_weights(s.first_rows.y) * sample(s.first_rows.z, s.first_rows.y, s.first_rows.x);

    // The window holds half its area less each count, so the top bit marks the bins that are past
    // half. The least of the others is the median's rank in its bin.
    const Expr half = cast<uint16_t>(across.side * down.side / 2);
    Expr past_half = cast<uint16_t>(0);
    Expr rank = half;
    for (int vector = 0; vector < kWindowVectors; ++vector) {
        past_half += element(vector) >> 15;
        rank = min(rank, element(vector));
    }
    using Assignment = Sweep::Assignment;
    const auto empty_window = [&](const Expr &, const Expr &, const Expr &vector) {
        return Assignment{vector, half};
    };
    const auto fill_window = [&](const Expr &, const Expr &slot, const Expr &vector) {
        return Assignment{vector, element(vector) -
                                      across.first_weights(slot) * column_counts(slot, vector)};
    };
    const auto move_across = [&](const Expr &below, const Expr &right, const Expr &store) {
        const Expr vector = max(store - findings, 0);
        const Expr moved = element(vector) + column_counts(across.slot(right), vector) -
                           column_counts(across.slot(right + across.side), vector);
        return Assignment{select(store < findings, finding(right, below) + store, vector),
                          select(store == 0, past_half, store < findings, rank, moved)};
    };
    const auto move_down = [&](const Expr &below, const Expr &slot, const Expr &vector) {
        const Expr index = column(slot, vector);
        return Assignment{index, element(index) - sample(slot, down.slot(below), vector) +
                                     sample(slot, down.slot(below + down.side), vector)};
    };
    s.steps = add_sweeps(element, tiling.height,
                         {{1, kWindowVectors, empty_window},
                          {across.first_slots(), kWindowVectors, fill_window},
                          {tiling.width, findings + kWindowVectors, move_across},
                          {across.slots, kColumnVectors, move_down}});

    s.lanes = RDom(0, kLanes, 0, pages, "lanes");
    const auto of_lane = [&](int which) -> Expr {
        return element_at(s.lanes.x, finding(x, y) + which, s.lanes.y);
    };
    if (ranks) {
        s.found(x, y, tile) = Tuple(cast<uint16_t>(0), half);
        s.found(x, y, tile) =
            Tuple(s.found(x, y, tile)[0] + of_lane(0), min(s.found(x, y, tile)[1], of_lane(1)));
    } else {
        s.found(x, y, tile) = cast<uint16_t>(0);
        s.found(x, y, tile) += of_lane(0);
    }
    return s;
}

} // namespace sylvite::algorithm
