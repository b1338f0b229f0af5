// On a device, a group may have quicker kernels for tensors that hold aligned vectors.
#pragma once

#include "generators/emit/pipeline/group_kernel.h"

namespace sylvite::aot {

// Returns a device's kernels for tensors that hold aligned vectors, which go before the general
// one.
std::vector<GroupKernel> define_aligned(const language::Graph &graph, const fusion::Group &group,
                                        const GroupKnobs &knobs, const Halide::Target &target,
                                        const std::vector<int64_t> &estimates);

} // namespace sylvite::aot
