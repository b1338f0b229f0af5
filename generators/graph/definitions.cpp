// Turns terms into nodes: it sets reductions apart, finds the footprint of each read, and checks
// the limits on a definition.
#include "generators/graph/affine.h"
#include "generators/graph/builder.h"

#include <set>

namespace sylvite::language {
namespace {

std::vector<TermId> roots_of(const Definition &outline) {
    std::vector<TermId> roots = outline.indices;
    roots.insert(roots.end(), outline.loops.begin(), outline.loops.end());
    for (const Deposit &deposit : outline.deposits) {
        roots.insert(roots.end(), deposit.targets.begin(), deposit.targets.end());
        roots.push_back(deposit.amount);
    }
    if (outline.value >= 0) {
        roots.push_back(outline.value);
    }
    return roots;
}

bool are_alike(const OperandReach &a, const OperandReach &b) {
    return a.border == b.border && std::ranges::equal(a.axes, b.axes, [](auto &one, auto &other) {
               return one.axis == other.axis && one.step == other.step &&
                      one.divisor == other.divisor && one.reads_data == other.reads_data &&
                      one.offsets.has_value() == other.offsets.has_value();
           });
}

// Gives a definition terms of its own, in an order that follows from its structure alone.
class Extractor {
public:
    Extractor(Terms &terms, const Definition &outline)
        : terms_(terms), outline_(outline), made_(outline) {}

    Node run(Node::Kind kind, const TensorType &type) {
        made_.reaches.clear();
        made_.is_positional.assign(outline_.indices.size(), false);
        copy_all(made_.indices);
        copy_all(made_.loops);
        for (Deposit &deposit : made_.deposits) {
            copy_all(deposit.targets);
            deposit.amount = copy(deposit.amount);
        }
        Size steps = 1;
        for (const TermId root : roots_of(outline_)) {
            steps = max(steps, steps_of(root));
        }
        if (outline_.value >= 0) {
            made_.value = copy(outline_.value);
            find_positional(outline_.value);
        }
        made_.steps = steps * count_of(outline_.loops);
        return {.kind = kind,
                .type = type,
                .operands = operands_,
                .definition = std::make_shared<const Definition>(std::move(made_))};
    }

private:
    void copy_all(std::vector<TermId> &ids) {
        for (TermId &id : ids) {
            id = copy(id);
        }
    }

    TermId copy(TermId id) {
        if (const auto known = copies_.find(id); known != copies_.end()) {
            return known->second;
        }
        require_supported(made_.terms.size() < kMaxTermsInDefinition,
                          "one element takes more than the limit of {} operations",
                          kMaxTermsInDefinition);
        Term term = terms_[id];
        if (term.kind == Term::Kind::read) {
            term.tensor = operand_for(term);
        }
        copy_all(term.operands);
        const TermId copied = copies_[id] = static_cast<TermId>(made_.terms.size());
        for (TermId &variable : term.variables) {
            variable = copies_.at(variable);
        }
        std::ranges::sort(term.variables);
        made_.terms.push_back(std::move(term));
        return copied;
    }

    int operand_for(const Term &read) {
        OperandReach reach{{}, read.extension.border};
        for (size_t axis = 0; axis < read.operands.size(); ++axis) {
            const TermId index = read.operands[axis];
            reach.axes.push_back(reach_of(terms_, index, outline_.indices));
            reach.axes.back().overhang =
                read.is_inside ? 0 : std::max(overhang(terms_, index, read.shape[axis]), 0.0);
        }
        for (size_t i = 0; i < operands_.size(); ++i) {
            OperandReach &known = made_.reaches[i];
            if (operands_[i] == read.tensor && are_alike(known, reach)) {
                for (size_t axis = 0; axis < reach.axes.size(); ++axis) {
                    known.axes[axis].overhang =
                        std::max(known.axes[axis].overhang, reach.axes[axis].overhang);
                    if (std::optional<Range> &offsets = known.axes[axis].offsets) {
                        offsets = hull(*offsets, reach.axes[axis].offsets.value_or(Range()));
                    }
                }
                return static_cast<int>(i);
            }
        }
        operands_.push_back(read.tensor);
        made_.reaches.push_back(std::move(reach));
        return static_cast<int>(operands_.size()) - 1;
    }

    void find_positional(TermId id) {
        if (!searched_.insert(id).second) {
            return;
        }
        const Term term = terms_[id];
        if (const auto index = std::ranges::find(outline_.indices, id);
            index != outline_.indices.end()) {
            made_.is_positional[index - outline_.indices.begin()] = true;
        }
        for (const TermId operand : term.operands) {
            const Reach reach = term.kind == Term::Kind::read
                                    ? reach_of(terms_, operand, outline_.indices)
                                    : Reach();
            if (!reach.is_shift()) {
                find_positional(operand);
                continue;
            }
            for (const auto &[part, step] : affine_of(terms_, operand).steps) {
                if (part != outline_.indices[reach.axis]) {
                    find_positional(part);
                }
            }
        }
    }

    // It is cut off far past the limit on work, so that no product overflows.
    static Size bounded_product(const Size &a, const Size &b) {
        constexpr int64_t kFar = 4 * kMaxWork;
        return a.is_known() && b.is_known()
                   ? std::min(combine(Formula::Kind::multiply, a.value(), b.value()), kFar)
                   : a * b;
    }

    Size count_of(std::span<const TermId> loops) const {
        Size count = 1;
        for (const TermId loop : loops) {
            count = bounded_product(count, terms_[loop].size);
        }
        return count;
    }

