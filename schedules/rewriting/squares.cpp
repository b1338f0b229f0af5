#include "schedules/rewriting/squares.h"

#include "schedules/rewriting/definitions.h"

namespace sylvite::rewriting {
namespace {

// Says whether `value` is the square of an i16 times a weight, and adds that product to `roots`.
bool add_root(const Expr &value, Sums &sums, std::vector<Linear::Term> &roots) {
    const auto [kind, operands] = idiom_of(value);
    if (kind != Idiom::Kind::multiply || !ir::graph_equal(operands[0], operands[1])) {
        return false;
    }
    const std::optional<Linear> sum = sums.of(operands[0], Precision::exact);
    const std::optional<Scale> scale = sum ? exact_scale({*sum}, false) : std::nullopt;
    const std::optional<Linear> root = scale ? on_scale(*sum, *scale) : std::nullopt;
    if (!root || root->offset != 0) {
        return false;
    }
    roots.push_back(root->terms[0]);
    return true;
}

// Does the same for each term of a sum. A term may be masked out by its position.
bool add_roots(const Expr &value, Sums &sums, std::vector<Linear::Term> &roots) {
    // A short text can have very many terms, if it adds a sum to itself again and again.
    constexpr size_t kMostTerms = 256;
    const auto [kind, operands] = idiom_of(value);
    if (kind == Idiom::Kind::add) {
        return roots.size() < kMostTerms && add_roots(operands[1], sums, roots) &&
               add_roots(operands[0], sums, roots);
    }
    if (kind != Idiom::Kind::choice) {
        return add_root(value, sums, roots);
    }
    const double otherwise = ir::as_const_float(operands.back()).value_or(1);
    if (!operands[0].type().is_bool() || reads_data(operands[0]) || otherwise != 0 ||
        std::signbit(otherwise) || !add_root(operands[1], sums, roots)) {
        return false;
    }
    Expr &raw = roots.back().atom.raw;
    raw = raw & select(operands[0], cast<int16_t>(-1), cast<int16_t>(0));
    return true;
}

} // namespace

std::optional<Expr> as_whole_squares(const Expr &value, Sums &sums) {
    std::vector<Linear::Term> roots;
    if (value.type() != Halide::Float(32) || !add_roots(value, sums, roots) || roots.size() < 2) {
        return std::nullopt;
    }
    const double unit = roots[0].weight;
    double largest = 0;
    Expr total;
    for (const auto &[atom, weight] : roots) {
        largest += weight == unit ? std::pow(atom.range.magnitude(), 2) : HUGE_VAL;
        const Expr square = widening_mul(atom.raw, atom.raw);
        total = total.defined() ? total + square : square;
    }
    // Within these bounds, no square or sum of the floats is rounded.
    if (largest > 0x1p24 || unit < 0x1p-24) {
        return std::nullopt;
    }
    return cast<float>(total) * static_cast<float>(unit * unit);
}

} // namespace sylvite::rewriting
