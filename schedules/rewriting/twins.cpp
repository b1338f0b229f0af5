#include "schedules/rewriting/twins.h"

#include "schedules/rewriting/definitions.h"

namespace sylvite::rewriting {
namespace {

// Returns all that defines a Func, without the names that are its own.
std::vector<Expr> essence_of(const ir::Function &function) {
    std::vector<Expr> parts = values_of(function);
    for (const std::string &axis : function.args()) {
        parts.emplace_back(axis);
    }
    for (const ir::Definition &update : function.updates()) {
        parts.insert(parts.end(), update.args().begin(), update.args().end());
        parts.push_back(update.predicate());
        for (const ir::ReductionVariable &tap : update.schedule().rvars()) {
            parts.insert(parts.end(), {tap.min, tap.extent});
            const Var nameless("part_" + std::to_string(parts.size()));
            for (Expr &part : parts) {
                part = ir::graph_substitute(tap.var, nameless, part);
            }
        }
    }
    return parts;
}

} // namespace

void merge_twins(const std::vector<stages::Stage> &stages) {
    std::vector<ir::Function> kept;
    std::vector<std::vector<Expr>> essences;
    for (const stages::Stage &stage : stages) {
        ir::Function function = stage.func.function();
        for (const stages::Call &call : stage.calls) {
            if (!kept[call.callee].same_as(stages[call.callee].func.function())) {
                function.substitute_calls(stages[call.callee].func.function(), kept[call.callee]);
            }
        }
        essences.push_back(essence_of(function));
        const auto first = std::ranges::find_if(essences, [&](const std::vector<Expr> &other) {
            return std::ranges::equal(other, essences.back(), [](const Expr &a, const Expr &b) {
                return ir::graph_equal(a, b);
            });
        });
        kept.push_back(stages[first - essences.begin()].func.function());
    }
}

} // namespace sylvite::rewriting
