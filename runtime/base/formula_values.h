// Evaluates a pipeline's formulas for one call.
#pragma once

#include "runtime/base/formula.h"

#include <functional>
#include <vector>

namespace sylvite {

// Gives the value of each of `items`. `extent(input, axis)` gives an extent of the call's inputs,
// `param(place)` the value of a param, and `formula_of` gives an item's formula.
template <typename Items, typename Extent, typename Param, typename FormulaOf = std::identity>
std::vector<int64_t> formula_values(const Items &items, const Extent &extent, const Param &param,
                                    const FormulaOf &formula_of = {}) {
    std::vector<int64_t> values;
    values.reserve(items.size());
    for (const auto &item : items) {
        const auto &[kind, a, b] = std::invoke(formula_of, item);
        values.push_back(kind == Formula::Kind::constant ? a
                         : kind == Formula::Kind::extent ? extent(a, b)
                         : kind == Formula::Kind::param  ? param(a)
                                                         : combine(kind, values[a], values[b]));
    }
    return values;
}

} // namespace sylvite
