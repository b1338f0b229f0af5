// Each step of a recurrence waits for the one before, so vectors and threads run across its other
// axes.
#pragma once

#include "generators/algorithms/recurrence.h"
#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// For a recurrence that does not run along `across`, which is the axis of the vectors. A strip is a
// page of each row, and its previous row stays in the first-level cache.
inline void schedule_recurrence_across(Recurrence s, const Var &axis, const Var &across,
                                       const Target &target) {
    const int lanes = 2 * lanes_of(s.result.type(), target);
    const Var strip("strip");
    const Var lane("lane");
    for (const int update : {0, 1}) {
        Stage stage = s.result.update(update);
        stage.split(across, across, lane, lanes, TailStrategy::GuardWithIf)
            .vectorize(lane)
            .split(across, strip, across, 4096 / s.result.type().bytes() / lanes,
                   TailStrategy::GuardWithIf);
        std::vector<Var> outer{strip};
        for (const Var &other : {x, y, c, n}) {
            if (!other.same_as(axis) && !other.same_as(across)) {
                outer.push_back(other);
            }
        }
        std::vector<VarOrRVar> order{lane, across, (update == 0 ? s.first : s.others).x};
        order.insert(order.end(), outer.begin(), outer.end());
        stage.reorder(order).never_partition_all().partition(across, Halide::Partition::Auto);
        run_in_parallel(stage, outer);
    }
}

// For one that runs along the axis of the vectors, where there are no rows to put in their lanes.
inline void schedule_scalar_recurrence(Recurrence s, const Var &axis) {
    std::vector<Var> outer{x, y, c, n};
    std::erase_if(outer, [&](const Var &other) { return other.same_as(axis); });
    s.result.update(0).unscheduled();
    run_in_parallel(s.result.update(1), outer);
}

// For one that runs along x. Bands of rows are transposed in blocks, so that each row is a lane,
// and then transposed back. This returns the result.
inline Func schedule_recurrence_along_rows(Recurrence s, const std::vector<bool> &varies,
                                           const Target &target) {
    const int side = lanes_of(s.result.type(), target);
    // Two vectors of rows hide some of the latency of a step.
    const int rows = 2 * side;
    const Var band("band");
    const Var lane("lane");
    const Var line("line");
    const Var half("half");
    Func block = define("block", s.result(x, y, c, n));
    Func result = define("result", block(x, y, c, n));
    result.split(y, band, y, rows, TailStrategy::GuardWithIf)
        .split(y, half, y, side, TailStrategy::GuardWithIf)
        .split(x, x, lane, side, TailStrategy::GuardWithIf)
        .reorder(lane, y, x, half)
        .vectorize(lane)
        .unroll(y)
        .never_partition_all()
        .partition(x, Halide::Partition::Auto);
    const LoopLevel task(result, run_in_parallel(result, {band, c, n}));
    const auto whole_block = [&](Func func) {
        return func.bound_extent(x, side)
            .bound_extent(y, side)
            .bound_extent(c, 1)
            .bound_extent(n, 1)
            .store_in(MemoryType::Register);
    };
    whole_block(block).compute_at(result, x).vectorize(x).unroll(y);
    whole_block(s.result.in(block)).compute_at(result, x).vectorize(y).unroll(x);
    s.result.compute_at(task).reorder_storage(y, x, c, n).bound_extent(y, rows);
    s.result.update(0).reorder(y, s.first.x).vectorize(y);
    s.result.update(1).reorder(y, s.others.x).vectorize(y);
    for (size_t i = 0; i < s.operands.size(); ++i) {
        if (varies[i]) {
            Func turned = s.operands[i].in(s.result);
            turned.compute_at(task)
                .reorder_storage(y, x, c, n)
                .tile(y, x, lane, line, side, side, TailStrategy::RoundUp)
                .reorder(lane, line, x, y)
                .vectorize(lane)
                .unroll(line)
                .never_partition_all()
                .partition(x, Halide::Partition::Auto);
            whole_block(s.operands[i]).compute_at(turned, x).vectorize(x).unroll(y);
        }
    }
    return result;
}

} // namespace sylvite::cpu
