#include "schedules/rewriting/sums.h"

#include "schedules/rewriting/definitions.h"

#include <sstream>

namespace sylvite::rewriting {
namespace {

// Several sums as integers on one scale.
struct Aligned {
    std::vector<Expr> raws;
    std::vector<Range> ranges;
    Linear any; // It has one term, and bounds that hold for each of them.

    [[nodiscard]] Linear with(const Expr &raw, const std::optional<Range> &range = {}) const {
        Linear result = any;
        Atom &atom = result.terms[0].atom;
        atom = {raw, range.value_or(atom.range), atom.step, true};
        return result;
    }
};

std::optional<Aligned> aligned(const std::vector<Linear> &sums, const std::optional<Scale> &scale) {
    Aligned all;
    for (const Linear &sum : sums) {
        const std::optional<Linear> one = scale ? on_scale(sum, *scale) : std::nullopt;
        if (!one) {
            return std::nullopt;
        }
        const Atom &own = one->terms[0].atom;
        all.any = all.raws.empty() ? *one : all.any;
        all.raws.push_back(own.raw);
        all.ranges.push_back(own.range);
        Atom &atom = all.any.terms[0].atom;
        atom.range = atom.range.with(own.range);
        atom.step = std::min(atom.step, own.step);
        all.any.error = std::max(all.any.error, one->error);
        all.any.bias = std::max(all.any.bias, one->bias);
        all.any.may_be_negative_zero = all.any.may_be_negative_zero || one->may_be_negative_zero;
    }
    return all;
}

Range range_of_any(const std::vector<Linear> &sums) {
    Range range = sums[0].range();
    for (const Linear &sum : sums) {
        range = range.with(sum.range());
    }
    return range;
}

std::optional<Scale> scale_for(const std::vector<Linear> &sums, Precision precision) {
    const std::optional<Scale> exact = exact_scale(sums, true);
    return exact || precision == Precision::exact ? exact : fine_scale(range_of_any(sums));
}

// Each channel of each image in a batch is flat at a value of its own. This names the one that is
// read, unless it is the reader's.
std::string plane_of(const ir::Call &read) {
    std::ostringstream name;
    if (!is_variable(read.args[2], c) || !is_variable(read.args[3], n)) {
        name << " at " << read.args[2] << " of " << read.args[3];
    }
    return name.str();
}

// Moves a literal that is compared with multiples of `step` to one that gives the same answers.
double snapped(double bound, const Linear &other, bool is_on_left) {
    const double step = std::min(other.granularity(), 1.0);
    const double near = std::clamp(bound, other.range().low - step, other.range().high + step);
    return (is_on_left ? std::floor(near / step) : std::ceil(near / step)) * step;
}

} // namespace

Sums::Sums(const std::vector<stages::PlacedStage> &stages, const StageChoices &choices,
           std::function<Expr(const Expr &)> rewritten)
    : rewritten_(std::move(rewritten)), converted_(choices.converted) {
    for (const stages::PlacedStage &stage : stages) {
        if (stage.is_stored() && !stage.turns && !stage.is_transposed() && !stage.is_lookup() &&
            stage.func.outputs() == 1 && !is_reduction(stage.func.function()) &&
            !choices.kept_real.contains(stage.func.name())) {
            stages_[stage.func.name()] = &stage;
        }
    }
}

std::optional<Linear> Sums::of(const Expr &value, Precision precision) {
    ByNode<std::optional<Linear>> &known = nodes_[precision];
    if (!known.contains(value)) {
        std::optional<Linear> sum = value.type() == Halide::Float(32) && ranges_.of(value)
                                        ? found(value, precision)
                                        : std::nullopt;
        known[value] =
            sum && (precision == Precision::fine || sum->is_exact()) ? sum : std::nullopt;
    }
    return known[value];
}

std::optional<std::vector<Linear>> Sums::of_each(std::span<const Expr> values,
                                                 Precision precision) {
    std::vector<Linear> sums;
    for (const Expr &value : values) {
        const std::optional<Linear> sum = of(value, precision);
        if (!sum) {
            return std::nullopt;
        }
        sums.push_back(*sum);
    }
    return sums;
}

std::optional<Linear> Sums::found(const Expr &value, Precision precision) {
    if (const auto number = ir::as_const_float(value)) {
        return Linear::of_constant(*number);
    }
    if (const auto *converted = value.as<ir::Cast>()) {
        // Deeper samples count too where they are limited, as a sensor's 10 or 12 bits may be.
        constexpr Range kShortSamples{0, 4095};
        const Expr &sample = converted->value;
        const bool is_short = sample.type() == Halide::UInt(16) &&
                              kShortSamples.holds(ranges_.of(sample).value_or(Range{0, 65535}));
        return sample.type() == Halide::UInt(8) || is_short ? std::optional(of_sample(sample))
                                                            : std::nullopt;
    }
    if (const ir::Call *call = as_func_call(value)) {
        const auto stage = stages_.find(call->name);
        std::optional<Linear> sum =
            stage != stages_.end() ? of_stage(*stage->second, precision) : std::nullopt;
        if (sum) {
            std::vector<Expr> place;
            std::ranges::transform(call->args, std::back_inserter(place), rewritten_);
            Expr &raw = sum->terms[0].atom.raw;
            raw = Func(ir::Function(as_func_call(raw)->func))(place);
            for (const auto &[image, gain] : std::exchange(sum->flat.gains, {})) {
                sum->flat.gains[image + plane_of(*call)] = gain;
            }
        }
        return sum;
    }
    using enum Idiom::Kind;
    const Idiom idiom = idiom_of(value);
    const auto operands =
        of_each(std::span(idiom.operands).subspan(idiom.kind == choice ? 1 : 0), precision);
    if (!operands || operands->empty()) {
        return std::nullopt;
    }
    const Linear &a = operands->front();
    const Linear &b = operands->back();
    const auto is_literal = [](const Linear &sum) { return sum.terms.empty() && sum.is_exact(); };
    switch (idiom.kind) {
    case add:
        return a + b;
    case subtract:
        return a + b * -1;
    case multiply:
        return is_literal(b) ? a * b.offset : is_literal(a) ? b * a.offset : of_product(a, b);
    case divide:
        return is_literal(b) ? std::optional(a * (1 / b.offset)) : std::nullopt;
    case lesser:
    case greater:
    case magnitude:
        return of_extreme(idiom.kind, *operands, precision);
    case choice:
        return of_choice(idiom, *operands, precision);
    case hint:
        return a;
    case other:
    case less:
    case equal:
    case is_not_number:
    case rounding:
        break;
    }
    return std::nullopt;
}

Linear Sums::of_sample(const Expr &sample) {
    const ir::Call *call = as_func_call(sample);
    const std::string image = call != nullptr && call->args.size() == 4
                                  ? call->name + plane_of(*call)
                                  : std::to_string(++sources_);
    const Expr raw = rewritten_(sample);
    const Atom atom{raw.type().bits() == 8 ? raw : cast<int16_t>(raw),
                    ranges_.of(sample).value_or(Range{0, 255})};
    return {.terms = {{atom, 1}}, .flat = {{{image, 1}}}};
}

// What is not linear has no gains. It can stand as an image of its own if it is whole wherever the
// pictures are flat.
Linear Sums::as_source(Linear made, const std::vector<Linear> &parts) {
    const bool is_whole =
        std::ranges::all_of(parts, [](const Linear &part) { return part.flat.is_whole(); });
    // Otherwise these gains let through only what is exact.
    const double gain = is_whole ? 1 : std::numbers::inv_pi;
    made.flat = {{{std::to_string(++sources_), gain}, {std::to_string(++sources_), gain}}};
    return made;
}

std::optional<Linear> Sums::of_stage(const stages::PlacedStage &stage, Precision precision) {
    const std::pair key(stage.func.name(), precision);
    if (versions_.contains(key)) {
        return versions_[key];
    }
    const auto sums = of_each(values_of(stage.func.function()), precision);
    // Bytes that are read often, and densely, are better widened once.
    const bool may_be_bytes = stage.is_strided || stage.repeats <= 3;
    const auto all =
        !sums ? std::nullopt
              : aligned(*sums, precision == Precision::exact ? exact_scale(*sums, may_be_bytes)
                                                             : fine_scale(range_of_any(*sums)));
    if (!all) {
        return versions_[key] = std::nullopt;
    }
    Func version(stage.name());
    for (const Expr &raw : all->raws) {
        version(x, y, c, n) = ir::common_subexpression_elimination(raw);
    }
    origins_[version.name()] = &stage;
    Linear sum = all->with(version(x, y, c, n));
    // Floats that read a stage of plain bytes are best served by a stage of floats.
    const Linear &own = sums->front();
    sum.terms[0].atom.is_computed = converted_.contains(stage.func.name()) && !own.terms.empty() &&
                                    (own.terms.size() > 1 || own.terms[0].atom.is_computed);
    return versions_[key] = sum;
}

std::optional<Linear> Sums::of_choice(const Idiom &idiom, const std::vector<Linear> &sides,
                                      Precision precision) {
    std::optional<Aligned> all = aligned(sides, scale_for(sides, precision));
    if (!all) {
        return std::nullopt;
    }
    for (size_t i = 0; i < sides.size(); ++i) {
        if (idiom_of(idiom.operands[i + 1]).kind == Idiom::Kind::hint) {
            all->raws[i] = likely(all->raws[i]);
        }
    }
    const Expr &selector = idiom.operands[0];
    Linear sum = all->with(chosen(rewritten_(selector), all->raws));
    // A choice by position between an image and a literal is a border, which is in no flat region.
    const auto is_image = [](const Linear &side) { return !side.terms.empty(); };
    if (selector.type().is_bool() && std::ranges::count_if(sides, is_image) == 1 &&
        !reads_data(selector)) {
        sum.flat = std::ranges::find_if(sides, is_image)->flat;
        return sum;
    }
    return as_source(sum, sides);
}

std::optional<Linear> Sums::of_extreme(Idiom::Kind kind, const std::vector<Linear> &operands,
                                       Precision precision) {
    if (kind == Idiom::Kind::magnitude) {
        // The scale is chosen to hold the negative too, which puts its origin at zero.
        const std::vector both{operands[0], operands[0] * -1};
        const std::optional<Aligned> all = aligned({operands[0]}, scale_for(both, precision));
        if (!all || all->any.offset != 0 || all->ranges[0].low < -32767) {
            return std::nullopt;
        }
        const Expr &raw = all->raws[0];
        Linear sum = all->with(cast(raw.type(), abs(raw)), all->ranges[0].folded());
        sum.may_be_negative_zero = false;
        sum.bias = sum.error; // Near zero, errors of either sign add to it.
        return as_source(sum, operands);
    }
    const std::optional<Aligned> all = aligned(operands, scale_for(operands, precision));
    if (!all) {
        return std::nullopt;
    }
    const auto &[raws, ranges, any] = *all;
    return as_source(kind == Idiom::Kind::lesser
                         ? all->with(min(raws[0], raws[1]), lesser_range(ranges[0], ranges[1]))
                         : all->with(max(raws[0], raws[1]), greater_range(ranges[0], ranges[1])),
                     operands);
}

std::optional<Linear> Sums::of_product(const Linear &a, const Linear &b) {
    const std::optional<Aligned> left = aligned({a}, exact_scale({a}, true));
    const std::optional<Aligned> right = aligned({b}, exact_scale({b}, true));
    if (!left || !right || left->any.offset != 0 || right->any.offset != 0) {
        return std::nullopt;
    }
    const Range range = left->ranges[0] * right->ranges[0];
    if (range.magnitude() > 32767) {
        return std::nullopt;
    }
    // Bytes have no instruction for a product, but masks need none.
    const bool are_masks = a.is_byte() && b.is_byte() && a.range().high <= 1 && b.range().high <= 1;
    const Expr raw = are_masks ? left->raws[0] & right->raws[0]
                               : cast<int16_t>(left->raws[0]) * cast<int16_t>(right->raws[0]);
    const Linear product{.terms = {{{raw, range, 1, true}, left->any.terms[0].weight}},
                         .may_be_negative_zero = a.may_be_negative_zero || b.may_be_negative_zero ||
                                                 a.range().low < 0 || b.range().low < 0};
    return as_source(product * right->any.terms[0].weight, {a, b});
}

std::optional<Expr> Sums::compared(const Idiom &idiom) {
    std::optional<std::vector<Linear>> sides = of_each(idiom.operands, Precision::exact);
    if (!sides) {
        return std::nullopt;
    }
    const bool is_less = idiom.kind == Idiom::Kind::less;
    for (size_t i = 0; i < 2 && is_less; ++i) {
        if (Linear &side = (*sides)[i]; side.terms.empty()) {
            side = Linear::of_constant(snapped(side.offset, (*sides)[1 - i], i == 0));
        }
    }
    const std::optional<Aligned> all = aligned(*sides, exact_scale(*sides, true));
    if (!all) {
        return std::nullopt;
    }
    return is_less ? all->raws[0] < all->raws[1] : all->raws[0] == all->raws[1];
}

} // namespace sylvite::rewriting
