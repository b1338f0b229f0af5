// This schedules any algorithm whose stages are images. Tiles run in parallel. Each tile keeps a
// few rows of every stored stage, which slide down it in the first-level cache.
#pragma once

#include "schedules/cpu/loops.h"
#include "schedules/lowering/streaming.h"
#include "schedules/stages/placement.h"
#include "schedules/vector_axis.h"

namespace sylvite::cpu {

struct TiledShape {
    VectorAxis vector_axis;
    int channels = 0; // These are the result's channels, where they are known.
    int64_t halo = 0;
    // If the result is scratch, only its tiles run in parallel: Halide would size it too large
    // behind a loop fused with n.
    bool is_scratch = false;
    bool rewrites = false; // Its arguments are literals, so it gains from schedules/rewriting.
};

struct Tiled {
    GroupKnobs knobs; // These have the defaults filled in.
    // These are as the algorithm has them, and as they are scheduled once they are rewritten.
    std::vector<stages::PlacedStage> chosen, stages;
    int tile_channels;
};

// Everything that `kept` reads must be safe to over-read.
Tiled schedule_tiles(const StagedOutput &kept, const TiledShape &shape, GroupKnobs knobs,
                     const Target &target);

// Says whether loading a vector of `type` that hangs over an edge is one instruction.
bool has_masked_loads(Type type, const Target &target);

inline Streaming streaming_of(const GroupKnobs &knobs, const Halide::Target &target) {
    const int bytes = std::max(knobs.prefetch, 0);
    return target.has_gpu_feature() ? Streaming()
                                    : Streaming{bytes, bytes, std::max(knobs.prefetch_rows, 0)};
}

} // namespace sylvite::cpu
