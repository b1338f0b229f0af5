// Chooses and launches the prebuilt kernels of a call.
#pragma once

#include "runtime/dispatch/invocation.h"
#include "runtime/dispatch/kernel_table.h"

namespace sylvite {

// Computes every output, by the operator's subgraph if the call has one.
void run_prebuilt(Invocation &invocation, const KernelTable &table);

} // namespace sylvite
