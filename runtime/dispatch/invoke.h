// The one path from a caller to an operator's kernels. These throw sylvite::Error.
#pragma once

#include "runtime/dispatch/invocation.h"
#include "runtime/dispatch/kernel_table.h"

namespace sylvite {

// An optional input may be null, or left off the end.
using Tensors = std::span<const DLTensor *const>;

OutputTypes infer_outputs(const Operator &op, Tensors inputs, const Arguments &arguments);

// A program that uses this links every kernel.
const KernelTable &kernels_of(const Operator &op);

// Makes every check before it runs anything. One of two outputs may be null, and is not computed.
void invoke(const Operator &op, const KernelTable &kernels, sylvite_context *context,
            Tensors inputs, const Arguments &arguments, Tensors outputs);

// On the CPU, for an operator with the derived parameters source_top and result_top. The caller has
// made the checks for the whole image, and `input` holds every row that `output` depends on.
void invoke_on_strip(const Operator &op, const KernelTable &kernels, sylvite_context *context,
                     const DLTensor &input, const Arguments &arguments, const DLTensor &output,
                     const StripPlace &place);

sylvite_shape shape_of(const TensorType &type);

} // namespace sylvite
