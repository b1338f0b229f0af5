// This is a prefix sum along flat rows, for a reader that wants each sum only once.
//
// As in row_scan.h, the sum is two filters of 4 taps and a recurrence that hops 16 pixels. Those
// three commute, so here the recurrence comes between the filters:
//
//   comb(p) = comb(p - 16) + source(p) + source(p - 1) + source(p - 2) + source(p - 3)
//   sums(p) = comb(p) + comb(p - 4) + comb(p - 8) + comb(p - 12)
//
// Then only `comb` is stored, and the second filter is part of the reader's own pass.
#pragma once

#include "generators/algorithms/numbers.h"
#include "generators/algorithms/row_scan.h"

namespace sylvite::algorithm {

struct CombScan {
    static constexpr int kChunk = 16;

    Expr pixel;
    Func comb;
    // Each update of `comb` runs over one of these, which count lanes and then chunks. The first
    // writes zeros behind the start.
    std::vector<RDom> spans;
    std::optional<int> inner_span; // This one covers most of the row.
    Func sums;
};

// Scans the first axis of `source` from 0 to length - 1. `source` must be zero behind the start,
// and its type must hold the sum of 4 values. `interior`, if it is given, is a cheaper form of it
// that is valid from the second pixel of the scan to the last.
inline CombScan comb_scan(const std::string &name, const Func &source, Type type,
                          const Expr &length, const Expr &pixel, Direction direction,
                          const Func &interior = {}) {
    constexpr int kChunk = CombScan::kChunk;
    const std::vector<Var> axes = source.args();
    const auto at = [&](const Func &func, const Expr &position) {
        std::vector<Expr> place(axes.begin(), axes.end());
        place[0] = position;
        return func(place);
    };
    const Expr spacing = static_cast<int>(direction) * pixel;
    const auto four_of = [&](const Func &func, const Expr &position, const Expr &step) {
        return (at(func, position) + at(func, position - step)) +
               (at(func, position - 2 * step) + at(func, position - 3 * step));
    };
    CombScan s{pixel, Func(name + "_comb")};
    s.comb(axes) = Halide::undef(type);
    // A span starts `first` elements into the scan, and has `count` chunks of `lanes` elements.
    const auto add_span = [&](const Expr &first, const Expr &count, int lanes) {
        const RDom &span = s.spans.emplace_back(0, lanes, 0, count,
                                                name + "_span_" + std::to_string(s.spans.size()));
        const Expr chunk = first + span.y * lanes;
        return (direction == Direction::forward ? chunk : length - lanes - chunk) + span.x;
    };
    const auto scan = [&](const Func &func, const Expr &first, const Expr &count, int lanes) {
        const Expr position = add_span(first, count, lanes);
        const Expr earlier = at(s.comb, position - kChunk * spacing);
        const Expr recent = cast(type, four_of(func, position, spacing));
        // Each chunk waits for this addition, so the others must not be reordered to come after it.
        at(s.comb, position) =
            type.is_float() ? exactly(ir::Call::strict_add, earlier, recent) : earlier + recent;
    };
    // The zeros run on to where whole chunks start, so that those are aligned.
    const Expr head = interior.defined() ? 4 * pixel : 0;
    const Expr zeros = pixel + ceil_div(head, kChunk);
    at(s.comb, add_span(head - zeros * kChunk, zeros, kChunk)) = ir::make_zero(type);
    if (interior.defined()) {
        const Expr chunks = max(length - head, 0) / kChunk;
        scan(source, 0, select(chunks > 0, pixel, ceil_div(length, 4)), 4);
        s.inner_span = static_cast<int>(s.spans.size());
        scan(interior, head, chunks, kChunk);
        // The last chunk overlaps the one before it.
        scan(interior, length - kChunk, min(chunks, 1), kChunk);
    } else {
        scan(source, 0, ceil_div(length, kChunk), kChunk);
    }
    s.sums = Func(name);
    s.sums(axes) = four_of(s.comb, axes[0], 4 * spacing);
    return s;
}

} // namespace sylvite::algorithm
