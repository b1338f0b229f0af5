// Many OpenCL devices have no f64, and most CUDA cards have very little. This pass does what is
// left of it in a kernel with integers instead, to the same bits. An operation then takes some tens
// of instructions, which suits tables and the last steps of a reduction; algorithms keep f64 out of
// the work for each pixel where they can.
//
// A kernel that has vectors of f64, or takes a function such as exp of one, is left as it is.
#pragma once

#include "schedules/lowering/children.h"
#include "schedules/lowering/gpu_soft_float.h"

namespace sylvite::gpu {

class EmulateDoubles : public ir::IRMutator {
public:
    using IRMutator::mutate;

    Halide::Expr mutate(const Halide::Expr &value) override {
        if (!is_in_kernel_ || !value.defined()) {
            return IRMutator::mutate(value);
        }
        const std::vector<Expr> operands = ir::children_of(value);
        const bool meets_double =
            is_double(value.type()) || std::ranges::any_of(operands, is_double, &Expr::type);
        if (!meets_double || value.as<ir::Let>() != nullptr) {
            return IRMutator::mutate(value);
        }
        const Expr made = value.type().is_scalar() ? emulated(value, operands) : Expr();
        is_unsupported_ = is_unsupported_ || !made.defined();
        // Whatever is returned after that is thrown away, and need only have the right type.
        return made.defined() ? made : ir::make_zero(held(value.type()));
    }

private:
    using Expr = Halide::Expr;
    using Call = ir::Call;
    using IRMutator::visit;

    static bool is_double(Halide::Type type) { return type.element_of() == Halide::Float(64); }

    static Halide::Type held(Halide::Type type) {
        return is_double(type) ? type.with_code(halide_type_uint) : type;
    }

    // Returns an undefined Expr for what cannot be emulated.
    Expr emulated(const Expr &value, std::vector<Expr> operands) {
        const Halide::Type type = held(value.type());
        if (const auto *number = value.as<ir::FloatImm>()) {
            return soft::number(number->value);
        }
        if (const auto *variable = value.as<ir::Variable>()) {
            used_.insert(variable->name);
            return ir::Variable::make(type, variable->name + ".bits");
        }
        if (const auto *load = value.as<ir::Load>()) {
            return ir::Load::make(type, load->name, mutate(load->index), load->image, load->param,
                                  mutate(load->predicate), load->alignment);
        }
        if (value.as<ir::Select>() != nullptr) {
            return IRMutator::mutate(value);
        }
        for (Expr &operand : operands) {
            operand = mutate(operand);
        }
        const auto *call = value.as<Call>();
        if (call != nullptr && call->is_intrinsic({Call::mux, Call::if_then_else})) {
            return Call::make(type, call->name, operands, call->call_type);
        }
        if (operands.empty()) {
            return {};
        }
        // An operation uses each operand many times, so they get names.
        std::vector<Expr> named;
        for (const Expr &operand : operands) {
            named.push_back(ir::Variable::make(operand.type(), ir::unique_name("operand")));
        }
        Expr made = call != nullptr ? of_call(*call, named.front(), named.back())
                                    : of_operator(value, named.front(), named.back());
        if (!made.defined()) {
            return made;
        }
        made = ir::common_subexpression_elimination(made);
        for (size_t i = 0; i < named.size(); ++i) {
            made = ir::Let::make(named[i].as<ir::Variable>()->name, operands[i], made);
        }
        return made;
    }

    static Expr converted(Halide::Type to, Halide::Type from, const Expr &a) {
        const Halide::Type other = is_double(to) ? from : to;
        if (other.is_float() && other.bits() != 32) {
            return is_double(other) ? a : Expr();
        }
        return is_double(to) ? soft::widened(a) : to.is_bool() ? Expr() : soft::narrowed(to, a);
    }

    static Expr of_operator(const Expr &value, const Expr &a, const Expr &b) {
        using enum ir::IRNodeType;
        switch (value.node_type()) {
        case Cast:
            return converted(value.type(), value.as<ir::Cast>()->value.type(), a);
        case Reinterpret:
            return reinterpret(held(value.type()), a);
        case Add:
            return soft::sum(a, b);
        case Sub:
            return soft::difference(a, b);
        case Mul:
            return soft::product(a, b);
        case Div:
            return soft::quotient(a, b);
        case Min:
            return select(soft::is_less(a, b), a, b);
        case Max:
            return select(soft::is_less(b, a), a, b);
        case EQ:
            return soft::is_equal(a, b);
        case NE:
            return !soft::is_equal(a, b);
        case LT:
            return soft::is_less(a, b);
        case LE:
            return soft::is_less(a, b) || soft::is_equal(a, b);
        default: // Halide has turned > and >= round by now.
            return {};
        }
    }

    static Expr of_call(const Call &call, const Expr &a, const Expr &b) {
        return call.is_intrinsic(Call::strict_add)   ? soft::sum(a, b)
               : call.is_intrinsic(Call::strict_sub) ? soft::difference(a, b)
               : call.is_intrinsic(Call::strict_mul) ? soft::product(a, b)
               : call.is_intrinsic(Call::strict_div) ? soft::quotient(a, b)
               : call.is_intrinsic(Call::strict_lt)  ? soft::is_less(a, b)
               : call.is_intrinsic(Call::strict_eq)  ? soft::is_equal(a, b)
               : call.is_intrinsic(Call::abs)        ? soft::magnitude(a)
               : call.is_intrinsic(Call::round)      ? soft::rounded(a)
               : call.name == "floor_f64"            ? soft::floored(a)
               : call.name == "trunc_f64"            ? soft::truncated(a)
               : call.name == "sqrt_f64"             ? soft::square_root(a)
                                                     : Expr();
    }

    template <typename Let>
    auto visit_let(const Let *let) {
        if (!is_in_kernel_ || !is_double(let->value.type())) {
            return IRMutator::visit(let);
        }
        bound_.insert(let->name);
        const Expr value = mutate(let->value);
        return Let::make(let->name + ".bits", value, mutate(let->body));
    }

    Expr visit(const ir::Let *let) override { return visit_let(let); }
    ir::Stmt visit(const ir::LetStmt *let) override { return visit_let(let); }

    ir::Stmt visit(const ir::Allocate *array) override {
        if (!is_in_kernel_) {
            return IRMutator::visit(array);
        }
        return ir::Allocate::make(array->name, held(array->type), array->memory_type,
                                  array->extents, array->condition, mutate(array->body),
                                  array->new_expr, array->free_function, array->padding);
    }

    ir::Stmt visit(const ir::For *loop) override {
        if (is_in_kernel_ || loop->for_type != ir::ForType::GPUBlock) {
            return IRMutator::visit(loop);
        }
        used_.clear();
        bound_.clear();
        is_in_kernel_ = true;
        const ir::Stmt body = mutate(loop->body);
        is_in_kernel_ = false;
        if (std::exchange(is_unsupported_, false)) {
            return loop;
        }
        ir::Stmt launch = ir::For::make(loop->name, loop->min, loop->extent, loop->for_type,
                                        loop->partition_policy, loop->device_api, body);
        for (const std::string &name : used_) {
            if (!bound_.contains(name)) {
                const Expr argument = ir::Variable::make(Halide::Float(64), name);
                launch = ir::LetStmt::make(name + ".bits", Halide::reinterpret<uint64_t>(argument),
                                           launch);
            }
        }
        return launch;
    }

    bool is_in_kernel_ = false, is_unsupported_ = false;
    std::set<std::string> used_, bound_; // These are the kernel's variables of f64.
};

} // namespace sylvite::gpu
