#include "generators/emit/pipeline/node_values.h"

#include "generators/algorithms/fold.h"
#include "generators/emit/pipeline/functions.h"
#include "generators/emit/pipeline/own_loops.h"
#include "generators/emit/pipeline/term_values.h"

namespace sylvite::aot {
namespace {

using fusion::dimension_of;
using language::Node;
using Kind = Node::Kind;
using Place = std::vector<Expr>;

Place here() {
    return {x, y, c, n};
}

Expr unit_of(const NodeUse &use, int dimension) {
    return dimension == fusion::kX ? use.pixel : 1;
}

class FusedSite : public Site {
public:
    explicit FusedSite(const NodeUse &use) : call_(*use.node.call), scalars_(use.scalars) {
        std::ranges::transform(use.operands, std::back_inserter(inputs), &Value::image);
        result = use.shape;
        type = held_type(use.node.type.type);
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
        return entry_of(call_.arguments[name].reals, index, Halide::Float(64));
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
        return entry_of(use.node.values, index, held_type(type.type));
    };
    return use.node.values.size() == 1 ? number(held_type(type.type), use.node.values[0])
                                       : per_channel(use.pixel, at);
}

Expr elementwise(const NodeUse &use) {
    const Node &last = use.graph[use.node.operands.back()];
    FunctionUse function{use.node.function,
                         last.type.type,
                         use.node.type.type,
                         {},
                         last.values.size() == 1 ? std::optional(last.values[0]) : std::nullopt};
    for (size_t i = 0; i < use.operands.size(); ++i) {
        function.operands.push_back(broadcast(use, i));
    }
    return applied(function, use.target);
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
    return cast(held_type(use.node.type.type), total(x, y, c, n));
}

// Along x and y the margins are patched in, as a filter's are. Along c and n each element looks for
// itself among them.
Expr folded(const NodeUse &use) {
    const auto margin_along = [&](int dimension) {
        const int axis = use.axis_map.at(dimension);
        return axis >= 0 ? static_cast<int>(use.node.slices[axis].start.value()) : 0;
    };
    Place place = here();
    for (int dimension = 0; dimension < 4; ++dimension) {
        place[dimension] += margin_along(dimension) * unit_of(use, dimension);
    }
    Func source = define("unfolded", use.operands[0].at(place));
    const Expr border = static_cast<int>(use.node.border);
    const std::array extents{use.shape.width, use.shape.height, use.shape.channels,
                             use.shape.batch};
    for (const int dimension : {fusion::kN, fusion::kC, fusion::kX, fusion::kY}) {
        const int margin = margin_along(dimension);
        const Expr &size = extents.at(dimension);
        if (margin > 0 && dimension <= fusion::kY) {
            source = fold_axis(source, {border, margin, use.pixel}, dimension == fusion::kX ? x : y,
                               size, unit_of(use, dimension));
        } else if (margin > 0) {
            const Func outside =
                sum_of("outside", {x, y, c, n}, {0, 2 * margin}, [&](const Expr &step) {
                    Place outer = here();
                    outer[dimension] = select(step < margin, step - margin, size + step - margin);
                    const Expr share = source(outer);
                    return select(border_source(border, outer[dimension], size) ==
                                      here()[dimension],
                                  share, ir::make_zero(share.type()));
                });
            source = define("folded", source(x, y, c, n) + outside(x, y, c, n));
        }
    }
    return source(x, y, c, n);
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
    case Kind::definition:
        return cast(held_type(use.node.type.type),
                    TermWriter(use).value(use.node.definition->value));
    case Kind::fold:
        return folded(use);
    case Kind::input: // Inputs are loaded, and the others are Funcs and no expressions.
    case Kind::accumulation:
    case Kind::scan:
    case Kind::call:
    case Kind::adjoint:
        break;
    }
    language::fail_unhandled();
}

} // namespace

Expr broadcast(const NodeUse &use, size_t i) {
    const TensorType &type = use.graph[use.node.operands[i]].type;
    Place place = here();
    for (int dimension = 0; dimension < 4; ++dimension) {
        const auto is_one = [&](const TensorType &of, const fusion::AxisMap &axis_map) {
            return fusion::extent_of(of, axis_map, dimension).is(1);
        };
        const bool holds_pixels =
            dimension == fusion::kX && use.vector_axis == VectorAxis::flat && type.rank > 0;
        if (is_one(type, use.operand_axis_maps[i]) && !is_one(use.node.type, use.axis_map) &&
            !holds_pixels) {
            place[dimension] = 0;
        }
    }
    return use.operands[i].at(place);
}

Value value_of(const NodeUse &use) {
    if (use.node.call != nullptr) {
        FusedSite site(use);
        site.shares_input = std::ranges::count_if(use.graph.nodes, [&](const language::Node &node) {
                                return (node.call != nullptr || node.definition != nullptr) &&
                                       std::ranges::count(node.operands, use.node.operands[0]) > 0;
                            }) > 1;
        const Implementation &chosen = use.implementation != nullptr
                                           ? *use.implementation
                                           : fusion::general_implementation(use.node);
        std::vector<ElementType> types;
        for (const language::NodeId operand : use.node.operands) {
            types.push_back(use.graph[operand].type.type);
        }
        types.push_back(use.node.type.type);
        const auto half = std::ranges::find_if(types, is_half);
        const Func result =
            site.compute(use.node.kind == Kind::call ? chosen.forward : chosen.adjoint, types,
                         half != types.end() ? ir::make_bool(*half == ElementType::bf16) : Expr());
        use.knobs = site.knobs;
        use.streaming = site.streaming;
        return {use.shape.with(result)};
    }
    if (use.node.has_own_loops()) {
        return {use.shape.with(use.node.kind == Kind::scan ? scan_of(use) : accumulation_of(use))};
    }
    const bool is_uniform = use.node.type.rank == 0 &&
                            (use.node.definition == nullptr || !use.node.definition->has_loops()) &&
                            std::ranges::all_of(use.operands, [](const Value &operand) {
                                return operand.uniform.defined();
                            });
    const Expr value = expression_of(use);
    return is_uniform ? Value{use.shape, value} : Value{use.shape.with(define("node", value))};
}

} // namespace sylvite::aot
