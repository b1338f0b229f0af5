#include "schedules/stages/calls.h"

#include <bit>

namespace sylvite::stages {
namespace {

class CallFinder : public ir::IRGraphVisitor {
public:
    std::vector<Expr> calls;
    int operations = 0;
    bool is_costly = false, alternates_rows = false;

    void search(const Expr &value) {
        include(kept_.emplace_back(ir::substitute_in_all_lets(value)));
    }

protected:
    using IRGraphVisitor::include;
    using IRGraphVisitor::visit;

    void include(const Expr &value) override {
        if (!seen_.insert(value.get()).second) {
            return;
        }
        const auto *call = value.as<ir::Call>();
        const bool is_free = ir::is_const(value) || value.as<ir::Variable>() != nullptr ||
                             value.type() == Halide::Int(32) || value.type().is_bool() ||
                             (call != nullptr && call->call_type == ir::Call::Halide);
        operations += is_free ? 0 : 1;
        value.accept(this);
    }

    void visit(const ir::Call *call) override {
        is_costly = is_costly || !call->is_intrinsic();
        if (call->call_type == ir::Call::Halide) {
            calls.emplace_back(call);
        }
        IRGraphVisitor::visit(call);
    }
    void visit(const ir::Div *division) override { divide(division); }
    // Even by a literal, a remainder takes several multiplications unless it is a mask.
    void visit(const ir::Mod *division) override {
        const std::optional<int64_t> divisor = literal(division->b);
        alternates_rows =
            alternates_rows || (divisor == 2 && ir::expr_uses_var(division->a, y.name()));
        is_costly = is_costly || (divisor && !std::has_single_bit(static_cast<uint64_t>(*divisor)));
        divide(division);
    }

private:
    template <typename Division>
    void divide(const Division *division) {
        is_costly =
            is_costly || division->type.bits() == 64 || !ir::is_const(ir::simplify(division->b));
        IRGraphVisitor::visit(division);
    }

    std::vector<Expr> kept_;
    std::set<const ir::IRNode *> seen_;
};

// An input is the Func that Halide wraps round a buffer, or one that has a buffer of its own.
bool is_input(const ir::Function &function) {
    const ir::Call *wrapped = function.is_wrapper();
    const auto &wrappers = function.wrappers();
    Halide::LoopLevel level;
    level.set((wrappers.contains("") ? ir::Function(wrappers.at("")) : function)
                  .schedule()
                  .compute_level());
    return (wrapped != nullptr && wrapped->param.defined()) || level.lock().is_root();
}

class Collector {
public:
    std::vector<Stage> stages;

    int add(const ir::Function &function) {
        if (const auto known = indices_.find(function.name()); known != indices_.end()) {
            return known->second;
        }
        Stage stage{Func(function)};
        for (int i = 0; i <= std::ssize(function.updates()); ++i) {
            CallFinder finder;
            for (const Expr &value :
                 (i == 0 ? function.definition() : function.update(i - 1)).values()) {
                finder.search(value);
            }
            for (const Expr &found : finder.calls) {
                const auto *call = found.as<ir::Call>();
                const ir::Function callee(call->func);
                if (is_input(callee)) {
                    stage.reads_tensor = true;
                } else if (!callee.same_as(function)) {
                    stage.calls.push_back({add(callee), call->args, i});
                }
            }
            stage.operations += stage.is_patch(i) ? 0 : finder.operations;
            stage.alternates_rows = stage.alternates_rows || finder.alternates_rows;
            stage.is_costly = stage.is_costly || finder.is_costly;
        }
        stage.key = stage.name();
        if (const int count = ++namesakes_[stage.key]; count > 1) {
            stage.key += "#" + std::to_string(count);
        }
        stages.push_back(stage);
        return indices_[function.name()] = static_cast<int>(stages.size()) - 1;
    }

private:
    std::map<std::string, int> indices_, namesakes_;
};

} // namespace

bool Stage::is_image() const {
    return func.dimensions() >= 4 && func.args()[2].same_as(c) && func.args()[3].same_as(n);
}

bool Stage::is_transposed() const {
    return is_image() && func.args()[0].same_as(y);
}

int64_t Stage::gathers() const {
    return std::ranges::count_if(calls, [](const Call &call) {
        CallFinder finder;
        for (const Expr &argument : call.arguments) {
            finder.search(argument);
        }
        return std::ranges::any_of(
            finder.calls, [](const Expr &read) { return read.as<ir::Call>()->args.size() >= 4; });
    });
}

bool Stage::is_patch(int definition) const {
    if (definition == 0) {
        return false;
    }
    const Expr condition = func.function().update(definition - 1).predicate();
    return ir::expr_uses_var(condition, x.name()) || ir::expr_uses_var(condition, y.name());
}

bool Stage::has_patches() const {
    return is_patch(func.num_update_definitions());
}

Expr Stage::argument(const Call &call, const Var &axis) const {
    const std::vector<std::string> &names = func.function().args();
    return call.arguments.at(std::ranges::find(names, axis.name()) - names.begin());
}

std::vector<Stage> stages_behind(const Func &result) {
    Collector collector;
    collector.add(result.function());
    return collector.stages;
}

} // namespace sylvite::stages
