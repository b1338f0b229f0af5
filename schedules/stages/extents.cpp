#include "schedules/stages/placement.h"

namespace sylvite::stages {
namespace {

struct Estimated : ir::IRMutator {
    bool enlarged = false;

    using IRMutator::visit;

    Expr visit(const ir::Variable *variable) override {
        const bool known = variable->param.defined() && !variable->param.is_buffer() &&
                           variable->param.estimate().defined();
        if (!known) {
            return variable;
        }
        return enlarged ? 2 * variable->param.estimate() + 1 : variable->param.estimate();
    }
};

} // namespace

Expr estimated(const Expr &value, bool enlarged) {
    Estimated mutator;
    mutator.enlarged = enlarged;
    return ir::simplify(mutator.mutate(value));
}

std::vector<Extents> estimate_extents(std::span<const PlacedStage> stages, const Extents &origin,
                                      const Extents &tile, bool enlarged) {
    const auto estimated = [&](const Expr &value) { return stages::estimated(value, enlarged); };
    const std::array axes{x, y, c};
    std::vector boxes(stages.size(), std::vector(3, ir::Interval::nothing()));
    for (int axis = 0; axis < 3; ++axis) {
        boxes.back()[axis] = {static_cast<int>(origin.at(axis)),
                              static_cast<int>(origin.at(axis) + tile.at(axis) - 1)};
    }
    std::vector<Extents> extents(stages.size());
    for (size_t i = stages.size(); i-- > 0;) {
        const PlacedStage &stage = stages[i];
        if (boxes[i][0].is_empty()) {
            continue;
        }
        ir::Scope<ir::Interval> scope;
        for (int axis = 0; axis < 3 && stage.is_image(); ++axis) {
            ir::Interval &range = boxes[i][axis];
            if (range.is_bounded()) {
                range = {ir::simplify(range.min), ir::simplify(range.max)};
                extents[i].at(axis) = literal(range.max - range.min + 1).value_or(0);
            }
            scope.push(axes.at(axis).name(), range);
        }
        for (const ir::Definition &update : stage.func.function().updates()) {
            for (const ir::ReductionVariable &tap : update.schedule().rvars()) {
                scope.push(tap.var, {estimated(tap.min), estimated(tap.min + tap.extent - 1)});
            }
        }
        for (const Call &call : stage.calls) {
            for (int axis = 0; axis < 3 && stages[call.callee].is_image(); ++axis) {
                const Expr index = estimated(stages[call.callee].argument(call, axes.at(axis)));
                boxes[call.callee][axis].include(ir::bounds_of_expr_in_scope(index, scope));
            }
        }
    }
    return extents;
}

} // namespace sylvite::stages
