// Runs a chain on one page of a job's files, in the least time and memory that the chain allows.
#pragma once

#include "apps/filter/chain.h"
#include "apps/jobs/job.h"

namespace sylvite {

// With `decodes_fully`, no JPEG is shrunk while it is decoded.
void run_on_page(const Chain &chain, const Context &context, bool decodes_fully,
                 io::Conversion &files, Times &times);

} // namespace sylvite
