#include "schedules/cpu/cost.h"

#include "schedules/rewriting/definitions.h"
#include "schedules/stages/instructions.h"

namespace sylvite::cpu {
namespace {

using stages::Extents;
using stages::PlacedStage;

constexpr double kInstructionsPerCycle = 3;
// These count instructions for each register.
constexpr double kStore = 2;
constexpr double kStoreInWholeTile = 5; // It is too large for the first-level cache.
constexpr double kSpill = 16; // This is added where a stage all but fills the second level too.
constexpr int64_t kSpilledBytes = 384 << 10;
constexpr double kTransposition = 6;
constexpr double kPixelShuffle = 5;
// Starting a stage's loop along a row takes this many instructions, and patching its ends as many.
constexpr double kRowStart = 90;
// A window with a condition is taken to keep as much of its square as a small disc does.
constexpr double kTapsInDisc = 0.55;

bool has_channel_loop(const std::vector<Expr> &values) {
    return std::ranges::any_of(values, [](const Expr &value) {
        return rewriting::has_node(value, [](const Expr &node) {
            const ir::Call *call = rewriting::as_func_call(node);
            return call != nullptr && call->args.size() == 4 &&
                   ir::expr_uses_var(call->args[2], c.name());
        });
    });
}

// The instructions of one stage.
struct Rate {
    double per_element = 0, per_pixel = 0, per_row = 0;
};

Rate rate_of(const std::vector<PlacedStage> &stages, const PlacedStage &stage,
             const TiledShape &shape, const Target &target) {
    const ir::Function function = stage.func.function();
    const bool is_last = &stage == &stages.back();
    if (!stage.is_image() || (stage.reads_tensor && !is_last)) {
        return {};
    }
    const Var axis = stage.is_transposed() ? y : shape.vector_axis == VectorAxis::channels ? c : x;
    const double register_bytes = stages::counted_register_bytes(target);
    const std::vector<Expr> values = rewriting::values_of(function);
    const auto outputs = static_cast<size_t>(function.outputs());
    double count = 0;
    for (size_t i = 0; i <= function.updates().size() && !stage.turns; ++i) {
        if (stage.is_patch(static_cast<int>(i))) {
            continue;
        }
        const ir::Definition &definition = i == 0 ? function.definition() : function.update(i - 1);
        double taps = ir::is_const_one(definition.predicate()) ? 1 : kTapsInDisc;
        for (const ir::ReductionVariable &tap : definition.schedule().rvars()) {
            taps *= static_cast<double>(literal(stages::estimated(tap.extent)).value_or(8));
        }
        const auto own = std::span(values).subspan(i * outputs, outputs);
        count += taps * stages::instructions_in({own.begin(), own.end()}, axis, target);
    }
    Rate rate;
    // A stage that is written out for each channel counts them all already.
    double &own_rate = shape.vector_axis != VectorAxis::pixels || has_channel_loop(values)
                           ? rate.per_element
                           : rate.per_pixel;
    own_rate = count *
               (stage.is_stored() || is_last ? 1 : std::max(stage.repeats / function.outputs(), 1));
    for (const Type &type : stage.func.types()) {
        const double moves = stage.turns ? kTransposition + kStoreInWholeTile
                             : stage.placement == Placement::tile ? kStoreInWholeTile
                             : stage.is_stored() || is_last       ? kStore
                                                                  : 0;
        rate.per_element += moves * type.bytes() / register_bytes;
    }
    if (shape.vector_axis == VectorAxis::pixels) {
        for (const stages::Call &call : stage.calls) {
            const PlacedStage &callee = stages[call.callee];
            own_rate += callee.reads_tensor && call.definition == 0 && callee.is_image()
                            ? kPixelShuffle * callee.func.types()[0].bytes() / register_bytes
                            : 0;
        }
        rate.per_element += is_last && shape.channels > 1
                                ? kPixelShuffle * stage.func.types()[0].bytes() / register_bytes
                                : 0;
    }
    rate.per_row = stage.is_stored() ? kRowStart * (stage.has_patches() ? 2 : 1) : 0;
    return rate;
}

} // namespace

Work work_of(const Tiled &tiled, const TiledShape &shape, const Extents &size,
             const Target &target) {
    std::vector<Rate> rates;
    for (const PlacedStage &stage : tiled.stages) {
        rates.push_back(rate_of(tiled.stages, stage, shape, target));
    }
    const auto cycles_in = [&](const Extents &wanted, bool may_spill) {
        Extents tile{};
        Extents origin{};
        for (int axis = 0; axis < 3; ++axis) {
            tile.at(axis) =
                std::clamp<int64_t>(size.at(axis), 1, std::max<int64_t>(wanted.at(axis), 1));
            origin.at(axis) =
                axis < 2 ? std::max<int64_t>(size.at(axis) - tile.at(axis), 0) / 2 : 0;
        }
        const std::vector<Extents> all = stages::estimate_extents(tiled.stages, origin, tile);
        double count = 0;
        for (size_t i = 0; i < all.size(); ++i) {
            const auto along = [&](int axis) {
                return static_cast<double>(all[i].at(axis) > 0 ? all[i].at(axis) : tile.at(axis));
            };
            const auto &[per_element, per_pixel, per_row] = rates[i];
            if (const int64_t bytes = bytes_of(tiled.stages[i], all[i]);
                may_spill && tiled.stages[i].placement == Placement::tile &&
                bytes > kSpilledBytes) {
                count +=
                    kSpill * static_cast<double>(bytes) / stages::counted_register_bytes(target);
            }
            count +=
                along(1) * (along(0) * (per_pixel + per_element * along(2)) + per_row * along(2));
        }
        return count / kInstructionsPerCycle / static_cast<double>(tile[0] * tile[1] * tile[2]);
    };
    const double in_tiles =
        cycles_in({tiled.knobs.tile_width, tiled.knobs.tile_height, tiled.tile_channels}, true);
    const double whole =
        std::min(cycles_in({size[0], size[1], tiled.tile_channels}, false), in_tiles);
    return {whole, in_tiles - whole};
}

} // namespace sylvite::cpu
