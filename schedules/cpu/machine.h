// A schedule can size its blocks by the machine that runs it. The runtime's hooks answer these.
// The values of a result must not depend on them.
#pragma once

#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

// Returns how many f32 one core's data cache holds, at level 1 or 2.
inline Expr floats_in_cache(int level) {
    return ir::Call::make(Halide::Int(32), "halide_cache_bytes", {level}, ir::Call::PureExtern) / 4;
}

// Returns how many threads share the kernel's loops.
inline Expr thread_count() {
    return ir::Call::make(Halide::Int(32), "halide_thread_count", {Halide::user_context_value()},
                          ir::Call::PureExtern);
}

// Returns the size of even pieces of `total`, none of which is larger than `most`, or than 1.
inline Expr even_piece(const Expr &total, const Expr &most) {
    return max(ceil_div(total, max(ceil_div(total, max(most, 1)), 1)), 1);
}

// Returns the size of even pieces too, of which each makes `tasks` tasks. There are as many more
// pieces as it takes to leave no thread idle at the end.
inline Expr shared_piece(const Expr &total, const Expr &most, const Expr &tasks) {
    const Expr threads = thread_count();
    // With this many tasks, the last few do not matter. The limits keep the products small.
    const Expr plenty = 8 * threads;
    const Expr each = clamp(tasks, 1, plenty);
    const Expr fewest = max(ceil_div(total, max(most, 1)), 1);
    const Expr rounded = ceil_div(ceil_div(min(fewest, plenty) * each, threads) * threads, each);
    return max(ceil_div(total, select(min(fewest, plenty) * each < plenty, rounded, fewest)), 1);
}

} // namespace sylvite::cpu
