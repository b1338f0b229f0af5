// A gather is a load for each lane. Halide works out the addresses as vectors of 64 bits, and
// taking those apart costs more than the loads. This pass takes the lanes out while they are
// narrow, where gathers that differ only in their row or channel can share them. An index that is
// little more than bytes in memory is not made a vector at all.
#pragma once

#include "schedules/lowering/children.h"
#include "schedules/lowering/vector_lets.h"

namespace sylvite::cpu {

class Gathers : public VectorLets {
protected:
    using Expr = Halide::Expr;
    using VectorLets::visit;

    Expr visit(const ir::Load *load) override {
        if (load->type.is_scalar() || !ir::is_const_one(load->predicate) ||
            load->index.as<ir::Ramp>() != nullptr || load->index.as<ir::Broadcast>() != nullptr) {
            return VectorLets::visit(load);
        }
        Address address(*this);
        const Expr index = address.mutate(load->index);
        std::vector<Expr> lanes;
        for (int lane = 0; lane < load->type.lanes(); ++lane) {
            lanes.push_back(ir::Load::make(load->type.element_of(), load->name,
                                           ir::simplify(ir::extract_lane(index, lane)), load->image,
                                           load->param, ir::const_true(), {}));
        }
        Expr gathered = ir::Shuffle::make_concat(lanes);
        for (const auto &[name, value] : address.vectors) {
            gathered = ir::Let::make(name, mutate(value), gathered);
        }
        return gathered;
    }

private:
    // Gives a name to each part of an index that is to stay a vector.
    class Address : public ir::IRMutator {
    public:
        explicit Address(const Gathers &pass) : pass_(pass) {}

        std::vector<std::pair<std::string, Expr>> vectors;

        using IRMutator::mutate;
        Expr mutate(const Expr &value) override {
            if (value.type().is_scalar() || value.as<ir::Broadcast>() != nullptr ||
                value.as<ir::Ramp>() != nullptr) {
                return value;
            }
            const Expr named = pass_.value_of(value);
            const Expr &whole = named.defined() ? named : value;
            if (is_addressing(whole) || is_light(whole)) {
                return whole.as<ir::Load>() != nullptr ? whole
                       : named.defined()               ? mutate(named)
                                                       : IRMutator::mutate(value);
            }
            vectors.emplace_back(ir::unique_name("lanes"), value);
            return ir::Variable::make(value.type(), vectors.back().first);
        }

    private:
        // These are the steps from a position to an address, which addressing modes mostly absorb.
        static bool is_addressing(const Expr &value) {
            using ir::Call;
            const auto *widened = value.as<ir::Cast>();
            if (widened != nullptr) {
                const Halide::Type from = widened->value.type();
                return !from.is_float() && !from.is_bool() && from.bits() < widened->type.bits();
            }
            const auto *sum = value.as<ir::Add>();
            return (value.type().bits() == 64 && value.type().is_int() &&
                    (sum != nullptr || value.as<ir::Mul>() != nullptr)) ||
                   (sum != nullptr && sum->b.as<ir::Broadcast>() != nullptr) ||
                   Call::as_intrinsic(value, {Call::widen_right_add, Call::widening_add,
                                              Call::widening_mul, Call::widen_right_mul,
                                              Call::widening_shift_left}) != nullptr;
        }

        // Says whether `value` is a few steps from bytes of a dense load, or from the position.
        [[nodiscard]] bool is_light(const Expr &value, int steps = 6) const {
            if (const Expr named = pass_.value_of(value); named.defined()) {
                return is_light(named, steps);
            }
            if (value.as<ir::Broadcast>() != nullptr || value.as<ir::Ramp>() != nullptr) {
                return true;
            }
            if (const auto *load = value.as<ir::Load>()) {
                return load->type.bits() == 8 && ir::is_const_one(load->predicate) &&
                       load->index.as<ir::Ramp>() != nullptr;
            }
            const auto *rest = value.as<ir::Mod>();
            const bool is_step = is_addressing(value) || value.as<ir::Shuffle>() != nullptr ||
                                 value.as<ir::Add>() != nullptr || value.as<ir::Mul>() != nullptr ||
                                 (rest != nullptr && rest->a.as<ir::Ramp>() != nullptr) ||
                                 ir::Call::as_intrinsic(value, {ir::Call::shift_left}) != nullptr;
            return is_step && steps > 0 &&
                   std::ranges::all_of(ir::children_of(value),
                                       [&](const Expr &part) { return is_light(part, steps - 1); });
        }

        const Gathers &pass_;
    };
};

} // namespace sylvite::cpu
