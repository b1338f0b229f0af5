// The placer decides which stages of a kernel are worth keeping in memory, for any algorithm and on
// any device. It stores a stage when computing it again at each use would cost more than storing
// it.
#pragma once

#include "schedules/knobs.h"
#include "schedules/stages/calls.h"

#include <span>

namespace sylvite::stages {

struct PlacedStage : Stage {
    Placement placement = Placement::inlined;
    bool may_inline = false, may_store = false;
    bool turns = false;        // It is a transposed copy of another stage.
    bool reads_pixels = false; // With what is inlined into it, it loads a tensor or mixes channels.
    bool halves = false;       // With what is inlined into it, it reads something at x / 2.

    [[nodiscard]] bool is_stored() const {
        return placement == Placement::rows || placement == Placement::tile;
    }
};

struct Processor {
    // A processor with vectors may slide its stages, and stores what it would otherwise have to
    // gather or to patch.
    bool has_vectors;
    int cost_of_storing; // This counts operations.
};

// `chosen` overrides the default where that is allowed. The last stage is `result`, which is left
// for the caller to place.
std::vector<PlacedStage> place_stages(const Func &result,
                                      const std::map<std::string, Placement> &chosen,
                                      const Processor &processor);

// Replaces each scalar parameter that has an estimate by that, or if `enlarged` by about twice
// that.
Expr estimated(const Expr &value, bool enlarged = false);

// estimate_extents gives each stage's extents along x, y and c, for one tile of the last stage. An
// extent that cannot be told is 0. Scalar parameters are replaced by their estimates.
using Extents = std::array<int64_t, 3>;
std::vector<Extents> estimate_extents(std::span<const PlacedStage> stages, const Extents &origin,
                                      const Extents &tile, bool enlarged = false);

inline int64_t bytes_of(const PlacedStage &stage, const Extents &extents) {
    int64_t bytes = 0;
    for (const Type &type : stage.func.types()) {
        bytes += type.bytes() * extents[0] * extents[1] * extents[2];
    }
    return bytes;
}

} // namespace sylvite::stages
