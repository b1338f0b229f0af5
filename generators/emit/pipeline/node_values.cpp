#include "generators/emit/pipeline/node_values.h"

#include "generators/algorithms/arithmetic.h"
#include "generators/algorithms/convert.h"
#include "generators/algorithms/fold.h"
#include "generators/emit/signature.h"

namespace sylvite::aot {
namespace {

using fusion::dimension_of;
using language::Function;
using language::Node;
using Kind = Node::Kind;
using Place = std::vector<Expr>;

Place here() {
    return {x, y, c, n};
}

Expr unit_of(const NodeUse &use, int dimension) {
    return dimension == fusion::kX ? use.pixel : 1;
}

bool is_negative_zero(double value) {
    return value == 0 && std::signbit(value);
}

Expr number(Type type, double value) {
    // Halide takes the two zeros for one literal, and would use either in place of the other.
    if (type.is_float() && is_negative_zero(value)) {
        return negated(constant(type, 0));
    }
    return type.is_float() ? constant(type, value)
                           : ir::make_const(type, static_cast<int64_t>(value));
}

Expr entry_of(const std::vector<double> &values, const Expr &index) {
    const int count = static_cast<int>(values.size());
    if (const auto known = literal(clamp_within(index, std::max(count, 1))); known) {
        return number(Halide::Float(64), count > 0 ? values.at(*known) : 0);
    }
    // A few fold away when the channels are unrolled, but Halide's choice between literals keeps
    // neither the sign of a zero nor what is not finite.
    const auto is_special = [](double value) {
        return is_negative_zero(value) || !std::isfinite(value);
    };
    if (count <= 4 && std::ranges::none_of(values, is_special)) {
        return mux(index, std::vector<Expr>(values.begin(), values.end()));
    }
    Halide::Buffer<double> list(count);
    std::ranges::copy(values, list.data());
    return list(clamp_within(index, count));
}

class FusedSite : public Site {
public:
    explicit FusedSite(const NodeUse &use) : call_(*use.node.call), scalars_(use.scalars) {
        std::ranges::transform(use.operands, std::back_inserter(inputs), &Value::image);
        result = use.shape;
        type = halide_type(use.node.type.type);
        port = use.node.port;
        pixel = use.pixel;
        buffers = use.buffers;
        vector_axis = use.vector_axis;
        is_planar = use.is_planar;
        target = use.target;
        knobs = use.knobs;
    }

