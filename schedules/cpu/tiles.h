// The schedule of any algorithm whose stages are images: tiles in parallel, and in each tile a few
// rows of every stored stage, which slide down it in the first-level cache.
#pragma once

#include "generators/fusion/groups.h"
#include "schedules/cpu/loops.h"
#include "schedules/stages/placement.h"

namespace sylvite::cpu {

struct TiledShape {
    fusion::Form form;
    int channels = 0; // Of the result, where they are known.
    int64_t reach = 0;
    // Then only tiles run in parallel: Halide would size it too large behind a loop fused with n.
    bool is_scratch = false;
};

struct Tiled {

    fusion::GroupKnobs knobs; // With the defaults filled in.
    std::vector<stages::PlacedStage> stages;
    int tile_channels;
};

// Everything that `kept` reads must be endless.
Tiled schedule_tiles(const Kept &kept, const TiledShape &shape, fusion::GroupKnobs knobs,
                     const Target &target);

// Whether a vector of `type` that hangs over an edge is one instruction.
bool has_masked_loads(Type type, const Target &target);

} // namespace sylvite::cpu