    Size steps_of(TermId id) {
        if (!steps_.contains(id)) {
            const Term &term = terms_[id];
            Size steps = 1;
            for (const TermId operand : term.operands) {
                const Size inner = steps_of(operand);
                steps = steps.is(1) ? inner : inner.is(1) ? steps : max(steps, inner);
            }
            steps_[id] = term.kind == Term::Kind::reduction
                             ? bounded_product(steps, count_of(term.loops()))
                             : steps;
        }
        return steps_[id];
    }

    Terms &terms_;
    const Definition &outline_;
    Definition made_;
    std::vector<NodeId> operands_;
    Substitution copies_;
    std::set<TermId> searched_;
    std::map<TermId, Size> steps_;
};

// What is known of the work is checked at once, and the whole of it at the call.
void require_bounded_work(const Definition &definition) {
    std::vector<Size> factors{definition.steps};
    for (size_t axis = 0; axis < definition.indices.size(); ++axis) {
        const TermId index = definition.indices[axis];
        if (definition.deposits.empty() || definition.deposits[0].targets[axis] == index) {
            factors.push_back(definition[index].size);
        }
    }
    double known = 1;
    for (const Size &factor : factors) {
        known *= factor.is_known() ? static_cast<double>(factor.value()) : 1;
    }
    constexpr std::string_view kTooMuch = "its loops take more than the limit of 2^40 steps in all";
    require_supported(known <= kMaxWork, kTooMuch);
    if (!definition.steps.is(1)) {
        Size work = 1;
        for (const Size &factor : factors) {
            work = work * factor;
        }
        require_supported(work <= kMaxWork, kTooMuch);
    }
}

} // namespace

TensorType Builder::type_over(const std::vector<TermId> &indices, ElementType element) {
    require(indices.size() <= kMaxPipelineRank, "the result has more than the limit of {} axes",
            kMaxPipelineRank);
    TensorType type{.type = element, .rank = static_cast<int>(indices.size())};
    std::ranges::transform(indices, type.extents.begin(),
                           [&](TermId index) { return terms[index].size; });
    return type;
}

NodeId Builder::add_defined(Node::Kind kind, ElementType element, const Definition &outline) {
    Node node = Extractor(terms, outline).run(kind, type_over(outline.indices, element));
    if (has_limits_) {
        require_bounded_work(*node.definition);
    }
    return add(std::move(node));
}

TermId Builder::element_of(NodeId node, const std::vector<TermId> &indices, Extension extension,
                           bool is_whole) {
    // A view that only reorders, adds or fixes axes has the borders of the tensor that it looks at,
    // which is therefore read in its place.
    const Node &view = graph_[node];
    bool is_transparent = view.kind == Node::Kind::view;
    std::vector<TermId> inner;
    std::vector<bool> is_passed(indices.size());
    for (size_t axis = 0; is_transparent && axis < view.slices.size(); ++axis) {
        const auto &[start, step, along] = view.slices[axis];
        is_transparent =
            along < 0 || (start.is(0) && step == 1 &&
                          view.type.extents[along].is(graph_[view.operands[0]].type.extents[axis]));
        inner.push_back(along < 0 ? terms.size(start) : indices[along]);
        if (along >= 0) {
            is_passed[along] = true;
        }
    }
    for (size_t axis = 0; axis < indices.size() && extension.border == Border::constant; ++axis) {
        is_transparent =
            is_transparent && (is_passed[axis] || terms[indices[axis]].range.magnitude() == 0);
    }
    return is_transparent ? element_of(view.operands[0], inner, extension, is_whole)
                          : terms.read(node, view, indices, extension, is_whole);
}

TermId Builder::broadcast_element(NodeId node, std::span<const TermId> indices) {
    const TensorType type = graph_[node].type;
    std::vector<TermId> own;
    for (int axis = 0; axis < type.rank; ++axis) {
        own.push_back(type.extents[axis].is(1) ? terms.whole(0)
                                               : indices[indices.size() - type.rank + axis]);
    }
    // Broadcasting has checked that the extents match, though their formulas may differ.
    Term read = terms[element_of(node, own)];
    read.is_inside = true;
    return terms.make(read);
}

TermId Builder::stored(const std::vector<TermId> &indices, TermId value) {
    const Term term = terms[value];
    const bool is_narrow = term.type == ElementType::i64 && term.range.is_within(kInt32Range);
    const NodeId node =
        add_defined(Node::Kind::definition, is_narrow ? ElementType::i32 : term.type,
                    {.indices = indices, .value = value});
    Term read = terms[element_of(node, indices)];
    read.range = term.range;
    read.type = term.type;
    return terms.make(read);
}

// A reduction that no outer loop changes becomes a node, over just the indices that it depends on.
// It is then computed no more often than it must be, and a gradient can read it.
NodeId Builder::defined(const std::vector<TermId> &indices, TermId value) {
    Substitution apart;
    for (const TermId id : terms.behind({value})) {
        if (terms[id].kind != Term::Kind::reduction) {
            continue;
        }
        std::vector<TermId> own = indices;
        std::erase_if(own, [&](TermId index) { return !terms[id].depends_on(index); });
        if (own.size() == terms[id].variables.size() && (id != value || own != indices)) {
            const TermId inner = terms.substituted(id, apart);
            apart[id] = stored(own, inner);
        }
    }
    value = terms.substituted(value, apart);
    return add_defined(Node::Kind::definition, terms[value].type,
                       {.indices = indices, .value = value});
}

} // namespace sylvite::language
