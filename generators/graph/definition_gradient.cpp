#include "generators/graph/definition_gradient.h"

#include "generators/graph/arithmetic.h"
#include "generators/graph/builder_slopes.h"

#include <ranges>

namespace sylvite::language {
namespace {

class TermDifferentiator : public TermSlopes {
public:
    TermDifferentiator(Builder &builder, NodeId id, const std::vector<bool> &varies)
        : TermSlopes(builder), varying_nodes_(varies), outline_(terms_.imported(builder[id])) {}

    std::map<NodeId, NodeId> run(NodeId dy) {
        // The gradient is read as zero outside, which stands in for a test of each index that an
        // adjoint solves for.
        const auto upstream = [&](const std::vector<TermId> &at) {
            return builder_.element_of(dy, at, {Border::constant});
        };
        if (outline_.value >= 0) {
            propagate(outline_.value, upstream(outline_.indices), outline_.indices);
        }
        for (const Deposit &deposit : outline_.deposits) {
            std::vector<TermId> loops;
            std::ranges::copy_if(outline_.indices, std::back_inserter(loops), [&](TermId index) {
                return std::ranges::count(deposit.targets, index) > 0;
            });
            loops.insert(loops.end(), outline_.loops.begin(), outline_.loops.end());
            propagate(deposit.amount, upstream(deposit.targets), loops);
        }
        std::map<NodeId, NodeId> shares;
        for (const auto &[tensor, deposits] : deposits_) {
            const TensorType type = builder_[tensor].type;
            shares[tensor] = builder_.accumulated(terms_.variables(type.shape()),
                                                  real_of(type.type), deposits, outline_.indices);
        }
        return shares;
    }

private:
    bool varies(TermId id) {
        if (!varying_terms_.contains(id)) {
            const Term term = terms_[id];
            bool does = term.kind == Term::Kind::read && varying_nodes_[term.tensor];
            for (size_t i = 0; i < term.operands.size(); ++i) {
                does = does || (passes_change(term, i) && varies(term.operands[i]));
            }
            varying_terms_[id] = does && !is_integer(term.type);
        }
        return varying_terms_[id];
    }

    // `seed` is the gradient for `root` in each iteration of `loops`.
    void propagate(TermId root, TermId seed, const std::vector<TermId> &loops) {
        std::map<TermId, TermId> pending{{root, seed}};
        while (!pending.empty()) {
            const auto [id, dy] = *pending.rbegin();
            pending.erase(id);
            const Term term = terms_[id];
            if (!varies(id)) {
                continue;
            }
            if (term.kind == Term::Kind::read) {
                deposits_[term.tensor].push_back(
                    {{term.operands, terms_.converted(dy, real_of(term.type)), term.extension,
                      term.is_inside},
                     loops});
            } else if (term.kind == Term::Kind::reduction) {
                enter(term, dy, loops);
            }
            for (size_t i = 0; term.kind == Term::Kind::function && i < term.operands.size(); ++i) {
                const TermId operand = term.operands[i];
                if (passes_change(term, i) && varies(operand)) {
                    const TermId own =
                        terms_.converted(share(term.function, term.operands, id, i, dy),
                                         real_of(terms_[operand].type));
                    pending[operand] = pending.contains(operand)
                                           ? of(Function::add, {pending[operand], own})
                                           : own;
                }
            }
        }
    }

    // Of equal extremes, the first gets it all.
    void enter(const Term &reduction, TermId dy, std::vector<TermId> loops) {
        const TermId value = reduction.operands[0];
        const std::vector<TermId> own(reduction.operands.begin() + 1, reduction.operands.end());
        if (reduction.reduction != Reduction::sum) {
            TermId winner = winner_of(reduction);
            if (loops == outline_.indices && outline_.value >= 0) {
                winner = builder_.stored(loops, winner);
            }
            dy = terms_.masked(terms_.apply(Function::equal, {terms_.flat_position(own), winner}),
                               dy);
        }
        loops.insert(loops.end(), own.begin(), own.end());
        propagate(value, dy, loops);
    }

    const std::vector<bool> &varying_nodes_;
    Definition outline_;
    std::map<TermId, bool> varying_terms_;
    std::map<NodeId, std::vector<LoopedDeposit>> deposits_;
};

} // namespace

std::vector<bool> find_sensitive_terms(const Definition &definition) {
    std::vector<bool> is_sensitive(definition.terms.size());
    if (definition.value >= 0) {
        is_sensitive[definition.value] = true;
    }
    for (const Deposit &deposit : definition.deposits) {
        is_sensitive[deposit.amount] = true;
    }
    for (auto id = static_cast<TermId>(is_sensitive.size()) - 1; id >= 0; --id) {
        const Term &term = definition[id];
        for (size_t i = 0; is_sensitive[id] && i < term.operands.size(); ++i) {
            is_sensitive[term.operands[i]] =
                is_sensitive[term.operands[i]] || passes_change(term, i);
        }
    }
    return is_sensitive;
}

std::map<NodeId, NodeId> definition_adjoints(Builder &builder, NodeId id, NodeId dy,
                                             const std::vector<bool> &varies) {
    return TermDifferentiator(builder, id, varies).run(dy);
}

} // namespace sylvite::language
