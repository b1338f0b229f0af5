// On a device, several threads share a reduction that would keep one busy for long. Each of these
// lanes takes every so many steps, and then their totals are combined, eight at a time. The order
// follows from the shapes alone.
#pragma once

#include "generators/algorithms/image.h"

namespace sylvite::algorithm {

struct Lanes {
    std::string_view name; // The schedule knows the stages by this.
    int count;
    // Neighbouring threads take neighbouring steps. Otherwise they take neighbouring results.
    bool run_along_steps;
};

inline constexpr Lanes kBlockLanes{"block_lanes", 256, true};
inline constexpr Lanes kWarpLanes{"warp_lanes", 32, true};
inline constexpr Lanes kColumnLanes{"column_lanes", 8, false};
inline constexpr Lanes kBandLanes{"band_lanes", 4, false};
inline constexpr std::array kAllLanes{kBlockLanes, kWarpLanes, kColumnLanes, kBandLanes};

// This names the stage that has the totals of all lanes.
inline constexpr std::string_view kLaneTotal = "lane_total";

using Totals = std::vector<Expr>;

inline Totals totals_at(const Func &stage, const std::vector<Expr> &place) {
    return stage.outputs() == 1 ? Totals{stage(place)} : Tuple(stage(place)).as_vector();
}

// `partial` is indexed (x, y, c, n, lane). Returns the totals, indexed (x, y, c, n).
template <typename Combine>
Func combine_lanes(Func partial, const Lanes &lanes, const Totals &start, const Combine &combine) {
    constexpr int kAtOnce = 8;
    const Var lane = partial.args().back();
    for (int count = lanes.count; count > 1;) {
        const int left = std::max(count / kAtOnce, 1);
        std::vector<Var> axes{x, y, c, n};
        if (left > 1) {
            axes.push_back(lane);
        }
        Func next(std::string(left > 1 ? lanes.name : kLaneTotal));
        const RDom each(0, count / left, ir::unique_name("each_lane"));
        const Expr from = left > 1 ? each * left + lane : Expr(each.x);
        next(axes) = Tuple(start);
        next(axes) = Tuple(combine(totals_at(next, {axes.begin(), axes.end()}),
                                   totals_at(partial, {x, y, c, n, from})));
        partial = next;
        count = left;
    }
    return partial;
}

} // namespace sylvite::algorithm
