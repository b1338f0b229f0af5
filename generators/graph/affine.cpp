#include "generators/graph/affine.h"

namespace sylvite::language {
namespace {

// Past this, the arithmetic of sizes on the parts might overflow.
constexpr double kLargestAffine = 0x1p40;

Affine scaled(Affine affine, const Size &factor) {
    for (auto &entry : affine.steps) {
        entry.second = entry.second * factor;
    }
    affine.offset = affine.offset * factor;
    return affine;
}

Affine sum_of(Affine a, const Affine &b) {
    for (const auto &[part, step] : b.steps) {
        a.steps[part] = a.steps[part] + step;
    }
    std::erase_if(a.steps, [](const auto &entry) { return entry.second.is(0); });
    a.offset = a.offset + b.offset;
    return a;
}

class AffineFinder {
public:
    explicit AffineFinder(Terms &terms) : terms_(terms) {}

    Affine of(TermId id) {
        if (!found_.contains(id)) {
            const bool is_modest = terms_[id].range.magnitude() < kLargestAffine;
            const std::optional<Size> size = is_modest ? terms_.as_size(id) : std::nullopt;
            found_[id] = size        ? Affine{.offset = *size}
                         : is_modest ? of_function(id).value_or(opaque(id))
                                     : opaque(id);
        }
        return found_[id];
    }

private:
    static Affine opaque(TermId id) { return {{{id, 1}}}; }

    Affine undivided(TermId id) { return of(id).divisor.is(1) ? of(id) : opaque(id); }

    // In y + k // 7 the quotient is a small offset to y, and in y // 2 + k it is k that is small.
    Affine added(TermId a, TermId b) {
        if (terms_[a].range.width() < terms_[b].range.width()) {
            std::swap(a, b);
        }
        return sum_of(of(a), scaled(undivided(b), of(a).divisor));
    }

    std::optional<Affine> of_function(TermId id) {
        const Term &term = terms_[id];
        if (term.kind != Term::Kind::function || term.type != ElementType::i64) {
            return std::nullopt;
        }
        const TermId a = term.operands.front();
        const TermId b = term.operands.back();
        if (term.function == Function::add) {
            return added(a, b);
        }
        if (term.function == Function::subtract) {
            const bool leads = terms_[a].range.width() >= terms_[b].range.width();
            const Affine first = leads ? of(a) : undivided(a);
            return sum_of(first, scaled(undivided(b), first.divisor * -1));
        }
        if (term.function == Function::negate) {
            return scaled(undivided(a), -1);
        }
        if (term.function == Function::multiply && (of(a).steps.empty() || of(b).steps.empty())) {
            return of(a).steps.empty() ? scaled(undivided(b), of(a).offset)
                                       : scaled(undivided(a), of(b).offset);
        }
        if (term.function == Function::floor_divide && of(b).steps.empty() &&
            terms_[b].range.low >= 1) {
            Affine quotient = of(a);
            quotient.divisor = quotient.divisor * of(b).offset;
            return quotient;
        }
        return std::nullopt;
    }

    Terms &terms_;
    std::map<TermId, Affine> found_;
};

} // namespace

Affine affine_of(Terms &terms, TermId index) {
    return AffineFinder(terms).of(index);
}

bool is_linear_in(const Terms &terms, const Affine &affine, TermId variable) {
    return affine.steps.contains(variable) &&
           std::ranges::none_of(affine.steps, [&](const auto &entry) {
               return entry.first != variable && terms[entry.first].depends_on(variable);
           });
}

double overhang(Terms &terms, TermId index, const Size &extent) {
    const Range range = terms[index].range;
    const double by_range = std::max(-range.low, range.high + 1 - terms.bounds_of(extent).low);
    if (by_range <= 0 || range.magnitude() >= kLargestAffine || terms[index].reads_data) {
        return by_range;
    }
    const Affine affine = affine_of(terms, index);
    Size low = affine.offset;
    Size high = affine.offset;
    for (const auto &[id, step] : affine.steps) {
        const Term &part = terms[id];
        const Range sign = terms.bounds_of(step);
        if ((sign.low < 0 && sign.high > 0) || part.range.magnitude() >= kLargestAffine) {
            return by_range;
        }
        const Size first = static_cast<int64_t>(part.range.low);
        const Size last = part.kind == Term::Kind::variable
                              ? part.size - 1
                              : Size(static_cast<int64_t>(part.range.high));
        low = low + (sign.low < 0 ? last : first) * step;
        high = high + (sign.low < 0 ? first : last) * step;
    }
    return std::min(by_range, std::max(-terms.bounds_of(low / affine.divisor).low,
                                       terms.bounds_of(high / affine.divisor + 1 - extent).high));
}

Reach reach_of(Terms &terms, TermId index, const std::vector<TermId> &indices) {
    Affine affine = affine_of(terms, index);
    Reach reach{.reads_data = terms[index].reads_data};
    for (int axis = 0; axis < std::ssize(indices); ++axis) {
        if (is_linear_in(terms, affine, indices[axis]) &&
            (reach.axis < 0 ||
             terms[indices[axis]].range.high >= terms[indices[reach.axis]].range.high)) {
            reach.axis = axis;
        }
    }
    if (reach.axis < 0) {
        return reach;
    }
    const Size step = affine.steps.extract(indices[reach.axis]).mapped();
    if (!step.is_known() || !affine.divisor.is_known()) {
        reach.step = reach.divisor = 0;
        return reach;
    }
    reach.step = step.value();
    reach.divisor = affine.divisor.value();
    Range offsets = terms.bounds_of(affine.offset);
    for (const auto &[part, its_step] : affine.steps) {
        offsets = offsets + terms[part].range * terms.bounds_of(its_step);
    }
    // A tile with wider margins than these would be nearly all margin.
    constexpr double kWidestOffset = 1024;
    const auto divisor = static_cast<double>(reach.divisor);
    if (!reach.reads_data && offsets.magnitude() <= kWidestOffset * divisor) {
        reach.offsets = {std::floor(offsets.low / divisor), std::ceil(offsets.high / divisor)};
    }
    return reach;
}

} // namespace sylvite::language
