#include "schedules/gpu/reduction.h"

#include "generators/algorithms/lane_reduction.h"

namespace sylvite::gpu {
namespace {

const Lanes *lanes_of_stage(const stages::Stage &stage) {
    const auto *found = std::ranges::find(kAllLanes, stage.name(), &Lanes::name);
    return found != kAllLanes.end() ? found : nullptr;
}

bool reads_in_place(const stages::Call &call) {
    const std::array axes{x, y, c, n};
    return std::ranges::equal(std::span(call.arguments).first(axes.size()), axes,
                              [](const Expr &index, const Var &axis) {
                                  return literal(index) || ir::equal(ir::simplify(index), axis);
                              });
}

// Returns the lanes of every reduction, if they agree and each is read only where it is computed.
const Lanes *common_lanes(const std::vector<stages::PlacedStage> &placed) {
    const Lanes *common = nullptr;
    std::vector<bool> reduces;
    for (const stages::PlacedStage &stage : placed) {
        const Lanes *own = lanes_of_stage(stage);
        bool follows = own != nullptr;
        for (const stages::Call &call : stage.calls) {
            if (reduces[call.callee] && (own == nullptr || own == common) && stage.is_image() &&
                reads_in_place(call)) {
                follows = true;
            } else if (reduces[call.callee]) {
                return nullptr;
            }
        }
        if ((own != nullptr && common != nullptr && own != common) ||
            (stage.is_stored() && stage.name() != kLaneTotal)) {
            return nullptr;
        }
        common = own != nullptr ? own : common;
        reduces.push_back(follows);
    }
    return common;
}

} // namespace

bool has_lane_reductions(const StagedOutput &kept) {
    return std::ranges::any_of(stages::stages_behind(kept.value), lanes_of_stage);
}

bool schedule_lane_reductions(const StagedOutput &kept, const TiledShape &shape) {
    constexpr int kThreads = 256;
    // A block has no room for other stages, so they are inlined wherever they can be.
    constexpr stages::Processor kInlining{.has_vectors = false, .cost_of_storing = 1000};
    const std::vector<stages::PlacedStage> placed =
        stages::place_stages(stages::stages_behind(kept.value), {}, kInlining);
    const Lanes *lanes = common_lanes(placed);
    if (lanes == nullptr) {
        return false;
    }
    // A block's results are whole pixels where those are short, so that a warp's loads are dense.
    const int results = kThreads / lanes->count;
    const Expr channels = ir::simplify(
        select(shape.is_interleaved, clamp(shape.channels, 1, std::min(results, kWarp)), 1));
    const Expr columns = ir::simplify(max(min(results / channels, shape.width), 1));
    const Var block_c("block_c");
    Func result = kept.result;
    result.split(x, block_x, x, columns, kGuard)
        .split(c, block_c, c, channels, kGuard)
        .reorder(c, x, block_x, block_c, y, n)
        .fuse(y, n, block_z)
        .gpu_threads(c, x)
        .gpu_blocks(block_x, block_c, block_z)
        .never_partition_all();
    // Every stage has the same axis of threads for c, and for x.
    if (lanes->run_along_steps) {
        result.split(c, c, lane, 1).gpu_threads(lane);
    }
    int widest = 1;
    for (const stages::PlacedStage &stage : placed) {
        for (Stage definition : definitions_of(stage.func)) {
            definition.never_partition_all();
        }
        widest = std::max(widest, std::ranges::max(stage.func.types(), {}, &Type::bytes).bytes());
    }
    for (const stages::PlacedStage &stage : placed) {
        if (stage.placement == Placement::table) {
            schedule_table(stage.func);
        } else if (stage.name() == kLaneTotal) {
            Func(stage.func).compute_at(result, lanes->run_along_steps ? lane : c);
        } else if (lanes_of_stage(stage) != nullptr) {
            const Var own_lane = stage.func.args().back();
            const std::vector order =
                lanes->run_along_steps ? std::vector{own_lane, c, x} : std::vector{c, x, own_lane};
            Func shared = finished(stage.func).compute_at(result, block_x);
            shared.store_in(MemoryType::GPUShared)
                .bound_extent(x, columns)
                .bound_extent(c, channels)
                .reorder_storage(order)
                .reorder(order[0], order[1], order[2], y, n)
                .gpu_threads(order[0], order[1], order[2])
                .never_partition_all();
            // This is share_beside, along the one axis whose extent is a literal.
            const int own = std::ranges::min(shared.types(), {}, &Type::bytes).bytes();
            shared.align_storage(own_lane, std::max(widest / own, 1));
        }
    }
    return true;
}

} // namespace sylvite::gpu
