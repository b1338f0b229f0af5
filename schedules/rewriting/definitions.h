// Rewrites see a Func's values with no `let` in them: what is used twice is one shared node.
#pragma once

#include "schedules/lowering/children.h"
#include "schedules/rewriting/idioms.h"

namespace sylvite::rewriting {

// Returns the values of the pure definition, and then those of each update.
inline std::vector<Expr> values_of(const ir::Function &function) {
    std::vector<Expr> values = function.values();
    for (const ir::Definition &update : function.updates()) {
        values.insert(values.end(), update.values().begin(), update.values().end());
    }
    std::ranges::transform(values, values.begin(),
                           [](const Expr &value) { return ir::substitute_in_all_lets(value); });
    return values;
}

// Puts `values` in the place of those, whose types they must have.
inline void set_values(ir::Function function, const std::vector<Expr> &values) {
    auto next = values.begin();
    for (int i = 0; i <= std::ssize(function.updates()); ++i) {
        for (Expr &value : (i == 0 ? function.definition() : function.update(i - 1)).values()) {
            value = ir::common_subexpression_elimination(*next++);
        }
    }
}

// Returns the call of a Func that `value` is, or null.
inline const ir::Call *as_func_call(const Expr &value) {
    const auto *call = value.as<ir::Call>();
    return call != nullptr && call->call_type == ir::Call::Halide ? call : nullptr;
}

using ir::children_of;

// Calls `visit` once for each node, parents first, and goes on below those for which it is true.
template <typename Visit>
void for_nodes(std::vector<Expr> pending, const Visit &visit) {
    std::set<Expr, Halide::ExprCompare> seen;
    while (!pending.empty()) {
        const Expr node = pending.back();
        pending.pop_back();
        if (seen.insert(node).second && visit(node)) {
            std::ranges::copy(children_of(node), std::back_inserter(pending));
        }
    }
}

template <typename Test>
bool has_node(const Expr &value, const Test &test) {
    bool is_found = false;
    for_nodes({value}, [&](const Expr &node) {
        is_found = is_found || test(node);
        return !is_found;
    });
    return is_found;
}

// Says whether `value` depends on what a Func holds, and not only on the position and the sizes.
inline bool reads_data(const Expr &value) {
    return has_node(value, [](const Expr &node) { return as_func_call(node) != nullptr; });
}

inline bool is_variable(const Expr &value, const Var &axis) {
    const auto *variable = value.as<ir::Variable>();
    return variable != nullptr && variable->name == axis.name();
}

// Says whether the updates of `function` build on its earlier values, as a sum over taps does.
inline bool is_reduction(const ir::Function &function) {
    return function.has_update_definition() &&
           std::ranges::any_of(values_of(function), [&](const Expr &value) {
               return has_node(value, [&](const Expr &node) {
                   const ir::Call *call = as_func_call(node);
                   return call != nullptr && call->name == function.name();
               });
           });
}

} // namespace sylvite::rewriting
