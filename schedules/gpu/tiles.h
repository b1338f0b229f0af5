// The GPU schedule of any algorithm whose stages are images. A block computes a tile, and keeps in
// shared memory the stages whose part of it is small and of a known size. Any other stored stage
// is a whole image in device memory, with a launch of its own.
#pragma once

#include "schedules/gpu/loops.h"
#include "schedules/stages/placement.h"

namespace sylvite::gpu {

struct TiledShape {
    Expr width, channels; // Of the result.
    // Whether neighbours in memory are channels. If this is not a literal, nothing is shared.
    Expr is_interleaved;
    bool holds_pixels = false; // A thread computes every channel, of a literal few.
    bool may_share = true;
};

struct Tiled {
    GroupKnobs knobs; // With the defaults filled in.
    std::vector<stages::PlacedStage> stages;
    stages::Extents tile; // Of the result, when it is wide and deep.
};

// Whether the caller's tensor for this output has dense channels.
inline Expr lies_interleaved(const Func &output) {
    return output.output_buffer().dim(2).stride() == 1;
}

// Everything that `kept` reads must be endless.
Tiled schedule_tiles(const StagedOutput &kept, const TiledShape &shape, const GroupKnobs &knobs);

} // namespace sylvite::gpu
