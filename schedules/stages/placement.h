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
    // With what is inlined into it, it reads something at x / 2, or at y / 2.
    bool halves_columns = false, halves_rows = false;
    bool has_phases = false; // Likewise, it reads another image for odd columns than for even.
    bool sums_taps = false;  // It, or what is inlined into it, has a loop over taps.
    bool is_strided = false; // Some reader takes only a share of its columns.
    int repeats = 0;         // Each element would be computed this often if it were inlined.
    int reader = -1; // It is read for this stage, which is stored or last, and perhaps others.

    [[nodiscard]] bool is_stored() const {
        return placement == Placement::rows || placement == Placement::tile;
    }
};

struct Processor {
    // A processor with vectors may slide its stages, and stores what it would otherwise have to
    // gather or to patch.
    bool has_vectors;
    int cost_of_storing; // This counts operations.
    // These two are for a kernel that schedules/rewriting will inline. It takes any depth, and lets
    // the channels of a pixel that are computed together share their work.
    bool inlines_itself = false, holds_pixels = false;
};

// `chosen` overrides the default where that is allowed. The last stage is left for the caller to
// place.
std::vector<PlacedStage> place_stages(const std::vector<Stage> &stages,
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
