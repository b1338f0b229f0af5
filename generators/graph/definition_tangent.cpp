#include "generators/graph/definition_tangent.h"

#include "generators/graph/builder_slopes.h"
#include "generators/graph/definition_gradient.h"

namespace sylvite::language {
namespace {

class TermTangents : public TermSlopes {
public:
    TermTangents(Builder &builder, const Tangents &tensors)
        : TermSlopes(builder), tensors_(tensors) {}

    NodeId run(NodeId id) {
        const ElementType type = real_of(builder_[id].type.type);
        Definition outline = terms_.imported(builder_[id]);
        const auto replace = [&](TermId &value) {
            const std::optional<TermId> found = tangent(value);
            value = found ? terms_.converted(*found, type) : terms_.typed(0, type);
        };
        if (outline.value >= 0) {
            replace(outline.value);
            return builder_.defined(outline.indices, outline.value);
        }
        for (Deposit &deposit : outline.deposits) {
            replace(deposit.amount);
        }
        return builder_.add_defined(Node::Kind::accumulation, type, outline);
    }

private:
    // It gives none for a term that does not change.
    std::optional<TermId> tangent(TermId id) {
        if (!known_.contains(id)) {
            const Term term = terms_[id];
            const std::optional<TermId> found = is_integer(term.type) ? std::nullopt : derive(id);
            known_[id] = found ? terms_.converted(*found, real_of(term.type)) : found;
        }
        return known_[id];
    }

    std::optional<TermId> derive(TermId id) {
        const Term term = terms_[id];
        if (term.kind == Term::Kind::read && tensors_.contains(term.tensor)) {
            // A constant border does not change, so its tangent is zero.
            return builder_.element_of(tensors_.at(term.tensor), term.operands,
                                       {term.extension.border});
        }
        std::optional<TermId> sum;
        for (size_t i = 0; i < term.operands.size(); ++i) {
            const std::optional<TermId> dx =
                passes_change(term, i) ? tangent(term.operands[i]) : std::nullopt;
            if (dx) {
                const TermId own = term.kind == Term::Kind::reduction
                                       ? through_reduction(term, *dx)
                                       : share(term.function, term.operands, id, i, *dx);
                sum = sum ? of(Function::add, {*sum, own}) : own;
            }
        }
        return sum;
    }

    // An extreme has the tangent of the first step that reaches it.
    TermId through_reduction(const Term &reduction, TermId dx) {
        const std::vector<TermId> loops(reduction.operands.begin() + 1, reduction.operands.end());
        if (reduction.reduction == Reduction::sum) {
            return terms_.reduced(Reduction::sum, loops, dx);
        }
        // Reading at the winner's place would be a gather, which cannot fuse as a window does.
        const TermId wins =
            terms_.apply(Function::equal, {terms_.flat_position(loops), winner_of(reduction)});
        return terms_.reduced(Reduction::sum, loops, dx, wins);
    }

    const Tangents &tensors_;
    std::map<TermId, std::optional<TermId>> known_;
};

} // namespace

NodeId definition_tangent(Builder &builder, NodeId id, const Tangents &tangents) {
    return TermTangents(builder, tangents).run(id);
}

} // namespace sylvite::language
