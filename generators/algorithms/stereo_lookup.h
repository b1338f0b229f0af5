// RAFT-Stereo's lookup samples each pixel's row of costs, which are its channels here, around that
// pixel's coordinate. Level l of the row's pyramid has the means of its whole runs of 2^l costs.
//
// All of a pixel's samples at one level share their fraction, so they blend one window of 2r + 2
// cells. Those cells are summed from the volume when they are wanted. That reads about as many
// cache lines as a stored pyramid would, and the gradient is then one tensor, not one for each
// level.
#pragma once

#include "generators/algorithms/window_gather.h"
#include "runtime/catalogue/correlation.h"

namespace sylvite::algorithm {

// This says where each pixel's window lies at each level. Its taps go from 0 to samples().
struct StereoWindows {
    Image coords;
    Expr radius, levels;
    Expr costs; // This is how many each pixel has.

    [[nodiscard]] Expr samples() const { return 2 * radius + 1; }

    // The clamp lets Halide bound a shift.
    static Expr shift(const Expr &level) { return clamp_within(level, kMaxLookupLevels); }
    [[nodiscard]] Expr shrinkage(const Expr &level) const {
        return 1 / cast(coords.type(), 1 << shift(level));
    }
    [[nodiscard]] Expr holds(const Expr &cell, const Expr &level) const {
        return is_within(cell, costs >> shift(level));
    }
    // The clamp keeps a cell that is outside the level from overflowing.
    [[nodiscard]] Expr first_cost(const Expr &cell, const Expr &level) const {
        return clamp(cell, 0, costs >> shift(level)) << shift(level);
    }

    // The next three are for the pixel (x, y, n). A coordinate that is too large for an index, or
    // is not finite, is moved to where its windows meet no cell.
    [[nodiscard]] Expr centre() const {
        const Expr far = constant(coords.type(), -0x1p30);
        return choose(is_less(far, given()) && is_less(given(), constant(coords.type(), 0x1p30)),
                      given(), far);
    }
    [[nodiscard]] Expr first_cell(const Expr &level) const {
        return (cast<int>(floor(centre())) >> shift(level)) - radius;
    }
    [[nodiscard]] Expr fraction(const Expr &level) const {
        const Expr start = (first_cell(level) + radius) << shift(level);
        return (centre() - cast(coords.type(), start)) * shrinkage(level);
    }

