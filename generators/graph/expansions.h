// Nonlinear filters, spelled out in arithmetic, definitions by index and linear operators. Forward
// mode differentiates these in their place.
#pragma once

#include "generators/graph/builder.h"

namespace sylvite::language {

// Adds nodes, of which the last is returned and equals the call `node` to within rounding. It gives
// none, and adds nothing, for a call that has no expansion.
std::optional<NodeId> expanded(Builder &builder, const Node &node);

// New variables for the axes of an image. An axis that the image leaves out has the index 0.
struct ImageIndices {
    ImageIndices(Terms &terms, const TensorType &type, Layout axes);

    // The element at n, h, w and c of an image of any rank.
    TermId read(Builder &builder, NodeId image, Extension extension = {}) const;

    Layout layout;
    std::vector<TermId> all;
    TermId n, h, w, c;
};

} // namespace sylvite::language
