// This schedules an algorithm on a GPU so that each thread owns an aligned vector, and slides it
// down a band of rows with every stage in registers. There is one launch, and no stage is shared.
//
// Halide's own loops could do that only by unrolling the whole band, and would test each element
// against the border. So the algorithm is written out for one thread, as a lowered statement.
#pragma once

#include "schedules/gpu/vectors/accesses.h"
#include "schedules/knobs.h"

namespace sylvite::gpu {

using namespace algorithm; // NOLINT(google-build-using-namespace): schedules name its Vars.

struct VectorShape {
    // A tensor whose storage is `any` is read an element at a time. Lanes are left to the schedule.
    std::vector<vectors::Tensor> inputs;
    vectors::Tensor result;    // Its buffer is left out.
    bool holds_pixels = false; // One thread computes every channel, of which there are a few.
    int pixel = 1;             // The width of flat rows is a multiple of this.
    int least_width = 1;       // This counts pixels, and the launch must guarantee it.
    int lanes = 0;             // Where this is 0, the schedule chooses.
};

struct Vectored {
    ir::Stmt statement;
    std::vector<int> lanes; // These are for each input, and then for the results.
    GroupKnobs knobs;       // These have the defaults filled in.
    std::string summary;    // This is for `explain`.
    double instructions;    // This estimates them for each element.
};

// The algorithm reads the inputs' buffers at any position, with no clamp. There is no result if it
// has loops of unknown length or too many values for registers, or if it is free to choose and
// sharing its stages would be cheaper. `output.result` is left with a definition that only gives
// the types.
std::optional<Vectored> schedule_vectors(StagedOutput &output, VectorShape shape,
                                         const GroupKnobs &knobs, const Halide::Target &target);

} // namespace sylvite::gpu
