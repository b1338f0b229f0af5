// Runs a composite operator as one prebuilt call after another, through scratch memory.
#pragma once

#include "runtime/dispatch/invocation.h"
#include "runtime/dispatch/kernel_table.h"

namespace sylvite {

// `table` is that of the composite operator. Its parts have the kernels of the steps.
void run_subgraph(Invocation &invocation, const Subgraph &steps, const KernelTable &table);

} // namespace sylvite
