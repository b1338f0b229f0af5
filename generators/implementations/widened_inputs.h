// Shows a body its inputs of halves as images of f32, which are converted wherever they are read.
#pragma once

#include "generators/algorithms/halves.h"

#include <map>
#include <set>

namespace sylvite::aot {

class WidenedInputs : ir::IRMutator {
public:
    explicit WidenedInputs(algorithm::HalfFormat format) : format_(std::move(format)) {}

    // The conversion joins the load in one stage, so a schedule sees no reason to store it.
    algorithm::Image add(const algorithm::Image &bits) {
        const Halide::Expr load = inlined(bits.here()).value_or(bits.here());
        const Halide::Func wide = algorithm::define("widened", format_.widened(load));
        bits_.emplace(wide.name(), bits.at);
        return bits.with(wide);
    }

    // Halide can mask only a plain load, and makes a branch for each lane of anything else. So this
    // moves each conversion behind `result` out of the mask that it is under.
    void mask_only_loads(const Halide::Func &result) { enter(result.function()); }

private:
    using IRMutator::visit;

    // Returns the value of a call, if Halide will inline it.
    static std::optional<Halide::Expr> inlined(const Halide::Expr &value) {
        const auto *call = value.as<ir::Call>();
        if (call == nullptr || call->call_type != ir::Call::Halide) {
            return std::nullopt;
        }
        const ir::Function callee(call->func);
        if (!callee.is_pure() || callee.definition().schedule().touched() ||
            callee.is_wrapper() != nullptr) {
            return std::nullopt;
        }
        std::map<std::string, Halide::Expr> arguments;
        for (size_t i = 0; i < call->args.size(); ++i) {
            arguments[callee.args()[i]] = call->args[i];
        }
        return ir::substitute(arguments, callee.values()[call->value_index]);
    }

    void enter(ir::Function function) {
        if (entered_.insert(function.name()).second) {
            function.mutate(this);
        }
    }

    Halide::Expr visit(const ir::Call *call) override {
        if (call->call_type == ir::Call::Halide) {
            enter(ir::Function(call->func));
        }
        const bool is_mask = call->is_intrinsic(ir::Call::if_then_else) && call->args.size() == 2;
        for (auto read = is_mask ? std::optional(call->args[1]) : std::nullopt; read;
             read = inlined(*read)) {
            if (const auto *wide = read->as<ir::Call>();
                wide != nullptr && bits_.contains(wide->name)) {
                const Halide::Expr bits = bits_.at(wide->name)(wide->args);
                return format_.widened(ir::Call::make(bits.type(), ir::Call::if_then_else,
                                                      {call->args[0], bits}, call->call_type));
            }
        }
        return IRMutator::visit(call);
    }

    algorithm::HalfFormat format_;
    std::map<std::string, Halide::Func> bits_; // By the names of their widened images.
    std::set<std::string> entered_;
};

} // namespace sylvite::aot
