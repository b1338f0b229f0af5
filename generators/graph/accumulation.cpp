// Adds amounts at targets, as a scatter does and as the adjoint of a read does.
//
// Where a target is affine in a variable, it is solved for that variable, and each element along
// the axis then collects what is its own. If every axis can be solved, the result is a gather,
// which fuses like any other definition. Only what is left has to be scattered.
#include "generators/graph/affine.h"
#include "generators/graph/builder.h"

namespace sylvite::language {
namespace {

// Past this, folding a border back costs more than scattering.
constexpr double kWidestFold = 64;

// One deposit, with as many of its axes solved as can be.
struct Solved {
    Deposit deposit;
    std::vector<TermId> loops;
    // This must hold too. It depends on no loop, so it can be tested outside them.
    std::optional<TermId> condition{};
    bool is_gather = true;
};

class Solver {
public:
    Solver(Terms &terms, const Deposit &deposit, const std::vector<TermId> &loops)
        : terms_(terms), solved_{deposit, loops} {}

    // Element `indices[axis]` of the result stands for the target `positions[axis]`. Where that is
    // missing, the axis must be scattered.
    Solved run(const std::vector<TermId> &indices,
               const std::vector<std::optional<TermId>> &positions) {
        std::vector<TermId> &targets = solved_.deposit.targets;
        std::vector<size_t> left;
        for (size_t axis = 0; axis < indices.size(); ++axis) {
            const std::optional<TermId> position = positions[axis];
            if (targets[axis] == indices[axis] || (position && solve(targets[axis], *position))) {
                targets[axis] = indices[axis];
            } else {
                left.push_back(axis);
            }
        }
        // Each element can look for itself among the targets if they are few, or if it is one of
        // few.
        const auto is_cheap = [&](size_t axis) {
            return positions[axis] &&
                   (!has_loops(targets[axis]) || terms_[indices[axis]].range.high < 2);
        };
        solved_.is_gather = std::ranges::all_of(left, is_cheap);
        for (const size_t axis : solved_.is_gather ? left : std::vector<size_t>()) {
            conditions_.push_back(
                terms_.apply(Function::equal, {targets[axis], positions[axis].value_or(0)}));
        }
        for (const TermId condition : conditions_) {
            if (has_loops(condition) || !solved_.is_gather) {
                solved_.deposit.amount = terms_.masked(condition, solved_.deposit.amount);
            } else {
                solved_.condition =
                    solved_.condition ? terms_.both(*solved_.condition, condition) : condition;
            }
        }
        return solved_;
    }

    // The amount is zero wherever these are outside their extents, so they need no test.
    std::vector<TermId> guarded;

private:
    [[nodiscard]] bool has_loops(TermId id) const {
        return std::ranges::any_of(solved_.loops,
                                   [&](TermId loop) { return terms_[id].depends_on(loop); });
    }

    TermId new_loop(const Size &extent) {
        return extent.is(1) ? terms_.whole(0) : solved_.loops.emplace_back(terms_.variable(extent));
    }

    void replace(TermId variable, TermId value) {
        const Size extent = terms_[variable].size;
        if (std::ranges::count(guarded, variable) == 0 && overhang(terms_, value, extent) > 0) {
            conditions_.push_back(terms_.is_within(value, extent));
        }
        std::erase(solved_.loops, variable);
        const auto substitute = [&](TermId &id) {
            id = terms_.substituted(id, {{variable, value}});
        };
        std::ranges::for_each(solved_.deposit.targets, substitute);
        std::ranges::for_each(conditions_, substitute);
        substitute(solved_.deposit.amount);
    }

    // Returns the longest loop in which `affine` is linear, with a step that `suits`.
    template <typename Test>
    [[nodiscard]] std::optional<TermId> longest(const Affine &affine, const Test &suits) const {
        std::optional<TermId> best;
        for (const TermId loop : solved_.loops) {
            if (is_linear_in(terms_, affine, loop) && suits(affine.steps.at(loop)) &&
                (!best || terms_[loop].range.high > terms_[*best].range.high)) {
                best = loop;
            }
        }
        return best;
    }

