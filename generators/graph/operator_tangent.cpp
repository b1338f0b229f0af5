#include "generators/graph/operator_tangent.h"

#include "generators/graph/expansions.h"
#include "runtime/catalogue/description/image_type.h"

namespace sylvite::language {
namespace {

bool is_one_of(const Operator &op, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, op.name) > 0;
}

// Each element of the result follows from that of the input alone. The Jacobian is then diagonal,
// and so the adjoint gives the tangent too.
bool is_diagonal(const Operator &op) {
    return is_one_of(
        op, {"invert", "normalize", "gamma", "levels", "srgb_to_linear", "linear_to_srgb"});
}

// The result is linear in this input between whole numbers, along each of its channels.
bool holds_positions(const Operator &op, int i) {
    return op.inputs[i].name == op.gradient.coordinates || (&op == &describe::warp() && i == 1);
}

// The result is linear in each image, while the other inputs stay as they are, but for its padding.
bool is_linear_in_images(const OperatorCall &call) {
    return call.traits.gradient == Gradient::linear || !call.op->gradient.coordinates.empty() ||
           is_one_of(*call.op, {"correlation", "spatial_correlation", "stereo_volume", "warp",
                                "warp_affine", "warp_perspective"});
}

OperatorCall with_zero_padding(OperatorCall call) {
    const Parameter padding = padding_parameter();
    for (const Parameter &parameter : call.op->parameters) {
        if (parameter.name == padding.name && parameter.doc == padding.doc) {
            call.arguments.set(call.arguments.index_of(padding.name), Value::of_number(0));
            call.params.erase(padding.name);
        }
    }
    return call;
}

// Makes the call again, with `operand` in place i.
NodeId called_with(Builder &builder, const Node &node, OperatorCall call, int i, NodeId operand) {
    std::vector<NodeId> operands = node.operands;
    operands[i] = operand;
    return builder.step(std::move(call), operands).at(node.port);
}

// Along each axis, the slope within a cell is the difference between the cell's ends.
NodeId positions_tangent(Builder &builder, const Node &node, int i, NodeId dx) {
    Terms &terms = builder.terms;
    const Layout layout = layout_of(node.call->arguments);
    const NodeId positions = node.operands[i];
    const TensorType type = builder[positions].type;
    const auto at_end_of_cell = [&](int axis, int end) {
        const ImageIndices at(terms, type, layout);
        const TermId given = builder.element_of(positions, at.all);
        const TermId moved = terms.plus(terms.apply(Function::floor, {given}, Arithmetic::floats),
                                        terms.typed(end, type.type));
        const TermId is_moved = terms.apply(Function::equal, {at.c, terms.whole(axis)});
        const TermId value = terms.apply(Function::select, {is_moved, moved, given});
        return called_with(builder, node, *node.call, i, builder.defined(at.all, value));
    };
    // A position has at most two axes. If it turns out to have one, the second's slope is zero.
    const Size channels = image_type(type, "the positions", layout).c;
    const int64_t axes = channels.is_known() ? channels.value() : 2;
    ImageIndices at(terms, node.type, layout);
    TermId sum = terms.typed(0, node.type.type);
    for (int axis = 0; axis < axes; ++axis) {
        const TermId start = builder.element_of(at_end_of_cell(axis, 0), at.all);
        const TermId slope =
            terms.minus(builder.element_of(at_end_of_cell(axis, 1), at.all), start);
        at.c = terms.whole(axis);
        const TermId change = at.read(builder, dx);
        sum = terms.plus(sum, terms.apply(Function::multiply_no_nan, {change, slope}));
    }
    return builder.defined(at.all, sum);
}

// The operator sums the squares of its input, so the tangent is the same sum of 2 x dx.
NodeId squares_tangent(Builder &builder, const Node &node, NodeId dx) {
    OperatorCall plain = *node.call;
    plain.arguments.set(plain.arguments.index_of(plain.op->gradient.squaring_flag),
                        Value::of_number(0));
    const NodeId x = builder.converted(node.operands[0], node.type.type);
    const NodeId change = builder.apply(Function::multiply, {x, dx});
    return called_with(builder, node, plain, 0, builder.apply(Function::add, {change, change}));
}

} // namespace

NodeId operator_tangent(Builder &builder, const Node &node, int i, NodeId dx) {
    const OperatorCall &call = *node.call;
    const Operator &op = *call.op;
    if (is_diagonal(op)) {
        const bool reads_x = call.traits.gradient != Gradient::linear;
        return builder.add(
            {.kind = Node::Kind::adjoint,
             .type = node.type,
             .operands = reads_x ? std::vector{node.operands[0], dx} : std::vector{dx},
             .call = node.call});
    }
    if (holds_positions(op, i)) {
        return positions_tangent(builder, node, i, dx);
    }
    if (!op.gradient.squaring_flag.empty() && call.arguments.flag(op.gradient.squaring_flag)) {
        return squares_tangent(builder, node, dx);
    }
    require_supported(is_linear_in_images(call), "{} has no forward-mode derivative", op.name);
    return called_with(builder, node, with_zero_padding(call), i, dx);
}

} // namespace sylvite::language
