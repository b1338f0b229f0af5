// Runs a chain of local operators from file to file, holding only a few strips of rows.
#pragma once

#include "apps/filter/chain.h"
#include "apps/filter/strip_step.h"
#include "apps/filter/times.h"
#include "apps/imageio/input_file.h"
#include "apps/imageio/output_file.h"

namespace sylvite {

// Each strip of the result is made apart from the others, from the input's rows that it needs.
struct StripPlan {
    // None if some call needs its whole input. `fitted` must outlive this.
    static std::optional<StripPlan> of(const FittedChain &fitted);

    const FittedChain &fitted;
    std::vector<StripStep> steps{};
    int64_t strip_rows = 1;

    [[nodiscard]] int64_t height() const { return fitted.types.back().extents[0].value(); }
    [[nodiscard]] int64_t strips() const { return (height() + strip_rows - 1) / strip_rows; }
    // The rows needed of the input, and then of each call's result.
    [[nodiscard]] std::vector<IndexRange> rows_for(IndexRange wanted) const;
};

// Strips are decoded and encoded in order, while other threads filter their neighbours.
void run_in_strips(const StripPlan &plan, io::InputFile &input, io::OutputFile &output, int threads,
                   Times &times);

} // namespace sylvite
