// The language's arithmetic is strict, which keeps NumPy's results for NaN and infinity but rules
// out FMA. This frees a product and the sum that takes it, where no compiler can misuse that.
#pragma once

#include "schedules/rewriting/ranges.h"

namespace sylvite::rewriting {

// `values` are those of one stage.
std::vector<Expr> contracted(const std::vector<Expr> &values, Ranges &ranges);

} // namespace sylvite::rewriting