    // Returns `value`, or NaN where the coordinate is not finite. Bits hide the NaN from Halide.
    [[nodiscard]] Expr marked(const Expr &value) const {
        const Type bits = Halide::Int(value.type().bits());
        return reinterpret(value.type(),
                           select(is_finite_number(given()), reinterpret(bits, value), bits.max()));
    }

private:
    [[nodiscard]] Expr given() const {
        return coords.at(clamp_within(x, coords.width), clamp_within(y, coords.height), 0,
                         clamp_within(n, coords.batch));
    }
};

struct StereoLookup {
    // These two are indexed (x, y, octave, n).
    Func first_cells{"first_cells"}, fractions{"fractions"};
    // These two are indexed (x, y, tap, octave, n), with the tap as c.
    Func run_sums{"run_sums"}, cells{"cells"};
    Func result;
};

// With `upstream`, the result is the gradient for the coordinates.
inline StereoLookup stereo_lookup(const Image &volume, const StereoWindows &windows,
                                  const std::optional<Image> &upstream = {}) {
    StereoLookup s;
    const Expr zero = constant(volume.type(), 0);
    s.first_cells(x, y, octave, n) = windows.first_cell(octave);
    s.fractions(x, y, octave, n) = windows.fraction(octave);

    const Expr cell = s.first_cells(x, y, octave, n) + c;
    const Expr first_cost = windows.first_cost(cell, octave);
    RDom run(0, 1 << (windows.levels - 1), "run");
    run.where(run < 1 << StereoWindows::shift(octave));
    s.run_sums(x, y, c, octave, n) = zero;
    s.run_sums(x, y, c, octave, n) +=
        volume.at(clamp_within(x, volume.width), clamp_within(y, volume.height),
                  clamp_within(first_cost + run, windows.costs), clamp_within(n, volume.batch));
    s.cells(x, y, c, octave, n) =
        choose(windows.holds(cell, octave),
               s.run_sums(x, y, c, octave, n) * windows.shrinkage(octave), zero);

    // Channel k of the samples lies between two cells of one level.
    const auto level_of = [&](const Expr &k) {
        return clamp_within(k / windows.samples(), windows.levels);
    };
    const auto end_of = [&](const Expr &k, int side) -> Expr {
        const Expr tap = clamp_within(k % windows.samples(), windows.samples());
        return s.cells(x, y, tap + side, level_of(k), n);
    };
    if (upstream) {
        const RDom k(0, upstream->channels, "sample");
        const Expr slope = (end_of(k, 1) - end_of(k, 0)) * windows.shrinkage(level_of(k));
        s.result = define("slopes", windows.marked(sum(upstream->at(x, y, k, n) * slope)));
    } else {
        const Expr fraction = s.fractions(x, y, level_of(c), n);
        s.result = define("samples",
                          windows.marked(end_of(c, 0) * (1 - fraction) + end_of(c, 1) * fraction));
    }
    return s;
}

// Returns the gradient for each cost of the cell at `tap` in a window of the pixel (x, y, n).
inline Expr stereo_share(const Image &upstream, const StereoWindows &windows, const Expr &tap,
                         const Expr &level) {
    const auto given = [&](const Expr &i) {
        const Expr k = level * windows.samples() + clamp_within(i, windows.samples());
        return choose(is_within(i, windows.samples()),
                      upstream.at(clamp_within(x, upstream.width), clamp_within(y, upstream.height),
                                  clamp_within(k, upstream.channels),
                                  clamp_within(n, upstream.batch)),
                      constant(upstream.type(), 0));
    };
    const Expr fraction = windows.fraction(level);
    return (given(tap) * (1 - fraction) + given(tap - 1) * fraction) * windows.shrinkage(level);
}

// Returns the gradient for the volume, in which each cost gathers from its cell at every level.
inline Func gathered_stereo_grad(const Image &upstream, const StereoWindows &windows) {
    const RDom level(0, windows.levels, "level");
    const Expr cell = c >> StereoWindows::shift(level);
    const Expr tap = cell - windows.first_cell(level);
    return define("volume_grad", sum(choose(windows.holds(cell, level),
                                            stereo_share(upstream, windows, tap, level),
                                            constant(upstream.type(), 0))));
}

struct ScatteredStereoGrad {
    // These two are indexed (x, y, tap, octave, n), with the tap as c.
    Func first_costs{"first_costs"}, shares{"shares"};
    RDom costs; // These are a cost in its cell, a tap and a level.
    Func totals{"totals"}, result;
};

// Returns the same gradient with each window added to its own pixel's costs, which skips those that
// no window covers. No two pixels meet, so the order of each sum is fixed.
inline ScatteredStereoGrad scattered_stereo_grad(const Image &upstream,
                                                 const StereoWindows &windows) {
    ScatteredStereoGrad s;
    // Cells outside the level are added to spare places past the costs.
    const Expr cell = windows.first_cell(octave) + c;
    s.first_costs(x, y, c, octave, n) =
        select(windows.holds(cell, octave), windows.first_cost(cell, octave), windows.costs);
    s.shares(x, y, c, octave, n) = stereo_share(upstream, windows, c, octave);
    s.costs =
        RDom(0, 1 << (windows.levels - 1), 0, windows.samples() + 1, 0, windows.levels, "costs");
    s.costs.where(s.costs.x < 1 << StereoWindows::shift(s.costs.z));
    const Expr first_cost =
        unsafe_promise_clamped(s.first_costs(x, y, s.costs.y, s.costs.z, n), 0, windows.costs);
    s.totals(x, y, c, n) = constant(upstream.type(), 0);
    s.totals(x, y, first_cost + s.costs.x, n) += s.shares(x, y, s.costs.y, s.costs.z, n);
    s.result = define("volume_grad", s.totals(x, y, c, n));
    return s;
}

} // namespace sylvite::algorithm
