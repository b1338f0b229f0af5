#include "schedules/rewriting/fixed_point.h"

namespace sylvite::rewriting {
namespace {

constexpr double kMostError = 0.25;
constexpr double kMostBias = 0.015;

constexpr Range kByte{0, 255};
constexpr Range kShort{-32768, 32767};
// A weight's fraction counts these parts of 1. Its product with an i16, rounded, is one
// instruction.
constexpr double kParts = 32768;

// Returns the value of the lowest bit that is set, which for 0 is infinite.
double lowest_bit(double value) {
    if (value == 0) {
        return HUGE_VAL;
    }
    int exponent = 0;
    const auto digits =
        static_cast<uint64_t>(std::ldexp(std::frexp(std::abs(value), &exponent), 53));
    return std::ldexp(1, exponent - 53 + std::countr_zero(digits));
}

// Sums in 16 bits may wrap on the way, so long as the total fits.
Expr wrapped(double whole) {
    return ir::make_const(Halide::Int(16),
                          static_cast<int16_t>(static_cast<int32_t>(std::fmod(whole, 65536))));
}

Linear in_f32(Linear sum) {
    const double magnitude = sum.range().magnitude();
    const double granularity = sum.granularity();
    if (!sum.is_exact() || magnitude > 0x1p24 * granularity || granularity < 0x1p-100) {
        sum.error += magnitude * 0x1p-23 + 0x1p-100;
        sum.bias += magnitude * 0x1p-23;
    }
    return sum;
}

// Terms whose weights differ at most in sign, as a filter's mirrored taps do, share a product.
struct Bundle {
    Atom total;
    double factor;
    double swing; // The total moves this far when a flat picture goes from grey to white.
};

std::vector<Bundle> bundles_of(const Linear &sum, double unit) {
    std::vector<Bundle> bundles;
    for (const auto &[atom, weight] : sum.terms) {
        const double factor = weight / unit;
        const Expr raw = cast<int16_t>(atom.raw);
        const auto sign_in = [&](const Bundle &bundle) { return bundle.factor / factor; };
        const auto found = std::ranges::find_if(bundles, [&](const Bundle &bundle) {
            return std::abs(bundle.factor) == std::abs(factor) &&
                   (factor == std::trunc(factor) ||
                    kShort.holds(bundle.total.range + atom.range * sign_in(bundle)));
        });
        if (found == bundles.end()) {
            bundles.push_back({{raw, atom.range, atom.step}, factor, atom.range.radius()});
            continue;
        }
        const double sign = sign_in(*found);
        Atom &total = found->total;
        total = {sign > 0 ? total.raw + raw : total.raw - raw, total.range + atom.range * sign,
                 std::min(total.step, atom.step)};
        found->swing += atom.range.radius() * sign;
    }
    return bundles;
}

// Adds up products in 16 bits. Its numbers count units of the result.
struct Accumulator {
    double constant;
    Expr total{};
    double error = 0, bias = 0;
    double drift = 0; // This is what the errors of the weights come to on a white picture.
    // One product that is rounded waits until the constant is known. See `finish`.
    Expr waiting{};
    double waiting_parts = 0;

    void add(const Expr &value) { total = total.defined() ? total + value : value; }

    void add(Bundle bundle) {
        auto &[atom, factor, swing] = bundle;
        const auto is_fraction = [](double value) { return std::abs(value) < 1 - 1 / kParts; };
        while (factor != std::trunc(factor) && !is_fraction(factor) &&
               kShort.holds(atom.range * 2)) {
            atom = {atom.raw * wrapped(2), atom.range * 2, atom.step * 2};
            factor /= 2;
            swing *= 2;
        }
        const double whole = is_fraction(factor) ? 0 : std::round(factor);
        if (whole != 0) {
            add(atom.raw * wrapped(whole));
        }
        if (factor != whole) {
            add_fraction(atom, factor - whole, swing);
        }
    }

    // The weight is rounded whichever way keeps the drift smaller.
    void add_fraction(const Atom &atom, double fraction, double swing) {
        const auto excess = [&](double parts) { return parts / kParts - fraction; };
        const double parts =
            std::ranges::min({std::round(fraction * kParts), std::floor(fraction * kParts),
                              std::ceil(fraction * kParts)},
                             {}, [&](double one) { return std::abs(drift + excess(one) * swing); });
        drift += excess(parts) * swing;
        constant -= excess(parts) * atom.range.middle();
        error += std::abs(excess(parts)) * atom.range.radius();
        // The product rounds halves up, and the coarser it is, the more often it meets one.
        if (const double coarseness = lowest_bit(parts) * atom.step / kParts; coarseness < 1) {
            error += 0.5;
            bias += coarseness / 2;
            if (!waiting.defined() && std::abs(parts) < kParts / 2) {
                waiting = atom.raw;
                waiting_parts = parts;
                return;
            }
        }
        if (parts != 0) {
            add(rounding_mul_shift_right(atom.raw, wrapped(parts), 15));
        }
    }

