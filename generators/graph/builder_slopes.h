// The slopes of functions, made of nodes or of terms. Reverse and forward mode share these.
#pragma once

#include "generators/graph/arithmetic.h"
#include "generators/graph/builder.h"
#include "generators/graph/slopes.h"

namespace sylvite::language {

// It builds a derivative's graph, which starts as the forward graph without its outputs.
class NodeSlopes : public Slopes {
protected:
    explicit NodeSlopes(const Graph &forward) : builder_(without_outputs(forward)) {}

    NodeId of(Function function, std::vector<NodeId> operands) override {
        return builder_.apply(function, std::move(operands));
    }

    NodeId number(double value) override { return builder_.constant(value); }

    [[nodiscard]] std::optional<double> literal(NodeId id) const override {
        const Node &node = builder_[id];
        return node.kind == Node::Kind::constant && node.type.rank == 0
                   ? std::optional(node.values[0])
                   : std::nullopt;
    }

    [[nodiscard]] bool is_made_of_integers(NodeId id) const override {
        const Node &node = builder_[id];
        return node.kind == Node::Kind::elementwise &&
               typing_of(node.function) == Typing::conversion &&
               is_integer(builder_[node.operands[0]].type.type);
    }

    [[nodiscard]] bool is_ordinary(NodeId id) const override {
        return builder_[id].kind == Node::Kind::constant &&
               std::ranges::all_of(builder_[id].values, [](double value) {
                   return std::isnormal(static_cast<float>(value));
               });
    }

    // The derivative of a half is an f32, until it is a result.
    [[nodiscard]] TensorType derivative_type(NodeId id) const {
        TensorType type = builder_[id].type;
        type.type = real_of(type.type);
        return type;
    }

    NodeId zeros(NodeId like) {
        const TensorType type = derivative_type(like);
        return builder_.add(builder_.whole_view(builder_.converted(number(0), type.type), type));
    }

    // The element of `tensor` that is `distance` further along `axis` of a result of type `like`,
    // or zero past its end.
    NodeId shifted(NodeId tensor, const TensorType &like, int axis, int distance) {
        const int own_axis = axis - (like.rank - builder_[tensor].type.rank);
        Terms &terms = builder_.terms;
        const std::vector<TermId> indices = terms.variables(builder_[tensor].type.shape());
        std::vector<TermId> at = indices;
        at[own_axis] = terms.plus(at[own_axis], terms.whole(distance));
        return builder_.defined(indices, builder_.element_of(tensor, at, {Border::constant}));
    }

    Builder builder_;

private:
    static Graph without_outputs(Graph graph) {
        std::erase_if(graph.ports,
                      [](const Port &port) { return port.kind == PlanValue::Kind::output; });
        return graph;
    }
};

class TermSlopes : public Slopes {
protected:
    explicit TermSlopes(Builder &builder) : builder_(builder), terms_(builder.terms) {}

    int of(Function function, std::vector<int> operands) override {
        return terms_.apply(function, std::move(operands), Arithmetic::floats);
    }

    int number(double value) override { return terms_.real(value); }

    [[nodiscard]] std::optional<double> literal(int id) const override {
        return terms_[id].kind == Term::Kind::number ? std::optional(terms_[id].number)
                                                     : std::nullopt;
    }

    [[nodiscard]] bool is_ordinary(int id) const override {
        const Term &term = terms_[id];
        const auto is_normal = [](double value) {
            return std::isnormal(static_cast<float>(value));
        };
        if (term.kind == Term::Kind::read && builder_[term.tensor].kind == Node::Kind::constant) {
            return std::ranges::all_of(builder_[term.tensor].values, is_normal);
        }
        return term.kind == Term::Kind::number && is_normal(term.number);
    }

    [[nodiscard]] bool is_made_of_integers(int id) const override {
        const Term &term = terms_[id];
        return term.kind == Term::Kind::function &&
               typing_of(term.function) == Typing::conversion &&
               is_integer(terms_[term.operands[0]].type);
    }

    // The position of the first step that reaches the extreme of a min or max. Its loops are new
    // ones, so that it can be used within those of the reduction.
    TermId winner_of(const Term &reduction) {
        Substitution renamed;
        std::vector<TermId> others;
        for (const TermId loop : reduction.loops()) {
            others.push_back(renamed[loop] = terms_.variable(Size(terms_[loop].size)));
        }
        return terms_.reduced(reduction.reduction == Reduction::min ? Reduction::argmin
                                                                    : Reduction::argmax,
                              others, terms_.substituted(reduction.operands[0], renamed));
    }

    Builder &builder_;
    Terms &terms_;
};

} // namespace sylvite::language
