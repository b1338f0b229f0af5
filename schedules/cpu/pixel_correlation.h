// With vectors along x, a task packs all that it reads into its own core's caches.
//
// Registers: 3 rows by 3 offsets take 9 for sums and 4 for operands, of AVX2's 16, and the
// gradient's 3 rows by 4 channels take all 16. Where there are 32, the sums are 3 by 9, or 3 by 8.
// Caches: the panels that one pass of a register tile reads take 12 KiB of the first level, or 24
// under AVX-512, where the next tiles find them. What a task packs takes three quarters of the
// second level, since longer strips pack fewer rows twice. The gradient of many offsets gives its
// padded channels one quarter, and lets its weights fill the whole, because they are read in order.
// Runs and strips follow the caches found at run time.
#pragma once

#include "generators/algorithms/correlation_lattice.h"
#include "generators/algorithms/pixel_correlation.h"
#include "schedules/cpu/register_tiles.h"

namespace sylvite::cpu {

// Longer strips would save little packing, and leave few tasks. A task reads too little of each row
// for the CPU to see a stream, so it fetches the rows below.
inline GroupKnobs usual_pixel_knobs(const CorrelationKnobs &tile, const Target &target) {
    return {.tile_width = 8 * lanes_of(Halide::Float(32), target),
            .tile_height = 40,
            .prefetch_rows = 2,
            .band_rows = tile.band_rows,
            .register_width = tile.across};
}

// Returns how many steps of a sum have their panels in half of a cache of `floats`.
inline Expr steps_within(const Expr &floats, const PixelForm &form) {
    return floats / (2 * form.band_rows * form.lanes);
}

inline Expr steps_in_cache(const PixelForm &form) {
    return steps_within(floats_in_cache(1), form);
}

// Passes decide the order of a sum, and so its last bits. The gradient's are therefore cut for the
// smallest first level, of 32 KiB, on every CPU.
inline Expr steps_in_pass(const PixelForm &form) {
    return steps_within((32 << 10) / 4, form);
}

// Completes the form of a correlation. With `most_channels` of 0 it has one pass.
inline void cut_correlation(PixelLoops &loops, const PixelProblem &problem, int most_channels) {
    PixelForm &form = loops.form;
    if (most_channels > 0) {
        form.pass_size = even_piece(problem.group_channels, most_channels);
    }
    // A strip's panels have this many more rows than it has.
    const Expr more = problem.depth() - 1;
    const Expr fitting = floats_in_cache(2) * 3 / 4 / loops.columns_of(problem.volume) /
                         form.pass_size_or(problem.group_channels);
    loops.cut_strips(problem, max(fitting - more, more));
}

// The gradient has two nests.
enum class Offsets : uint8_t {
    // One pass takes them all. A band's weights are packed just
    // before they are used, once for each block of channels.
    few,
    // A strip's weights are packed once, and taps that lie in the padding are left out.
    many,
};

// Completes the form of a gradient of `size`.
inline void cut_gradient(PixelLoops &loops, const CorrelationGradProblem &problem,
                         const Image &size, const Expr &groups, Offsets offsets, bool has_passes) {
    PixelForm &form = loops.form;
    const CorrelationAxis<Expr> &columns = problem.columns;
    const CorrelationAxis<Expr> &rows = problem.rows;
    const Expr half = floats_in_cache(2) / 2;
    const bool are_few = offsets == Offsets::few;
    const Expr for_padded = are_few ? half * 3 / 2 : half / 2;
    if (has_passes && !are_few) {
        form.pass_size =
            even_piece(rows.offsets - (form.band_rows - 1), steps_in_pass(form) / columns.offsets);
    }
    const Expr width = loops.columns_of(size);
    const Expr padded_width = width + columns.offsets * columns.offset_step;
    // A strip of few offsets leaves room for a block of this many channels.
    constexpr int kUsualBlock = 32;
    loops.cut_strips(size, rows.offset_step, groups,
                     are_few ? for_padded / kUsualBlock / padded_width - rows.offsets
                             : 2 * half / width / columns.offsets / rows.offsets);
    const Expr padded_rows = min(form.strip_size * form.band_rows + rows.offsets,
                                 ceil_div(size.height, rows.offset_step));
    const Expr fitting = for_padded / form.across / padded_width / padded_rows;
    form.block_channels =
        form.across * even_piece(ceil_div(problem.group_channels, form.across), fitting);
}

// Returns the length of a padded row, which has `margin` more columns than a task. Halide's own
// formula for it is so long that LLVM works it out again at each step of a sum. An odd number of
// lines spreads a column over the cache's sets.
inline Expr padded_row(const Expr &columns, const Expr &margin) {
    constexpr int kLine = 16;
    return (ceil_div(columns + margin, kLine) / 2 * 2 + 1) * kLine;
}

// These are the loops that both directions have, in the update of the result.
struct PixelTiles {
    Var lane{"lane"}, run{"run"}, tile_x{"tile_x"};
    RVar in_tile{"in_tile"}, tiles{"tiles"};

