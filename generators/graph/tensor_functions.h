// Functions of whole tensors that are definitions by index, or scans. They have NumPy's meanings.
#pragma once

#include "generators/graph/builder.h"

namespace sylvite::language {

// Reduces along `axes`, or along all of them if none is given. No `reduction` stands for the mean.
NodeId reduced_along(Builder &builder, std::optional<Reduction> reduction, NodeId tensor,
                     const std::optional<std::vector<int64_t>> &axes, bool keeps_axes);

NodeId matrix_product(Builder &builder, NodeId a, NodeId b);

// NumPy's indexing with arrays, where `indices` has the tensors of integers for some of the axes.
// Their broadcast shape takes the place of those axes if `stays_in_place`, and otherwise comes
// first.
NodeId taken(Builder &builder, NodeId tensor, const std::map<int, NodeId> &indices,
             bool stays_in_place, Extension extension);

NodeId stacked(Builder &builder, std::vector<NodeId> parts, int64_t axis);

// y[i] = x[i] + gain * y[i - 1] along `axis`. With no gain it is a running sum, exact for integers.
NodeId scanned(Builder &builder, NodeId x, std::optional<NodeId> gain, int64_t axis,
               bool is_reversed);

} // namespace sylvite::language
