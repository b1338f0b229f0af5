// Which stages of a kernel are worth keeping in memory, for any algorithm and on any device.
#pragma once

#include "schedules/knobs.h"
#include "schedules/stages/calls.h"

#include <span>

namespace sylvite::stages {

struct PlacedStage : Stage {
    Placement placement = Placement::inlined;
    bool may_inline = false, may_store = false;
    bool turns = false;        // It is a copy of a stage that has the other order of axes.
    bool reads_pixels = false; // With what is inlined into it, it loads a tensor or mixes channels.
    bool halves = false;       // Likewise, it reads something at x / 2.

    [[nodiscard]] bool is_stored() const {
        return placement == Placement::rows || placement == Placement::tile;
    }
};

struct Processor {
    // Its stages may slide, and it stores what it would otherwise have to gather or to patch.
    bool has_vectors;
    int cost_of_storing; // In operations.
};

// `chosen` overrides the default where that is allowed. The last stage is `result`, which is left
// for the caller to place.
std::vector<PlacedStage> place_stages(const Func &result,
                                      const std::map<std::string, Placement> &chosen,
                                      const Processor &processor);

// With each scalar parameter that has an estimate replaced by that, or if `enlarged` by twice that.
Expr estimated(const Expr &value, bool enlarged = false);

// The extents along x, y and c of each stage, for a tile of the last with these. An extent that
// cannot be told is 0. Scalar parameters are estimated.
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
