// The CPU schedules share these helpers.
#pragma once

#include "generators/algorithms/border.h"
#include "schedules/stages/calls.h"

#include <span>

namespace sylvite::cpu {

using namespace algorithm; // NOLINT(google-build-using-namespace): schedules name its Vars.
using Halide::LoopLevel;
using Halide::MemoryType;
using Halide::RVar;
using Halide::Stage;
using Halide::TailStrategy;
using Halide::Target;
using Halide::VarOrRVar;
using stages::definitions_of;

inline int lanes_of(Type type, const Target &target) {
    return target.natural_vector_size(type);
}

inline int vector_registers(const Target &target) {
    return target.arch == Target::X86 && !target.has_feature(Target::AVX512_Skylake) ? 16 : 32;
}

// Joins nested loops, innermost first, into one parallel loop, and returns it.
inline Var run_in_parallel(Stage stage, const std::vector<Var> &loops) {
    const Var task("task");
    stage.rename(loops.front(), task);
    for (const Var &outer : std::span(loops).subspan(1)) {
        stage.fuse(task, outer, task);
    }
    stage.parallel(task).never_partition({task});
    return task;
}

// Leaves `axis` counting vectors. A tile that is then cut from it stops at the last vector, where
// one cut before would go on to its full width with empty masks.
inline Func in_vectors(Func result, int lanes, const Var &axis = x) {
    const Var lane("lane");
    return result.split(axis, axis, lane, lanes, TailStrategy::GuardWithIf).vectorize(lane);
}

// Returns enough rows for a task's own cost not to matter.
inline Expr rows_per_task(const Expr &row_elements, const Expr &height, int elements = 16384) {
    return max(min(elements / max(row_elements, 1), height), 1);
}

// Shares strips of rows between threads. y is left as the row within a strip.
inline Var parallel_strips(Stage stage, const Expr &rows, std::vector<Var> outer = {c, n}) {
    const Var strip("strip");
    stage.split(y, strip, y, rows, TailStrategy::GuardWithIf).never_partition({y});
    outer.insert(outer.begin(), strip);
    return run_in_parallel(stage, outer);
}

// Schedules an output that is a plain function of each position of its dense rows.
inline Var schedule_rows(Func result, const Expr &width, const Expr &height, int lanes) {
    result.vectorize(x, lanes, TailStrategy::GuardWithIf);
    return parallel_strips(result, rows_per_task(width, height));
}

// Computes a stage in scratch in whole vectors along `axis`, so what it reads must be safe to
// over-read.
inline void in_whole_vectors(Func func, const LoopLevel &level, const Var &axis, int lanes) {
    func.compute_at(level).align_storage(axis, lanes);
    if (axis.same_as(c)) {
        func.reorder_storage(c, x, y, n);
    }
    for (Stage stage : definitions_of(func)) {
        if (axis.same_as(c)) {
            stage.reorder(c, x);
        }
        stage.never_partition_all().vectorize(axis, lanes, TailStrategy::RoundUp);
        stage.partition(axis, Halide::Partition::Auto);
    }
}

} // namespace sylvite::cpu