    bool solve(TermId target, TermId position) {
        Affine affine = affine_of(terms_, target);
        const std::optional<TermId> variable = longest(affine, [&](const Size &step) {
            const Range range = terms_.bounds_of(step);
            return range.low >= 1 || range.high <= -1;
        });
        // A variable that a tensor's values offset would have to be solved for every such value.
        if (!variable || std::ranges::any_of(affine.steps, [&](const auto &entry) {
                return terms_[entry.first].reads_data && !terms_[entry.first].variables.empty();
            })) {
            return false;
        }
        const Size signed_step = affine.steps.extract(*variable).mapped();
        const bool rises = terms_.bounds_of(signed_step).low > 0;
        const Size step = rises ? signed_step : signed_step * -1;
        // The taps of a strided window are taken a phase at a time, so that none is tried in vain.
        const std::optional<TermId> tap =
            step.is(1) ? std::nullopt
                       : longest(affine, [&](const Size &own) { return own.is(rises ? 1 : -1); });
        if (tap) {
            affine.steps.erase(*tap);
        }
        const TermId start = terms_.times(position, terms_.size(affine.divisor));
        TermId rest = terms_.plus(start, new_loop(affine.divisor));
        rest = terms_.minus(rest, terms_.size(affine.offset));
        for (const auto &[part, its_step] : affine.steps) {
            rest = terms_.minus(rest, terms_.times(part, terms_.size(its_step)));
        }
        rest = rises ? rest : terms_.apply(Function::negate, {rest});
        const TermId stride = terms_.size(step);
        TermId quotient = terms_.apply(Function::floor_divide, {rest, stride});
        const TermId phase = terms_.apply(Function::remainder, {rest, stride});
        if (tap) {
            const TermId round = new_loop(ceil_div(terms_[*tap].size, step));
            replace(*tap, terms_.plus(phase, terms_.times(round, stride)));
            quotient = terms_.minus(quotient, round);
        } else if (!step.is(1)) {
            conditions_.push_back(terms_.apply(Function::equal, {phase, terms_.whole(0)}));
        }
        replace(*variable, quotient);
        return true;
    }

    Terms &terms_;
    Solved solved_;
    std::vector<TermId> conditions_;
};

class Accumulator {
public:
    Accumulator(Builder &builder, const std::vector<TermId> &indices, ElementType type,
                const std::vector<TermId> &guarded)
        : builder_(builder), terms_(builder.terms), indices_(indices), type_(type),
          guarded_(guarded) {}

    NodeId run(const std::vector<LoopedDeposit> &deposits) {
        std::map<Border, std::vector<LoopedDeposit>> by_border;
        for (const LoopedDeposit &one : deposits) {
            by_border[one.deposit.is_inside ? Border::constant : one.deposit.extension.border]
                .push_back(one);
        }
        for (auto &[border, group] : by_border) {
            if (border != Border::constant) {
                add_folded(border, group);
            }
            for (const LoopedDeposit &one : group) {
                add_plain(one, border);
            }
        }
        for (const Definition &outline : scatters_) {
            nodes_.push_back(builder_.add_defined(Node::Kind::accumulation, type_, outline));
        }
        if (shares_.empty() && nodes_.size() == 1) {
            return nodes_[0];
        }
        for (const NodeId node : nodes_) {
            shares_.push_back(builder_.element_of(node, indices_));
        }
        return total(indices_, shares_);
    }

private:
    NodeId total(const std::vector<TermId> &indices, const std::vector<TermId> &shares) {
        TermId sum = shares.empty() ? terms_.whole(0) : shares[0];
        for (size_t i = 1; i < shares.size(); ++i) {
            sum = terms_.plus(sum, shares[i]);
        }
        return builder_.defined(indices, terms_.converted(sum, type_));
    }

    Solved solve(const LoopedDeposit &one, const std::vector<TermId> &indices,
                 const std::vector<std::optional<TermId>> &positions) {
        Solver solver(terms_, one.deposit, one.loops);
        solver.guarded = guarded_;
        return solver.run(indices, positions);
    }

