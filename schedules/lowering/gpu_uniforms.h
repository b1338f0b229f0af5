// This pass leaves to the host the costly expressions that are the same in every thread: arithmetic
// in f64, divisions and functions. A kernel takes their results as arguments.
#pragma once

#include "generators/algorithms/halide_internal.h"

#include <ranges>

namespace sylvite::gpu {

class HoistUniforms : public ir::IRMutator {
public:
    using IRMutator::mutate;

    Halide::Expr mutate(const Halide::Expr &value) override {
        if (!is_in_kernel_ || !value.defined() || value.as<ir::Variable>() != nullptr ||
            ir::is_const(value)) {
            return IRMutator::mutate(value);
        }
        const Survey found(value, locals_);
        if (!found.is_costly) {
            return found.reads_hoisted ? IRMutator::mutate(value) : value;
        }
        return found.is_uniform ? hoisted(value) : IRMutator::mutate(value);
    }

private:
    using Expr = Halide::Expr;
    using IRMutator::visit;
    // For each name that the kernel binds, this has the host's variable if it is uniform.
    using Locals = ir::Scope<Expr>;

    struct Survey : ir::IRVisitor {
        bool is_uniform = true, is_costly = false, reads_hoisted = false;

        Survey(const Expr &value, const Locals &locals) : locals_(locals) {
            is_uniform = value.type().is_scalar() && !value.type().is_handle();
            value.accept(this);
        }

    private:
        using IRVisitor::visit;

        void visit(const ir::Variable *variable) override {
            note(variable->type);
            if (const Expr *local = locals_.find(variable->name)) {
                (local->defined() ? reads_hoisted : is_uniform) = local->defined();
            }
        }
        void visit(const ir::Cast *cast) override {
            note(cast->type);
            IRVisitor::visit(cast);
        }
        void visit(const ir::Div *division) override {
            is_costly = is_costly || !ir::is_const(division->b);
            IRVisitor::visit(division);
        }
        // Only a list of arguments has one axis, and it lies on the host.
        void visit(const ir::Load *load) override {
            note(load->type);
            is_uniform = is_uniform && load->param.defined() && load->param.dimensions() == 1;
            IRVisitor::visit(load);
        }
        // A division that the kernel guards could trap on the host.
        void visit(const ir::Call *call) override {
            using ir::Call;
            note(call->type);
            is_costly = is_costly || call->call_type == Call::PureExtern ||
                        call->is_intrinsic(Call::count_leading_zeros);
            is_uniform = is_uniform && call->is_pure() &&
                         !call->is_intrinsic({Call::div_round_to_zero, Call::mod_round_to_zero});
            IRVisitor::visit(call);
        }

        void note(Halide::Type type) {
            is_costly = is_costly || type.element_of() == Halide::Float(64);
        }

        const Locals &locals_;
    };

    Expr hoisted(const Expr &value) {
        const ir::ScopedValue outside(is_in_kernel_, false);
        const Expr on_host = mutate(value);
        Expr &variable = known_[on_host];
        if (!variable.defined()) {
            lets_.emplace_back(ir::unique_name("uniform"), on_host);
            variable = ir::Variable::make(value.type(), lets_.back().first);
        }
        return variable;
    }

    Expr visit(const ir::Variable *variable) override {
        const Expr *local = locals_.find(variable->name);
        return local != nullptr && local->defined() ? *local : Expr(variable);
    }

    template <typename Let>
    auto visit_let(const Let *let) {
        const bool is_uniform = is_in_kernel_ && Survey(let->value, locals_).is_uniform;
        const Expr value = is_uniform ? hoisted(let->value) : mutate(let->value);
        const ir::ScopedBinding<Expr> bound(is_in_kernel_ || locals_.contains(let->name), locals_,
                                            let->name, is_uniform ? value : Expr());
        auto body = mutate(let->body);
        return is_uniform ? body : Let::make(let->name, value, body);
    }

    Expr visit(const ir::Let *let) override { return visit_let(let); }
    ir::Stmt visit(const ir::LetStmt *let) override { return visit_let(let); }

    ir::Stmt visit(const ir::For *loop) override {
        const bool is_launch = !is_in_kernel_ && loop->for_type == ir::ForType::GPUBlock;
        if (!is_launch && !is_in_kernel_) {
            return IRMutator::visit(loop);
        }
        // The host works out the shape of a launch.
        const bool is_serial = loop->for_type == ir::ForType::Serial;
        const ir::ScopedValue inside(is_in_kernel_, is_serial);
        const Expr first = mutate(loop->min);
        const Expr extent = mutate(loop->extent);
        is_in_kernel_ = true;
        const ir::ScopedBinding<Expr> bound(locals_, loop->name, Expr());
        ir::Stmt made = ir::For::make(loop->name, first, extent, loop->for_type,
                                      loop->partition_policy, loop->device_api, mutate(loop->body));
        if (is_launch) {
            for (const auto &[name, value] : std::views::reverse(lets_)) {
                made = ir::LetStmt::make(name, value, made);
            }
            lets_.clear();
            known_.clear();
        }
        return made;
    }

    bool is_in_kernel_ = false;
    Locals locals_;
    std::vector<std::pair<std::string, Expr>> lets_;
    std::map<Expr, Expr, ir::IRDeepCompare> known_;
};

} // namespace sylvite::gpu