    // Adds the constant, and returns how far it is missed. Rounding a product down is the same as
    // taking a half from it and rounding to the nearest, so the constant may have a half.
    double finish() {
        if (waiting.defined()) {
            const bool has_half = std::abs(constant - std::round(constant)) > 0.25;
            add(has_half ? mul_shift_right(waiting, wrapped(2 * waiting_parts), 16)
                         : rounding_mul_shift_right(waiting, wrapped(waiting_parts), 15));
            constant += has_half ? 0.5 : 0;
        }
        add(wrapped(std::round(constant)));
        return std::abs(constant - std::round(constant));
    }
};

// Divides by 2 ^ bits, with ties to even.
Expr shifted_to_even(const Expr &raw, int bits) {
    if (bits == 1) {
        return rounding_mul_shift_right(raw, wrapped(kParts / 2), 15) & ~(raw & 1);
    }
    return bits == 0 ? raw : (raw + wrapped((1 << (bits - 1)) - 1) + ((raw >> bits) & 1)) >> bits;
}

// The origin must be even, so that ties go the same way.
std::optional<Expr> rounded_from(const Linear &sum, double origin, Type type, bool may_err) {
    constexpr int kMostBits = 14;
    const auto fits = [&](int bits) {
        const Range range = sum.range() + Range{-sum.error, sum.error + 0.5};
        return kShort.holds(range) && kShort.holds((range + -origin) * (1 << bits));
    };
    int bits = 0;
    while (bits < kMostBits && (!sum.is_exact() || sum.granularity() * (1 << bits) < 1) &&
           fits(bits + 1)) {
        ++bits;
    }
    if (!fits(bits)) {
        return std::nullopt;
    }
    const double unit = 1.0 / (1 << bits);
    const auto counted_from = [&](double start) -> Expr {
        const std::optional<Linear> near = on_scale(sum, {unit, start});
        if (!near || near->terms[0].atom.range.high + 0.5 / unit > kShort.high) {
            return {};
        }
        // One product gains nothing from fixed point.
        const bool is_close = may_err && type == Halide::UInt(8) && sum.terms.size() > 1 &&
                              near->error <= kMostError && near->bias <= kMostBias &&
                              sum.flat.tolerates(near->error);
        return near->is_exact() || is_close ? near->terms[0].atom.raw : Expr();
    };
    // A sum that is approximate anyway stands half a unit off, where it meets no ties.
    if (const Expr raw = may_err && bits > 0 ? counted_from(origin + unit / 2) : Expr();
        raw.defined()) {
        return saturating_cast(type, ((raw + wrapped(0.5 / unit)) >> bits) + wrapped(origin));
    }
    const Expr raw = counted_from(origin);
    if (!raw.defined()) {
        return std::nullopt;
    }
    return saturating_cast(type, shifted_to_even(raw, bits) + wrapped(origin));
}

} // namespace

bool FlatValue::is_whole() const {
    double excess = std::abs(offset - std::round(offset));
    for (const auto &[image, gain] : gains) {
        excess += std::abs(gain - std::round(gain)) * kByte.high;
    }
    return excess < 0.01;
}

bool FlatValue::tolerates(double error) const {
    if (gains.size() != 1) {
        return is_whole();
    }
    for (int byte = 0; byte <= kByte.high; ++byte) {
        const double value = std::clamp(offset + gains.begin()->second * byte, -1.0, 256.0);
        if (std::abs(value - std::round(value)) + error >= 0.5) {
            return false;
        }
    }
    return true;
}

Range Linear::range() const {
    Range total{offset, offset};
    for (const auto &[atom, weight] : terms) {
        total = total + atom.range * weight;
    }
    return total;
}

double Linear::granularity() const {
    double least = lowest_bit(offset);
    for (const auto &[atom, weight] : terms) {
        least = std::min(least, lowest_bit(weight) * atom.step);
    }
    return least;
}

bool Linear::is_byte() const {
    return is_exact() && (terms.empty() ? granularity() >= 1 && kByte.holds(range())
                                        : terms.size() == 1 && terms[0].weight == 1 &&
                                              offset == 0 && terms[0].atom.raw.type().bits() == 8);
}

Linear operator+(Linear a, const Linear &b) {
    for (const Linear::Term &term : b.terms) {
        const auto same = std::ranges::find_if(
            a.terms, [&](const Linear::Term &own) { return own.atom.raw.same_as(term.atom.raw); });
        if (same == a.terms.end()) {
            a.terms.push_back(term);
        } else {
            same->weight += term.weight;
        }
    }
    std::erase_if(a.terms, [](const Linear::Term &term) { return term.weight == 0; });
    for (const auto &[image, gain] : b.flat.gains) {
        a.flat.gains[image] += gain;
    }
    a.flat.offset += b.flat.offset;
    a.offset += b.offset;
    a.error += b.error;
    a.bias += b.bias;
    a.may_be_negative_zero = a.may_be_negative_zero && b.may_be_negative_zero;
    return in_f32(std::move(a));
}

Linear operator*(Linear a, double factor) {
    a.may_be_negative_zero = a.may_be_negative_zero ||
                             (factor < 0 && a.range().folded().low == 0) ||
                             (factor == 0 && a.range().low < 0);
    for (Linear::Term &term : a.terms) {
        term.weight *= factor;
    }
    std::erase_if(a.terms, [](const Linear::Term &term) { return term.weight == 0; });
    for (auto &[image, gain] : a.flat.gains) {
        gain *= factor;
    }
    a.flat.offset *= factor;
    a.offset *= factor;
    a.error *= std::abs(factor);
    a.bias *= std::abs(factor);
    return in_f32(std::move(a));
}

std::optional<Scale> exact_scale(const std::vector<Linear> &sums, bool may_be_bytes) {
    if (may_be_bytes && std::ranges::all_of(sums, &Linear::is_byte)) {
        return Scale{.type = Halide::UInt(8)};
    }
    Range range = sums[0].range();
    double unit = 1;
    for (const Linear &sum : sums) {
        if (!sum.is_exact()) {
            return std::nullopt;
        }
        range = range.with(sum.range());
        unit = std::min(unit, sum.granularity());
    }
    for (const double origin : {0.0, std::round(range.middle() / unit) * unit}) {
        if (kShort.holds((range + -origin) * (1 / unit))) {
            return Scale{unit, origin};
        }
    }
    return std::nullopt;
}

Scale fine_scale(const Range &range) {
    const double unit = std::exp2(std::ceil(std::log2(std::max(range.radius(), 1.0) / 16383)));
    return {unit, std::round(range.middle() / unit) * unit};
}

std::optional<Linear> on_scale(const Linear &sum, const Scale &scale) {
    const auto [unit, origin, type] = scale;
    Linear result = sum;
    result.offset = origin;
    if (type.bits() == 8) {
        result.terms.resize(1, {{ir::make_const(type, sum.offset), sum.range()}, 1});
        return result;
    }
    Accumulator made{(sum.offset - origin) / unit};
    for (const Bundle &bundle : bundles_of(sum, unit)) {
        made.add(bundle);
    }
    const double missed = made.finish();
    const double added = made.error + missed;
    const Range range = (sum.range() + -origin) * (1 / unit) + Range{-added, added};
    const Atom atom{
        made.total,
        {std::ceil(range.low), std::floor(range.high)},
        added == 0 ? std::min({sum.granularity(), lowest_bit(origin), 0x1p15 * unit}) / unit : 1,
        true};
    result.terms = {{atom, unit}};
    result.terms[0].atom.step = std::max(atom.step, 1.0);
    result.error += added * unit;
    result.bias += (made.bias + std::abs(made.drift) + missed) * unit;
    return kShort.holds(atom.range) ? std::optional(result) : std::nullopt;
}

std::optional<Expr> rounded_sum(const Linear &sum, Type type) {
    if (sum.is_byte() && !sum.terms.empty()) {
        const Expr &byte = sum.terms[0].atom.raw;
        return type.can_represent(byte.type()) ? cast(type, byte) : saturating_cast(type, byte);
    }
    for (const bool may_err : {false, true}) {
        for (const double origin : {0.0, 2 * std::round(sum.range().middle() / 2)}) {
            if (const std::optional<Expr> whole = rounded_from(sum, origin, type, may_err)) {
                return whole;
            }
        }
    }
    return std::nullopt;
}

} // namespace sylvite::rewriting
