// Operators whose kernel, matrix or boxes are a tensor. Each is a definition by index, and so has
// gradients for that tensor too.
#pragma once

#include "generators/graph/builder.h"

namespace sylvite::language {

// `call` has the other arguments of convolve.
NodeId convolved_with(Builder &builder, NodeId image, NodeId kernel, const OperatorCall &call);

// `call` has the other arguments of warp_affine or warp_perspective. A batch of images may have a
// batch of matrices.
NodeId warped_by(Builder &builder, NodeId image, NodeId matrix, const OperatorCall &call);

// Each pixel of a box's picture is the mean of a grid of bilinear samples. Its side is `samples`,
// or with 0 the number of the image's pixels that it covers, rounded up.
NodeId cropped_and_resized(Builder &builder, NodeId image, NodeId boxes,
                           const std::array<Size, 2> &size, int64_t samples, Layout layout);

} // namespace sylvite::language
