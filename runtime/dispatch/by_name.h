// Runs an operator chosen at run time. A program that does so links every kernel.
#pragma once

#include "runtime/catalogue/description/operator.h"
#include "runtime/dispatch/kernel_table.h"
#include "sylvite/tensor.hpp"

#include <vector>

namespace sylvite {

// Uninitialised tensors for the results of `op`: on the host, or on the device of `holder`.
std::vector<Tensor> allocate_outputs(const Operator &op, std::span<const Tensor> inputs,
                                     const Arguments &arguments, sylvite_context *holder = nullptr);

// With its own kernels, unless given other `kernels`.
void apply_into(const Operator &op, sylvite_context *context, std::span<const Tensor> inputs,
                const Arguments &arguments, std::span<const Tensor> outputs,
                const KernelTable *kernels = nullptr);

inline TensorType type_of(const Tensor &tensor) {
    const DLTensor described = tensor;
    return type_of(view_of_shape(&described, "the tensor"));
}

} // namespace sylvite
