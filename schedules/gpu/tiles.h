// This schedules any algorithm whose stages are images on a GPU. A block computes a tile, and keeps
// in shared memory the stages whose part of it is small and of a known size. Any other stored stage
// is a whole image in device memory, with a launch of its own.
#pragma once

#include "schedules/gpu/loops.h"
#include "schedules/stages/placement.h"

namespace sylvite::gpu {

struct TiledShape {
    Expr width, channels; // These are the result's.
    // This says whether neighbours in memory are channels. If it is not a literal, nothing is
    // shared.
    Expr is_interleaved;
    // One thread computes every channel. Their number must be a small literal.
    bool holds_pixels = false;
    bool may_share = true;
};

struct Tiled {
    GroupKnobs knobs; // These have the defaults filled in.
    std::vector<stages::PlacedStage> stages;
    // This is the result's tile, for an image wide and deep enough to fill it.
    stages::Extents tile;
};

// Says whether the caller's tensor for this output has dense channels.
inline Expr lies_interleaved(const Func &output) {
    return output.output_buffer().dim(2).stride() == 1;
}

// Everything that `kept` reads must be safe to over-read.
Tiled schedule_tiles(const StagedOutput &kept, const TiledShape &shape, const GroupKnobs &knobs);

} // namespace sylvite::gpu