    TermId gathered(const Solved &solved) {
        const TermId sum = terms_.reduced(Reduction::sum, solved.loops, solved.deposit.amount);
        return solved.condition ? terms_.masked(*solved.condition, sum) : sum;
    }

    double overhang_of(const Deposit &deposit, size_t axis) {
        return overhang(terms_, deposit.targets[axis], Size(terms_[indices_[axis]].size));
    }

    // Gathers over a margin round the tensor, and then adds that to the elements that it stands
    // for. What it takes is removed from `group`.
    void add_folded(Border border, std::vector<LoopedDeposit> &group) {
        std::vector<int64_t> margins(indices_.size());
        const auto is_near = [&](const LoopedDeposit &one) {
            bool is = true;
            for (size_t axis = 0; axis < margins.size(); ++axis) {
                is = is && overhang_of(one.deposit, axis) <= kWidestFold;
            }
            return is;
        };
        for (const LoopedDeposit &one : group) {
            for (size_t axis = 0; axis < margins.size() && is_near(one); ++axis) {
                margins[axis] =
                    std::max(margins[axis], static_cast<int64_t>(overhang_of(one.deposit, axis)));
            }
        }
        Node fold{.kind = Node::Kind::fold,
                  .type = builder_.type_over(indices_, type_),
                  .border = border};
        std::vector<TermId> padded;
        std::vector<std::optional<TermId>> positions;
        for (int axis = 0; axis < fold.type.rank; ++axis) {
            padded.push_back(terms_.variable(fold.type.extents[axis] + 2 * margins[axis]));
            positions.emplace_back(terms_.minus(padded.back(), terms_.whole(margins[axis])));
            fold.slices.push_back({.start = margins[axis], .axis = axis});
        }
        std::vector<TermId> shares;
        std::erase_if(group, [&](const LoopedDeposit &one) {
            if (!is_near(one)) {
                return false;
            }
            const Solved solved = solve(one, padded, positions);
            if (solved.is_gather) {
                shares.push_back(gathered(solved));
            }
            return solved.is_gather;
        });
        if (!shares.empty()) {
            fold.operands = {total(padded, shares)};
            nodes_.push_back(builder_.add(fold));
        }
    }

    void add_plain(LoopedDeposit one, Border border) {
        std::vector<std::optional<TermId>> positions;
        for (size_t axis = 0; axis < indices_.size(); ++axis) {
            const bool stays = border == Border::constant || overhang_of(one.deposit, axis) <= 0;
            positions.push_back(stays ? std::optional(indices_[axis]) : std::nullopt);
        }
        one.deposit.extension.border = border;
        const Solved solved = solve(one, indices_, positions);
        if (solved.is_gather) {
            shares_.push_back(gathered(solved));
            return;
        }
        // Deposits with the same loops, such as the corners of a sample, share one pass.
        const auto shares_pass = [&](const Definition &outline) {
            bool does = outline.loops == solved.loops;
            for (size_t axis = 0; axis < indices_.size(); ++axis) {
                does = does && (outline.deposits[0].targets[axis] == indices_[axis]) ==
                                   (solved.deposit.targets[axis] == indices_[axis]);
            }
            return does;
        };
        const auto found = std::ranges::find_if(scatters_, shares_pass);
        (found != scatters_.end()
             ? *found
             : scatters_.emplace_back(Definition{.indices = indices_, .loops = solved.loops}))
            .deposits.push_back(solved.deposit);
    }

    Builder &builder_;
    Terms &terms_;
    const std::vector<TermId> &indices_;
    ElementType type_;
    const std::vector<TermId> &guarded_;
    // The result is the sum of all of these.
    std::vector<TermId> shares_;
    std::vector<NodeId> nodes_;
    std::vector<Definition> scatters_;
};

} // namespace

NodeId Builder::accumulated(const std::vector<TermId> &indices, ElementType type,
                            const std::vector<LoopedDeposit> &deposits,
                            const std::vector<TermId> &guarded) {
    return Accumulator(*this, indices, type, guarded).run(deposits);
}

} // namespace sylvite::language
