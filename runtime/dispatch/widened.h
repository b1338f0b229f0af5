// Only the usual calls on halves have kernels of their own. The others go through copies in f32.
#pragma once

#include "runtime/dispatch/invocation.h"
#include "runtime/dispatch/kernel_table.h"

namespace sylvite {

// An operator that takes any type only moves its elements.
inline bool computes_halves(const Invocation &invocation) {
    return is_half(invocation.inputs[0].type) && !invocation.op.inputs[0].types.empty();
}

// Widens the halves among the inputs into scratch, makes the call, and rounds its results.
void run_widened(Invocation &invocation, const KernelTable &table);

} // namespace sylvite