    Expr integer(std::string_view name) override { return scalars_.size(call_.integer(name)); }
    Expr real(std::string_view name) override {
        const auto param = call_.params.find(name);
        return param != call_.params.end() ? cast<double>(scalars_.param(param->second))
                                           : Expr(call_.arguments.real(name));
    }
    Expr sample(std::string_view name) override {
        return call_.params.contains(name) ? to_type(type, real(name))
                                           : number(type, call_.arguments.real(name));
    }
    Expr entry(std::string_view name, const Expr &index) override {
        return entry_of(call_.arguments[name].reals, index);
    }

private:
    const language::OperatorCall &call_;
    Scalars &scalars_;
};

Expr constant_of(const NodeUse &use) {
    const TensorType &type = use.node.type;
    const auto at = [&](const Expr &channel) {
        const Place place{x, y, channel, n};
        Expr index = 0;
        for (int axis = 0; axis < type.rank; ++axis) {
            const auto extent = static_cast<int>(type.extents[axis].value());
            index = extent == 1
                        ? index
                        : index * extent +
                              clamp_within(place.at(dimension_of(use.axis_map, axis)), extent);
        }
        return cast(halide_type(type.type), entry_of(use.node.values, index));
    };
    return use.node.values.size() == 1 ? number(halide_type(type.type), use.node.values[0])
                                       : per_channel(use.pixel, at);
}

// An operand where the result is, or at 0 along the axes that it lacks.
Expr broadcast(const NodeUse &use, size_t i) {
    const TensorType &type = use.graph[use.node.operands[i]].type;
    Place place = here();
    for (int dimension = 0; dimension < 4; ++dimension) {
        const auto is_one = [&](const TensorType &of, const fusion::AxisMap &axis_map) {
            return fusion::extent_of(of, axis_map, dimension).is(1);
        };
        const bool holds_pixels = dimension == fusion::kX && use.vector_axis == VectorAxis::flat;
        if (is_one(type, use.operand_axis_maps[i]) && !is_one(use.node.type, use.axis_map) &&
            !holds_pixels) {
            place[dimension] = 0;
        }
    }
    return use.operands[i].at(place);
}

Expr elementwise(const NodeUse &use) {
    using ir::Call;
    const Type type = halide_type(use.node.type.type);
    const Expr a = broadcast(use, 0);
    const Expr b = broadcast(use, use.operands.size() - 1);
    const Node &last = use.graph[use.node.operands.back()];
    const auto truth = [](const Expr &holds) {
        return select(holds, cast<uint8_t>(1), cast<uint8_t>(0));
    };
    switch (use.node.function) {
    case Function::add:
        return exactly(Call::strict_add, a, b);
    case Function::subtract:
        return exactly(Call::strict_sub, a, b);
    case Function::multiply:
        return exactly(Call::strict_mul, a, b);
    case Function::divide:
        return quotient(a, b);
    case Function::multiply_no_nan:
        return multiply_no_nan(a, b);
    case Function::divide_no_nan:
        return divide_no_nan(a, b);
    case Function::pow:
        return last.values.size() == 1 ? power_of(a, last.values[0]) : power_of(a, b);
    case Function::negate:
        return negated(a);
    case Function::abs:
        return magnitude_of(a);
    case Function::sqrt:
        return sqrt(a);
    case Function::exp:
        return exp_of(a);
    case Function::log:
        return log_of(a);
    case Function::min:
        return lesser_of(a, b);
    case Function::max:
        return greater_of(a, b);
    case Function::less:
        return truth(is_less(a, b));
    case Function::less_equal:
        return truth(is_less(a, b) || is_equal(a, b)); // On x86, Halide's <= is true of NaN.
    case Function::equal:
        return truth(is_equal(a, b));
    case Function::not_equal:
        return truth(!is_equal(a, b));
    case Function::select:
        return choose(is_equal(a, constant(a.type(), 0)), b, broadcast(use, 1));
    case Function::cast:
        return to_type(type, a);
    case Function::rescale:
        return convert(a, type, ir::const_true());
    }
    language::fail_unhandled();
}

Expr viewed(const NodeUse &use) {
    Place place(4, 0);
    for (int axis = 0; axis < std::ssize(use.node.slices); ++axis) {
        const language::Slice &slice = use.node.slices[axis];
        const int dimension = dimension_of(use.operand_axis_maps[0], axis);
        place.at(dimension) =
            use.scalars.size(slice.start) * unit_of(use, dimension) +
            (slice.axis >= 0 ? here().at(dimension) * static_cast<int>(slice.step) : 0);
    }
    return use.operands[0].at(place);
}

Expr scattered(const NodeUse &use) {
    const TensorType &part = use.graph[use.node.operands[0]].type;
    Place place(4, 0);
    Expr is_covered = ir::const_true();
    for (int axis = 0; axis < std::ssize(use.node.slices); ++axis) {
        const language::Slice &slice = use.node.slices[axis];
        const int dimension = dimension_of(use.axis_map, axis);
        const int step = static_cast<int>(std::abs(slice.step));
        const Expr distance =
            (here().at(dimension) - use.scalars.size(slice.start) * unit_of(use, dimension)) *
            (slice.step < 0 ? -1 : 1);
        const Expr extent = use.scalars.size(slice.axis >= 0 ? part.extents[slice.axis] : 1) *
                            unit_of(use, dimension);
        is_covered = is_covered && distance % step == 0 && is_within(distance / step, extent);
        if (slice.axis >= 0) {
            place.at(dimension) =
                dimension == fusion::kC ? clamp_within(distance / step, extent) : distance / step;
        }
    }
    const Expr value = use.operands[0].at(place);
    return select(is_covered, value, constant(value.type(), 0));
}

Expr joined(const NodeUse &use) {
    const int dimension = dimension_of(use.axis_map, use.node.axis);
    const Expr position = here().at(dimension);
    Expr value;
    Expr start = 0;
    for (size_t i = 0; i < use.operands.size(); ++i) {
        const Expr extent =
            use.scalars.size(use.graph[use.node.operands[i]].type.extents[use.node.axis]) *
            unit_of(use, dimension);
        Place place = here();
        const bool is_vectorised =
            dimension == (use.vector_axis == VectorAxis::channels ? fusion::kC : fusion::kX);
        place.at(dimension) =
            is_vectorised ? position - start : clamp_within(position - start, extent);
        value = i == 0 ? use.operands[i].at(place)
                       : choose(position >= start, use.operands[i].at(place), value);
        start += extent;
    }
    return value;
}

// In f64, as an axis may be long.
Expr summed(const NodeUse &use) {
    const Expr extent =
        use.scalars.size(use.graph[use.node.operands[0]].type.extents[use.node.axis]);
    const Func total = sum_of("axis_sum", {x, y, c, n}, {0, extent}, [&](const Expr &along) {
        Place place = here();
        place.at(dimension_of(use.axis_map, use.node.axis)) = along;
        return cast<double>(use.operands[0].at(place));
    });
    return cast(halide_type(use.node.type.type), total(x, y, c, n));
}

Expr expression_of(const NodeUse &use) {
    switch (use.node.kind) {
    case Kind::param:
        return use.scalars.param(use.id);
    case Kind::constant:
        return constant_of(use);
    case Kind::elementwise:
        return elementwise(use);
    case Kind::view:
        return viewed(use);
    case Kind::scatter:
        return scattered(use);
    case Kind::concat:
        return joined(use);
    case Kind::sum:
        return summed(use);
    case Kind::input: // Inputs are loaded, and implementations compute the other two.
    case Kind::call:
    case Kind::adjoint:
        break;
    }
    language::fail_unhandled();
}

} // namespace

Value value_of(const NodeUse &use) {
    if (use.node.call != nullptr) {
        FusedSite site(use);
        const Implementation &chosen = use.implementation != nullptr
                                           ? *use.implementation
                                           : fusion::general_implementation(use.node);
        const Func result = (use.node.kind == Kind::call ? chosen.forward : chosen.adjoint)(site);
        use.knobs = site.knobs;
        use.streaming = site.streaming;
        return {use.shape.with(result)};
    }
    const bool is_uniform =
        use.node.type.rank == 0 && std::ranges::all_of(use.operands, [](const Value &operand) {
            return operand.uniform.defined();
        });
    const Expr value = expression_of(use);
    return is_uniform ? Value{use.shape, value} : Value{use.shape.with(define("node", value))};
}

} // namespace sylvite::aot
