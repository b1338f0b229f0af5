// A pipeline's kernel has literals where a prebuilt one has arguments, so much of its arithmetic
// can be made cheaper. The rewrites work on Halide's own expressions, and so apply to operators and
// to the user's arithmetic alike.
#pragma once

#include "schedules/stages/placement.h"

namespace sylvite::rewriting {

struct Kernel {
    Func result;
    int channels = 0;          // It is the result's number if they are computed together.
    bool few_channels = false; // The result has no more than four.
    bool has_rows = false;     // Vectors run along x.
};

struct Rewritten {
    // These are the stages as the algorithm has them, which are what a schedule record names.
    std::vector<stages::PlacedStage> chosen;
    // These are the stages to schedule. One that stands for a chosen stage has its key.
    std::vector<stages::PlacedStage> stages;
};

// Places the stages of `kernel`, and changes their definitions. In order, it merges twins, inlines,
// and then for a processor with vectors uses guards, tabulates curves and narrows types.
Rewritten rewrite(const Kernel &kernel, const std::map<std::string, Placement> &placements,
                  stages::Processor processor, const Halide::Target &target);

} // namespace sylvite::rewriting
