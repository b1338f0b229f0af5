// A pipeline is scheduled for a typical call, whose sizes stand in for those that are left free.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::fusion {

// Each formula's value for a typical call: `extents` has the shapes of such inputs as are known.
// After the inputs, it may have one number for each param that is a size.
std::vector<int64_t> estimate_sizes(const language::Graph &graph,
                                    const std::vector<std::vector<int64_t>> &extents = {});

inline int64_t estimate_of(const Size &size, const std::vector<int64_t> &estimates) {
    return size.offset() + (size.is_known() ? 0 : estimates.at(size.symbol()->index));
}

inline double elements_of(const TensorType &type, const std::vector<int64_t> &estimates) {
    double elements = 1;
    for (const Size &extent : type.shape()) {
        elements *= static_cast<double>(std::max<int64_t>(estimate_of(extent, estimates), 0));
    }
    return elements;
}

} // namespace sylvite::fusion
