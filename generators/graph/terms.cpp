#include "generators/graph/terms.h"

#include "generators/graph/affine.h"
#include "generators/graph/spelling.h"

#include <set>

namespace sylvite::language {
namespace {

using TermKind = Term::Kind;

constexpr Range kInt64Range{-0x1p63, 0x1p63};

Range range_of_function(Function function, const std::vector<Range> &operands) {
    const Range &a = operands.front();
    const Range &b = operands.back();
    const auto negated = [](const Range &range) { return Range{-range.high, -range.low}; };
    using enum Function;
    if (typing_of(function) == Typing::comparison) {
        return {0, 1};
    }
    if (function == min || function == max) {
        return {evaluate(function, std::array{a.low, b.low}),
                evaluate(function, std::array{a.high, b.high})};
    }
    if (function == remainder) {
        return {std::min(b.low + 1, 0.0), std::max(b.high - 1, 0.0)};
    }
    return function == add            ? a + b
           : function == subtract     ? a + negated(b)
           : function == multiply     ? a * b
           : function == floor_divide ? floored_quotient(a, b)
           : function == negate       ? negated(a)
           : function == abs          ? Range{0, a.magnitude()}
           : function == select       ? hull(operands[1], b)
                                      : a;
}

} // namespace

Range range_of(ElementType type) {
    const double highest = white_of(type);
    return !is_integer(type) ? kInt64Range : Range{encode(-1, type) ? -highest - 1 : 0, highest};
}

TermId Terms::whole(int64_t value) {
    return make(
        {.kind = TermKind::number, .type = ElementType::i64, .number = static_cast<double>(value)});
}

TermId Terms::real(double value) {
    return make({.kind = TermKind::number, .type = ElementType::f32, .number = value});
}

TermId Terms::typed(double value, ElementType type) {
    return make({.kind = TermKind::number,
                 .type = type,
                 .strength = Term::Strength::tensor,
                 .number = value});
}

// A kernel is passed sizes in 32 bits, so it works out a product of them itself.
TermId Terms::size(const Size &size) {
    if (size.is_known()) {
        return whole(size.value());
    }
    if (bounds_of(size).is_within(kInt32Range)) {
        return make({.kind = TermKind::size, .type = ElementType::i64, .size = size});
    }
    const auto &[kind, a, b] = size.symbol()->formula;
    const auto operand = [&](int64_t index) {
        const Symbol &symbol = size.symbol()->owner->all()[index];
        return this->size(symbol.formula.kind == Formula::Kind::constant ? Size(symbol.formula.a)
                                                                         : Size(&symbol));
    };
    // A formula that is too long to spell is too long to take apart.
    if ((kind == Formula::Kind::add || kind == Formula::Kind::multiply) &&
        size.symbol()->text != "?") {
        const TermId left = operand(a);
        const TermId right = operand(b);
        const TermId joined = kind == Formula::Kind::add ? plus(left, right) : times(left, right);
        return plus(joined, whole(size.offset()));
    }
    require_supported(size <= kMaxExtent && size >= -kMaxExtent,
                      "a size is {}, but the limit is {}", size, kMaxExtent);
    return make({.kind = TermKind::size, .type = ElementType::i64, .size = size});
}

TermId Terms::variable(const Size &extent) {
    const auto id = static_cast<TermId>(terms_.size());
    const double longest = std::clamp<double>(bounds_of(extent).high, 1, kMaxExtent);
    return intern({.kind = TermKind::variable,
                   .type = ElementType::i64,
                   .size = extent,
                   .range = {0, longest - 1},
                   .variables = {id}});
}

std::vector<TermId> Terms::variables(std::span<const Size> extents) {
    std::vector<TermId> made;
    for (const Size &extent : extents) {
        made.push_back(variable(extent));
    }
    return made;
}

TermId Terms::read(NodeId id, const Node &node, std::vector<TermId> indices, Extension extension,
                   bool is_whole) {
    const bool is_constant = node.kind == Node::Kind::constant;
    Term term{.kind = TermKind::read,
              .type = node.type.type,
              .strength = !node.is_weak ? Term::Strength::tensor
                          : is_constant ? Term::Strength::literal
                                        : Term::Strength::param,
              .operands = std::move(indices),
              .tensor = id,
              .shape = {node.type.shape().begin(), node.type.shape().end()},
              .extension = extension,
              .range = language::range_of(node.type.type),
              .reads_data = !is_constant};
    if (is_constant) {
        const auto [low, high] = std::ranges::minmax(node.values);
        term.range = {low, high};
        if (node.is_weak) {
            term.type = is_whole && encode(extension.value, ElementType::i64) ? ElementType::i64
                                                                              : ElementType::f32;
        }
    }
    if (extension.border == Border::constant) {
        require(encode(extension.value, term.type).has_value(), "value is {}, which {} cannot hold",
                extension.value, term.type);
        term.range = hull(term.range, {extension.value, extension.value});
    }
    return make(std::move(term));
}

TermId Terms::intern(Term term) {
    require_supported(terms_.size() < kMaxTermsInPipeline,
                      "the definitions have more than the limit of {} operations together",
                      kMaxTermsInPipeline);
    require_supported(term.depth <= kMaxTermDepth,
                      "an element chains more than the limit of {} operations", kMaxTermDepth);
    terms_.push_back(std::move(term));
    return static_cast<TermId>(terms_.size()) - 1;
}

Range Terms::range_of(const Term &term) {
    std::vector<Range> operands;
    for (const TermId id : term.operands) {
        operands.push_back(terms_[id].range);
    }
    switch (term.kind) {
    case TermKind::number:
        return {term.number, term.number};
    case TermKind::size: {
        const Range range = bounds_of(term.size);
        return range.is_within(kInt32Range) ? range
                                            : Range{std::max<double>(range.low, -kMaxExtent),
                                                    std::min<double>(range.high, kMaxExtent)};
    }
    case TermKind::variable:
    case TermKind::read:
        return term.range;
    case TermKind::function:
        if (term.function == Function::rescale) {
            return language::range_of(term.type);
        }
        return term.number > 0 ? Range{-term.number, term.number}
                               : range_of_function(term.function, operands);
    case TermKind::reduction: {
        double count = 1;
        bool may_be_empty = false;
        for (const TermId loop : term.loops()) {
            count = std::min(count * (terms_[loop].range.high + 1), 0x1p63);
            may_be_empty = may_be_empty || bounds_of(terms_[loop].size).low < 1;
        }
        return term.reduction == Reduction::sum      ? operands[0] * Range{0, count}
               : term.has_position                   ? hull(operands[1], {})
               : term.reduction >= Reduction::argmin ? Range{0, count - 1}
               : may_be_empty                        ? language::range_of(term.type)
                                                     : operands[0];
    }
    }
    fail_unhandled();
}

// Only integers are simplified, since no rule of algebra holds for every float.
std::optional<TermId> Terms::simplified(const Term &term) {
    if (term.kind != TermKind::function) {
        return std::nullopt;
    }
    const Term &a = terms_[term.operands.front()];
    const Term &b = terms_[term.operands.back()];
    if (term.function == Function::select && is_integer(a.type) && a.range.width() == 0) {
        const TermId taken = term.operands[a.range.low != 0 ? 1 : 2];
        return terms_[taken].type == term.type ? std::optional(taken) : std::nullopt;
    }
    if (!is_integer(term.type) || !is_integer(a.type) || !is_integer(b.type)) {
        return std::nullopt;
    }
    const auto number = [&](double value) {
        return make({.kind = TermKind::number,
                     .type = term.type,
                     .strength = term.strength,
                     .number = value});
    };
    if (term.function == Function::less || term.function == Function::less_equal) {
        const bool may_hold = evaluate(term.function, std::array{a.range.low, b.range.high}) != 0;
        const bool must_hold = evaluate(term.function, std::array{a.range.high, b.range.low}) != 0;
        const bool is_exact = std::max(a.range.magnitude(), b.range.magnitude()) < 0x1p53;
        return may_hold == must_hold && is_exact ? std::optional(number(may_hold ? 1 : 0))
                                                 : std::nullopt;
    }
    if (term.type != ElementType::i64) {
        return std::nullopt;
    }
    const auto is = [](const Term &operand, double value) {
        return operand.kind == TermKind::number && operand.number == value;
    };
    const bool adds = term.function == Function::add;
    const bool multiplies = term.function == Function::multiply;
    if (a.type == term.type &&
        (((adds || term.function == Function::subtract) && is(b, 0)) ||
         ((multiplies || term.function == Function::floor_divide) && is(b, 1)))) {
        return term.operands.front();
    }
    if (b.type == term.type && ((adds && is(a, 0)) || (multiplies && is(a, 1)))) {
        return term.operands.back();
    }
    return term.range.width() == 0 && term.range.magnitude() < 0x1p53
               ? std::optional(number(term.range.low))
               : std::nullopt;
}

TermId Terms::make(Term term) {
    std::set<TermId> variables;
    term.depth = 1;
    term.reads_data = term.reads_data && term.kind == TermKind::read;
    for (const TermId id : term.operands) {
        variables.insert(terms_[id].variables.begin(), terms_[id].variables.end());
        term.depth = std::max(term.depth, terms_[id].depth + 1);
        term.reads_data = term.reads_data || terms_[id].reads_data;
    }
    if (term.kind == TermKind::reduction) {
        for (const TermId loop : term.loops()) {
            variables.erase(loop);
        }
    }
    term.variables.assign(variables.begin(), variables.end());
    const Range held = language::range_of(term.type);
    const Range range = is_integer(term.type) ? range_of(term) : held;
    term.range = {std::clamp(range.low, held.low, held.high),
                  std::clamp(range.high, held.low, held.high)};
    if (const std::optional<TermId> simpler = simplified(term)) {
        return *simpler;
    }
    // A constant border may serve as a mask, so it is dropped only for these very indices.
    if (term.kind == TermKind::read &&
        (!term.is_inside || term.extension.border == Border::constant)) {
        term.is_inside = true;
        for (size_t axis = 0; axis < term.shape.size() && term.is_inside; ++axis) {
            term.is_inside = overhang(*this, term.operands[axis], term.shape[axis]) <= 0;
        }
    }
    const auto spell_size = [](const Size &size) {
        return message("{}+{}", size.is_known() ? -1 : size.symbol()->index, size.offset());
    };
    const std::string key =
        message("{} {}", spelling_of(term, spell_size), static_cast<int>(term.strength));
    if (const auto found = known_.find(key); found != known_.end()) {
        return found->second;
    }
    return known_[key] = intern(std::move(term));
}

std::vector<TermId> Terms::behind(const std::vector<TermId> &roots) const {
    std::set<TermId> found;
    for (std::vector<TermId> pending = roots; !pending.empty();) {
        const TermId id = pending.back();
        pending.pop_back();
        if (found.insert(id).second) {
            pending.insert(pending.end(), terms_[id].operands.begin(), terms_[id].operands.end());
        }
    }
    return {found.begin(), found.end()};
}

TermId Terms::substituted(TermId id, const Substitution &substitution) {
    Substitution made = substitution;
    for (const TermId old : behind({id})) {
        Term term = terms_[old];
        bool has_changed = false;
        for (TermId &operand : term.operands) {
            has_changed = has_changed || made.at(operand) != operand;
            operand = made.at(operand);
        }
        if (!made.contains(old)) {
            made[old] = has_changed ? make(std::move(term)) : old;
        }
    }
    return made.at(id);
}

Definition Terms::imported(const Node &node) {
    Definition copy = *node.definition;
    std::vector<TermId> ids;
    const auto renumber = [&](std::vector<TermId> &list) {
        for (TermId &id : list) {
            id = ids.at(id);
        }
    };
    for (Term &term : copy.terms) {
        renumber(term.operands);
        term.tensor = term.kind == TermKind::read ? node.operands.at(term.tensor) : -1;
        ids.push_back(term.kind == TermKind::variable ? variable(term.size) : make(term));
    }
    copy.terms.clear();
    copy.value = copy.value >= 0 ? ids.at(copy.value) : -1;
    renumber(copy.indices);
    renumber(copy.loops);
    for (Deposit &deposit : copy.deposits) {
        renumber(deposit.targets);
        deposit.amount = ids.at(deposit.amount);
    }
    return copy;
}

std::optional<Size> Terms::as_size(TermId id) const {
    const Term &term = terms_[id];
    constexpr int kDeepest = 8;
    if (!is_integer(term.type) || !term.variables.empty() || term.depth > kDeepest) {
        return std::nullopt;
    }
    if (term.kind == TermKind::number && std::abs(term.number) < 0x1p53) {
        return static_cast<int64_t>(term.number);
    }
    if (term.kind != TermKind::function) {
        return term.kind == TermKind::size ? std::optional(term.size) : std::nullopt;
    }
    const std::optional<Size> a = as_size(term.operands.front());
    const std::optional<Size> b = as_size(term.operands.back());
    const bool divides =
        term.function == Function::floor_divide || term.function == Function::remainder;
    return a && b && (!divides || terms_[term.operands.back()].range.low > 0)
               ? apply_to_sizes(term.function, *a, *b)
               : std::nullopt;
}

} // namespace sylvite::language