    // `order` has the loops between a register tile and a task, innermost first. A run has
    // `run_vectors` steps of x. Returns the loop over tasks.
    RVar nest(PixelCorrelation &s, std::vector<VarOrRVar> order, const PixelLoops &loops,
              const Expr &run_vectors) const {
        const int lanes = loops.form.lanes;
        sum_tile_in_registers(s.dot, {s.result, order.front()}, loops.form);
        s.panels.bound(x, 0, lanes).never_partition_all().vectorize(x);
        s.padded.split(x, x, lane, lanes, TailStrategy::RoundUp)
            .vectorize(lane)
            .never_partition_all();
        Stage stores = s.result.update();
        stores.split(x, x, lane, lanes, TailStrategy::GuardWithIf)
            .split(x, tile_x, x, loops.width / lanes, TailStrategy::GuardWithIf)
            .split(x, run, x, run_vectors, TailStrategy::GuardWithIf)
            .split(s.place[1], tiles, in_tile, loops.form.across, TailStrategy::GuardWithIf)
            .vectorize(lane)
            .unroll(s.place[0])
            .unroll(in_tile);
        order.insert(order.begin(), {lane, s.place[0], in_tile});
        constexpr int kStrips = 5;
        return nest_in_tasks(stores, order, tile_x, s.place, kStrips);
    }
};

inline void schedule_pixel_correlation(PixelCorrelation s, const PixelLoops &loops,
                                       const PixelProblem &problem) {
    const PixelTiles t;
    const RVar bands = s.place[2];
    const RVar rows = s.place[3];
    const RVar passes = s.place[4];
    const Expr channels = loops.form.pass_size_or(problem.group_channels);
    // The tiles of a run share the work on their addresses. Their panels fit the first level.
    t.nest(s, {x, t.tiles, t.run, bands, rows, passes}, loops,
           even_piece(loops.width / loops.form.lanes, steps_in_cache(loops.form) / channels));
    // Packing reads along rows. An odd number of lines between panels spreads its stores over the
    // cache's sets.
    const int in_line = std::max(16 / loops.form.lanes, 1);
    s.panels.compute_at(s.result, passes)
        .reorder(x, panel, c, y)
        .reorder_storage(x, c, panel, y)
        .bound_storage(c, (ceil_div(channels, in_line) / 2 * 2 + 1) * in_line);
    const Expr offsets = ceil_div(problem.width(), loops.form.across) * loops.form.across;
    s.padded.compute_at(s.result, rows)
        .bound_storage(
            x, padded_row(loops.columns_of(problem.volume), (offsets - 1) * problem.column_step));
}

inline void schedule_pixel_correlation_grad(PixelCorrelation s, const PixelLoops &loops,
                                            Offsets offsets, const CorrelationGradProblem &problem,
                                            const Image &size, const Target &target) {
    const CorrelationAxis<Expr> &columns = problem.columns;
    const Expr taps = columns.offsets * problem.rows.offsets;
    const PixelTiles t;
    const RVar passes = s.place[2];
    const RVar bands = s.place[3];
    const RVar blocks = s.place[4];
    const int vectors = loops.width / loops.form.lanes;
    if (offsets == Offsets::few) {
        t.nest(s, {x, t.tiles, passes, t.run, bands, blocks}, loops,
               even_piece(vectors, 2 * steps_in_cache(loops.form) / taps));
        s.panels.compute_at(s.result, bands);
        // With 24 sums, LLVM would spill in an unrolled row of offsets.
        const bool unrolls = vector_registers(target) == 16;
        for (int i = 0; unrolls && i < s.dot.num_update_definitions(); ++i) {
            s.dot.update(i).unroll(s.dot.rvars(i).front());
        }
    } else {
        s.panels.compute_at(s.result,
                            t.nest(s, {t.tiles, passes, x, t.run, bands, blocks}, loops, vectors));
    }
    s.panels.reorder(x, panel, dx, dy, y).partition(panel, Halide::Partition::Auto);
    s.padded.compute_at(s.result, blocks)
        .bound_storage(x, padded_row(offsets == Offsets::few ? loops.width : loops.columns_of(size),
                                     (columns.offsets - 1) * columns.offset_step))
        .partition(x, Halide::Partition::Auto);
    for (Func &table : s.tables) {
        if (table.has_update_definition()) {
            table.compute_root();
        }
    }
}

inline void schedule_lattice(const Lattice &lattice, Func coarse, Func result,
                             const Target &target) {
    const int lanes = lanes_of(lattice.samples.type(), target);
    in_whole_vectors(lattice.samples.at, LoopLevel::root(), x, lanes);
    run_in_parallel(lattice.samples.at, {c, n});
    coarse.compute_root();
    result.vectorize(x, lanes, TailStrategy::GuardWithIf);
    run_in_parallel(result, {c, n});
    run_in_parallel(result.update(), {c, n});
}

} // namespace sylvite::cpu
