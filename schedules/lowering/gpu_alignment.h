// Halide forgets that a number is a multiple of another when it widens it to 64 bits, as it does
// with every index into a large buffer, and then takes vectors apart. This pass proves the
// alignment of dense vectors again, from their indices and from the checks on tensors' strides.
#pragma once

#include "generators/algorithms/halide_internal.h"

#include <bit>

namespace sylvite::gpu {

class ProveAlignment : public ir::IRMutator {
    using Expr = Halide::Expr;
    using IRMutator::visit;

    static constexpr int kMostLanes = 16;

    // Returns a power of two that divides `value`.
    [[nodiscard]] int factor_of(const Expr &value) const {
        if (const std::optional number = ir::as_const_int(value)) {
            return 1 << std::countr_zero(static_cast<uint64_t>(*number | kMostLanes));
        }
        if (const auto *variable = value.as<ir::Variable>()) {
            const auto known = factors_.find(variable->name);
            return known != factors_.end() ? std::max(known->second, 1) : 1;
        }
        if (const auto *product = value.as<ir::Mul>()) {
            return std::min(factor_of(product->a) * factor_of(product->b), kMostLanes);
        }
        if (const Expr narrow = before_widening(value); narrow.defined()) {
            return factor_of(narrow);
        }
        return std::max({common_factor(value.as<ir::Add>()), common_factor(value.as<ir::Sub>()),
                         common_factor(value.as<ir::Min>()), common_factor(value.as<ir::Max>())});
    }

    template <typename Operation>
    [[nodiscard]] int common_factor(const Operation *both) const {
        return both != nullptr ? std::min(factor_of(both->a), factor_of(both->b)) : 1;
    }

    static Expr before_widening(const Expr &value) {
        const auto *cast = value.as<ir::Cast>();
        return cast != nullptr && cast->value.type() == Halide::Int(32) &&
                       cast->type == Halide::Int(64)
                   ? cast->value
                   : Expr();
    }

    // Returns the quotient as a `type`. The division goes to the strides, where it is the same in
    // every step of a loop.
    [[nodiscard]] Expr divided(const Expr &value, int factor, Halide::Type type) const {
        if (const auto *sum = value.as<ir::Add>()) {
            return divided(sum->a, factor, type) + divided(sum->b, factor, type);
        }
        if (const auto *product = value.as<ir::Mul>()) {
            const int of_b = std::min(factor_of(product->b), factor);
            return divided(product->a, factor / of_b, type) * divided(product->b, of_b, type);
        }
        if (const Expr narrow = before_widening(value); narrow.defined()) {
            return cast(type, divided(narrow, factor, narrow.type()));
        }
        return cast(type, factor == 1 ? value : ir::simplify(value / factor));
    }

    // Returns the index as a count of vectors times their lanes, if that adds to what is known.
    // Memory that a kernel allocates is left alone, and the host's scratch is aligned.
    template <typename Access>
    [[nodiscard]] Expr aligned_index(const Access &access, Halide::Type type) const {
        const auto *ramp = access.index.template as<ir::Ramp>();
        if (!is_in_kernel_ || ramp == nullptr || !ir::is_const_one(ramp->stride) ||
            access.alignment.modulus % ramp->lanes == 0 || own_memory_.contains(access.name) ||
            factor_of(ramp->base) % ramp->lanes != 0 ||
            (access.param.defined() &&
             access.param.host_alignment() % (type.bytes() * ramp->lanes) != 0)) {
            return {};
        }
        // An aligned tensor spans under 2^31 of its widest accesses, and a product of 32 bits takes
        // one instruction in place of five.
        const Halide::Type wide = ramp->base.type();
        const bool is_short =
            access.param.defined() && access.param.host_alignment() == type.bytes() * ramp->lanes;
        const Expr vectors = divided(ramp->base, ramp->lanes, is_short ? Halide::Int(32) : wide);
        return ir::Ramp::make(cast(wide, vectors) * ramp->lanes, ramp->stride, ramp->lanes);
    }

    Expr visit(const ir::Load *load) override {
        const Expr index = aligned_index(*load, load->type);
        return index.defined()
                   ? ir::Load::make(load->type, load->name, index, load->image, load->param,
                                    load->predicate, {load->type.lanes(), 0})
                   : IRMutator::visit(load);
    }

    ir::Stmt visit(const ir::Store *store) override {
        const Halide::Type type = store->value.type();
        const Expr index = aligned_index(*store, type);
        return index.defined() ? ir::Store::make(store->name, mutate(store->value), index,
                                                 store->param, store->predicate, {type.lanes(), 0})
                               : IRMutator::visit(store);
    }

    // A constraint on a tensor's stride is checked on the host, before any kernel runs.
    ir::Stmt visit(const ir::AssertStmt *check) override {
        const auto *equality = check->condition.as<ir::EQ>();
        const auto *rest = equality != nullptr ? equality->a.as<ir::Mod>() : nullptr;
        const auto *variable = rest != nullptr ? rest->a.as<ir::Variable>() : nullptr;
        if (variable != nullptr && !is_in_kernel_ && ir::is_const_zero(equality->b) &&
            ir::is_const(rest->b)) {
            factors_[variable->name] = factor_of(rest->b);
        }
        return check;
    }

    template <typename Let>
    auto visit_let(const Let *let) {
        const Expr value = mutate(let->value);
        const int factor = factor_of(value);
        const ir::ScopedValue bound(factors_[let->name], factor);
        return Let::make(let->name, value, mutate(let->body));
    }

    Expr visit(const ir::Let *let) override { return visit_let(let); }
    ir::Stmt visit(const ir::LetStmt *let) override { return visit_let(let); }

    ir::Stmt visit(const ir::Allocate *memory) override {
        if (is_in_kernel_) {
            own_memory_.insert(memory->name);
        }
        return IRMutator::visit(memory);
    }

    ir::Stmt visit(const ir::For *loop) override {
        const ir::ScopedValue inside(is_in_kernel_,
                                     is_in_kernel_ || loop->for_type == ir::ForType::GPUBlock);
        return IRMutator::visit(loop);
    }

    std::map<std::string, int> factors_; // A name that is out of scope has 0.
    std::set<std::string> own_memory_;
    bool is_in_kernel_ = false;
};

} // namespace sylvite::gpu
