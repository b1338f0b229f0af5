// Which stages of a kernel are worth keeping in memory, for any algorithm and on any device.
#pragma once

#include "schedules/fusion/knobs.h"
#include "schedules/stages/calls.h"

namespace sylvite::stages {

using fusion::Placement;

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

// `chosen` overrides the default where that is allowed. The last stage is `result`, which is left
// for the caller to place. Stages are kept in `rows` only if `may_slide`.
std::vector<PlacedStage>
place_stages(const Func &result, const std::map<std::string, Placement> &chosen, bool may_slide);

// The extents along x, y and c of each stage, for a tile of the result with these. Scalar
// parameters count as their estimates. An extent that cannot be told is 0.
using Extents = std::array<int64_t, 3>;
std::vector<Extents> estimate_extents(const std::vector<PlacedStage> &stages, const Extents &origin,
                                      const Extents &tile);

} // namespace sylvite::stages
