// The one path from a caller to an operator's kernels. These throw sylvite::Error.
#pragma once

#include "runtime/ops/dispatch/invocation.h"

namespace sylvite {

// An optional input may be null, or left off the end.
using Tensors = std::span<const DLTensor *const>;

OutputTypes infer_outputs(const Operator &op, Tensors inputs, const Arguments &arguments);

// A program that uses this links every kernel.
Runner runner_of(const Operator &op);

// Makes every check before it runs anything.
void invoke(const Operator &op, Runner runner, sylvite_context *context, Tensors inputs,
            const Arguments &arguments, Tensors outputs);

sylvite_shape shape_of(const TensorType &type);

} // namespace sylvite
