#include "schedules/gpu/vectors/values.h"

#include "schedules/lowering/children.h"
#include "schedules/lowering/gpu_division.h"

#include <numeric>

namespace sylvite::gpu::vectors {
namespace {

// No kernel that is worth having needs more, and this bounds the time spent on finding that out.
constexpr size_t kMostValues = 20000;
// The graph is walked by recursion.
constexpr int kMostDepth = 1500;

class ChildReplacer : public ir::IRMutator {
public:
    explicit ChildReplacer(const std::function<Expr(const Expr &)> &replace) : replace_(replace) {}

    Expr below(const Expr &parent) { return IRMutator::mutate(parent); }

    using IRMutator::mutate;
    Expr mutate(const Expr &child) override { return replace_(child); }

private:
    const std::function<Expr(const Expr &)> &replace_;
};

int instructions_in(const Expr &operation) {
    constexpr int kDivision = 20;
    constexpr int kFunction = 12;
    if (operation.as<ir::Div>() != nullptr || operation.as<ir::Mod>() != nullptr) {
        return ir::is_const(ir::children_of(operation)[1]) ? 2 : kDivision;
    }
    if (const auto *call = operation.as<ir::Call>()) {
        const bool is_long =
            call->call_type == ir::Call::PureExtern || call->is_intrinsic(ir::Call::strict_div);
        return is_long ? kFunction : 1;
    }
    return operation.as<ir::Reinterpret>() != nullptr || operation.as<ir::Shuffle>() != nullptr ||
                   ir::is_const(operation)
               ? 0
               : 1;
}

Linear literal_sum(int64_t number) {
    return {.constant = number};
}

Expr small(int64_t number) {
    return static_cast<int32_t>(number);
}

// Returns what the operation comes to where a constant operand settles it, or else nothing.
Expr shortened(const Expr &operation, const std::vector<Expr> &operands) {
    using ir::is_const_one;
    using ir::is_const_zero;
    if (operation.as<ir::Select>() != nullptr) {
        return is_const_zero(operands[0])                                      ? operands[2]
               : is_const_one(operands[0]) || operands[1].same_as(operands[2]) ? operands[1]
                                                                               : Expr();
    }
    const bool is_product =
        operation.as<ir::Mul>() != nullptr || operation.as<ir::And>() != nullptr;
    const bool is_either = operation.as<ir::Or>() != nullptr;
    for (size_t i = 0; i < 2 && (is_product || is_either || operation.as<ir::Add>() != nullptr);
         ++i) {
        if (is_const_zero(operands[i])) {
            return operands[is_product ? i : 1 - i];
        }
        if (is_const_one(operands[i]) && (is_product || is_either)) {
            return operands[is_product ? 1 - i : i];
        }
    }
    return {};
}

} // namespace

Expr with_children(const Expr &expression, const std::function<Expr(const Expr &)> &replace) {
    return ChildReplacer(replace).below(expression);
}

Linear Linear::plus(const Linear &other, int64_t times) const {
    Linear sum{terms, constant + times * other.constant};
    for (const auto &[term, own] : other.terms) {
        sum.terms[term] += times * own;
        if (sum.terms[term] == 0) {
            sum.terms.erase(term);
        }
    }
    return sum;
}

int64_t Linear::factor(int term) const {
    const auto found = terms.find(term);
    return found != terms.end() ? found->second : 0;
}

Linear Linear::with(int term, const Linear &value) const {
    Linear rest = *this;
    rest.terms.erase(term);
    return rest.plus(value, factor(term));
}

std::pair<Linear, Linear> Linear::divided(int64_t divisor) const {
    const auto down = [&](int64_t number) {
        return number / divisor - (number % divisor < 0 ? 1 : 0);
    };
    Linear quotient = literal_sum(down(constant));
    for (const auto &[term, own] : terms) {
        if (down(own) != 0) {
            quotient.terms[term] = down(own);
        }
    }
    return {quotient, plus(quotient, -divisor)};
}

int Values::number_of(const Expr &simple) const {
    const auto found = numbers_.find(simple.get());
    return found != numbers_.end() ? found->second : -1;
}

Linear Values::linear(const Expr &simple) const {
    const std::optional<int64_t> known = ir::as_const_int(simple);
    return known ? literal_sum(*known) : values_.at(number_of(simple)).sum;
}

unsigned Values::varies(const Expr &simple) const {
    const int number = number_of(simple);
    return number >= 0 ? values_[number].varies : 0;
}

unsigned Values::varies(const Linear &sum) const {
    unsigned all = 0;
    for (const auto &[term, factor] : sum.terms) {
        all |= values_[term].varies;
    }
    return all;
}

Expr Values::rewritten(int number, const std::function<Expr(int)> &replace) const {
    const std::function<Expr(const Expr &)> below = [&](const Expr &child) {
        const int operand = number_of(child);
        return operand >= 0 ? replace(operand) : with_children(child, below);
    };
    return below(values_[number].definition);
}

Expr Values::add(Value value) {
    if (values_.size() == kMostValues || value.depth > kMostDepth) {
        throw Unsuited();
    }
    const auto number = static_cast<int>(values_.size());
    value.name =
        ir::Variable::make(value.definition.defined() ? value.definition.type() : Halide::Int(32),
                           "value_" + std::to_string(number));
    value.sum = {{{number, 1}}};
    numbers_[value.name.get()] = number;
    return values_.emplace_back(std::move(value)).name;
}

Expr Values::whole(const Expr &definition, unsigned varies) {
    if (const auto known = by_definition_.find(definition); known != by_definition_.end()) {
        return known->second;
    }
    Value value{.definition = definition, .varies = varies};
    const std::function<void(const Expr &)> survey = [&](const Expr &part) {
        if (const int number = number_of(part); number >= 0) {
            value.operands.push_back(number);
            value.varies |= values_[number].varies;
            value.depth = std::max(value.depth, values_[number].depth + 1);
        } else {
            value.cost += instructions_in(part);
            std::ranges::for_each(ir::children_of(part), survey);
        }
    };
    survey(definition);
    return by_definition_[definition] = add(std::move(value));
}

Expr Values::counter(unsigned varies, const Expr &extent) {
    Value value;
    value.varies = varies;
    value.least = Linear();
    value.most = linear(of(extent)).plus(-1);
    return add(value);
}

bool Values::assume_multiple(const Expr &size, int divisor) {
    const Linear sum = linear(of(size));
    if (sum.divided(divisor).second == Linear()) {
        return true;
    }
    if (sum.terms.size() != 1) {
        return false;
    }
    const auto [term, factor] = *sum.terms.begin();
    if (factor < 0 || sum.constant % factor != 0) {
        return false;
    }
    // The size is factor * (term + offset), so term + offset is some count of `step`.
    const int64_t offset = sum.constant / factor;
    const int64_t step = divisor / std::gcd<int64_t>(factor, divisor);
    const Expr count = whole((values_[term].name + small(offset)) / small(step));
    const Linear in_steps = literal_sum(-offset).plus(linear(count), step);
    for (Value &value : values_) {
        value.sum = value.sum.with(term, in_steps);
    }
    by_sum_.clear();
    return true;
}

void Values::assume_at_least(const Expr &size, int least) {
    const Linear sum = linear(of(size));
    if (sum.terms.size() == 1 && sum.terms.begin()->second > 0) {
        const auto [term, factor] = *sum.terms.begin();
        const int64_t bound = -literal_sum(sum.constant - least).divided(factor).first.constant;
        std::optional<Linear> &known = values_[term].least;
        known =
            literal_sum(known && known->terms.empty() ? std::max(known->constant, bound) : bound);
    }
}

std::optional<int64_t> Values::lowest(Linear sum) const {
    while (!sum.terms.empty()) {
        const auto [term, factor] = *sum.terms.rbegin();
        const std::optional<Linear> &bound = factor > 0 ? values_[term].least : values_[term].most;
        if (!bound) {
            return std::nullopt;
        }
        sum = sum.with(term, *bound);
    }
    return sum.constant;
}

bool Values::is_ordered(const Linear &low, const Linear &high) const {
    return lowest(high.plus(low, -1)).value_or(-1) >= 0;
}

Expr Values::of(const Linear &sum) {
    if (sum.terms.empty()) {
        return small(sum.constant);
    }
    if (sum.constant == 0 && sum.terms.size() == 1 && sum.terms.begin()->second == 1) {
        return values_[sum.terms.begin()->first].name;
    }
    if (const auto known = by_sum_.find(sum); known != by_sum_.end()) {
        return known->second;
    }
    // Earlier terms change less often, so their sum is shared more widely.
    Linear rest = sum;
    Expr last = small(std::exchange(rest.constant, 0));
    if (sum.constant == 0) {
        const auto [term, factor] = *sum.terms.rbegin();
        last = factor == 1 ? values_[term].name : values_[term].name * small(factor);
        rest.terms.erase(term);
    }
    const Expr name = whole(rest.terms.empty() ? last : of(rest) + last);
    values_[number_of(name)].sum = sum;
    return by_sum_[sum] = name;
}

// Dividing by the factors' common divisor gives every lane of a vector the same test.
Expr Values::is_not_negative(Linear sum) {
    if (is_ordered({}, sum) || is_ordered(sum, literal_sum(-1))) {
        return ir::make_bool(is_ordered({}, sum));
    }
    int64_t common = 0;
    for (const auto &[term, factor] : sum.terms) {
        common = std::gcd(common, factor);
    }
    sum = sum.divided(common).first;
    const Expr name = whole(small(-sum.constant) <= of(Linear{sum.terms}));
    values_[number_of(name)].test = sum;
    return name;
}

Expr Values::extreme(const Linear &a, const Linear &b, bool is_greater) {
    if (is_ordered(a, b) || is_ordered(b, a)) {
        return of(is_ordered(a, b) == is_greater ? b : a);
    }
    const Expr name = whole(is_greater ? max(of(a), of(b)) : min(of(a), of(b)));
    // These bounds are enough to see that a position which was clamped needs no second clamp.
    Value &value = values_[number_of(name)];
    (is_greater ? value.least : value.most) = b;
    const int inner = number_of(of(a));
    if (const std::optional<Linear> most = inner >= 0 ? values_[inner].most : std::nullopt;
        is_greater && most && is_ordered(b, *most)) {
        value.most = most;
    }
    return name;
}

Expr Values::reduced_position(const Expr &operation, const Linear &a, const Linear &b) {
    const bool is_quotient = operation.as<ir::Div>() != nullptr;
    if (operation.as<ir::Add>() != nullptr || operation.as<ir::Sub>() != nullptr) {
        return of(a.plus(b, operation.as<ir::Add>() != nullptr ? 1 : -1));
    }
    if (operation.as<ir::Mul>() != nullptr && (a.terms.empty() || b.terms.empty())) {
        return of(a.terms.empty() ? Linear().plus(b, a.constant) : Linear().plus(a, b.constant));
    }
    if (operation.as<ir::Min>() != nullptr || operation.as<ir::Max>() != nullptr) {
        return extreme(a, b, operation.as<ir::Max>() != nullptr);
    }
    if (operation.as<ir::LT>() != nullptr || operation.as<ir::LE>() != nullptr) {
        return is_not_negative(b.plus(a, -1).plus(operation.as<ir::LT>() != nullptr ? -1 : 0));
    }
    if ((operation.as<ir::EQ>() != nullptr || operation.as<ir::NE>() != nullptr) &&
        (a == b || is_ordered(a.plus(1), b) || is_ordered(b.plus(1), a))) {
        return ir::make_bool((a == b) == (operation.as<ir::EQ>() != nullptr));
    }
    if (!is_quotient && operation.as<ir::Mod>() == nullptr) {
        return whole(operation);
    }
    if (b.terms.empty() && b.constant > 0) {
        const auto [quotient, rest] = a.divided(b.constant);
        const Expr left = of(rest);
        if (is_ordered({}, rest) && is_ordered(rest, b.plus(-1))) {
            return is_quotient ? of(quotient) : left;
        }
        const Expr name = whole(is_quotient ? left / of(b) : left % of(b));
        if (!is_quotient) {
            values_[number_of(name)].least = Linear();
            values_[number_of(name)].most = b.plus(-1);
        }
        return is_quotient ? of(quotient.plus(linear(name))) : name;
    }
    // A border takes the remainder of a position that is within one period of the image.
    for (const int periods : {0, -1, 1}) {
        const Linear rest = a.plus(b, -periods);
        if (is_ordered({}, rest) && is_ordered(rest, b.plus(-1))) {
            return is_quotient ? periods : of(rest);
        }
    }
    if (varies(a) != 0 && varies(b) == 0 && is_ordered({}, a) && is_ordered(literal_sum(1), b)) {
        return of(is_quotient ? gpu::quotient(of(a), of(b)) : gpu::remainder(of(a), of(b)));
    }
    return whole(operation);
}

Expr Values::reduced(const Expr &operation) {
    const std::vector<Expr> operands = ir::children_of(operation);
    if (!operands.empty() &&
        std::ranges::all_of(operands, [](const Expr &one) { return ir::is_const(one); })) {
        const Expr folded = ir::simplify(operation);
        return ir::is_const(folded) ? folded : whole(operation);
    }
    if (Expr known = shortened(operation, operands); known.defined()) {
        return known;
    }
    // Sums of data stay as they are written, since the algorithm has chosen which parts to share.
    const auto is_position = [&](const Expr &operand) {
        return operand.type() == Halide::Int(32) && (varies(operand) & kWithData) == 0;
    };
    return operands.size() == 2 && std::ranges::all_of(operands, is_position)
               ? reduced_position(operation, linear(operands[0]), linear(operands[1]))
               : whole(operation);
}

Expr Values::of(const Expr &expression) {
    if (number_of(expression) >= 0 || ir::is_const(expression)) {
        return expression;
    }
    return reduced(with_children(expression, [&](const Expr &child) { return of(child); }));
}

} // namespace sylvite::gpu::vectors
