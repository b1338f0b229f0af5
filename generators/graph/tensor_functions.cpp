#include "generators/graph/tensor_functions.h"

#include "generators/graph/arithmetic.h"

namespace sylvite::language {

NodeId reduced_along(Builder &builder, std::optional<Reduction> reduction, NodeId tensor,
                     const std::optional<std::vector<int64_t>> &axes, bool keeps_axes) {
    Terms &terms = builder.terms;
    tensor = builder.settled(tensor);
    const TensorType type = builder[tensor].type;
    std::vector<bool> is_reduced(type.rank, !axes);
    for (const int64_t axis : axes.value_or(std::vector<int64_t>())) {
        require(!is_reduced[axis_number(axis, type)], "axis names {} twice", axis);
        is_reduced[axis_number(axis, type)] = true;
    }
    const std::vector<TermId> all = terms.variables(type.shape());
    std::vector<TermId> indices;
    std::vector<TermId> loops;
    for (int axis = 0; axis < type.rank; ++axis) {
        (is_reduced[axis] ? loops : indices).push_back(all[axis]);
        if (is_reduced[axis] && reduction && reduction != Reduction::sum) {
            require(type.extents[axis] >= 1, "axis {} of {} is empty", axis, type);
        }
    }
    const TermId element = builder.element_of(tensor, all);
    TermId value =
        reduction ? terms.reduced(*reduction, loops, element) : terms.mean(loops, element);
    const NodeId result = builder.defined(indices, value);
    std::vector<IndexEntry> entries;
    for (const bool is_gone : is_reduced) {
        entries.push_back({is_gone ? IndexEntry::Kind::new_axis : IndexEntry::Kind::slice});
    }
    return keeps_axes ? builder.indexed(result, entries) : result;
}

NodeId matrix_product(Builder &builder, NodeId a, NodeId b) {
    Terms &terms = builder.terms;
    const TensorType left = builder[a].type;
    const TensorType right = builder[b].type;
    require(left.rank > 0 && right.rank > 0, "it takes tensors with at least one axis");
    const auto batch_of = [](TensorType type) {
        type.rank = std::max(type.rank - 2, 0);
        return type;
    };
    const std::vector<TermId> batch =
        terms.variables(broadcast(batch_of(left), batch_of(right)).shape());
    const TermId inner = terms.variable(matched(
        left.extents[left.rank - 1], right.extents[std::max(right.rank - 2, 0)], left, right));
    std::vector<TermId> indices = batch;
    std::vector<TermId> of_left = batch;
    std::vector<TermId> of_right = batch;
    if (left.rank > 1) {
        of_left.push_back(indices.emplace_back(terms.variable(left.extents[left.rank - 2])));
    }
    of_left.push_back(inner);
    of_right.push_back(inner);
    if (right.rank > 1) {
        of_right.push_back(indices.emplace_back(terms.variable(right.extents[right.rank - 1])));
    }
    const TermId product =
        terms.apply(Function::multiply,
                    {builder.broadcast_element(a, of_left), builder.broadcast_element(b, of_right)},
                    Arithmetic::floats);
    return builder.defined(indices, terms.reduced(Reduction::sum, {inner}, product));
}

NodeId taken(Builder &builder, NodeId tensor, const std::map<int, NodeId> &indices,
             bool stays_in_place, Extension extension) {
    Terms &terms = builder.terms;
    tensor = builder.settled(tensor);
    const TensorType type = builder[tensor].type;
    TensorType shared;
    for (const auto &[axis, index] : indices) {
        shared = broadcast(shared, builder[index].type);
    }
    const std::vector<TermId> places = terms.variables(shared.shape());
    std::vector<TermId> own;
    std::vector<TermId> at;
    for (int axis = 0; axis < type.rank; ++axis) {
        if (axis == (stays_in_place ? indices.begin()->first : 0)) {
            own.insert(own.end(), places.begin(), places.end());
        }
        if (const auto index = indices.find(axis); index != indices.end()) {
            at.push_back(
                terms.apply(Function::floor, {builder.broadcast_element(index->second, places)}));
        } else {
            at.push_back(own.emplace_back(terms.variable(type.extents[axis])));
        }
    }
    return builder.defined(own, builder.element_of(tensor, at, extension));
}

NodeId stacked(Builder &builder, std::vector<NodeId> parts, int64_t axis) {
    require(!parts.empty(), "it needs tensors to join");
    TensorType result = builder[parts[0]].type;
    ++result.rank;
    require(axis >= -result.rank && axis < result.rank,
            "there is no axis {} in a result of rank {}", axis, result.rank);
    std::vector entries(axis_number(axis, result), IndexEntry{IndexEntry::Kind::slice});
    entries.push_back({IndexEntry::Kind::new_axis});
    const ElementType type = common_type(builder.graph(), parts);
    for (NodeId &part : parts) {
        require(builder[part].type.rank + 1 == result.rank, "{} and {} have different ranks",
                builder[parts[0]].type, builder[part].type);
        part = builder.indexed(builder.converted(part, type), entries);
    }
    return builder.concatenated(parts, axis);
}

NodeId scanned(Builder &builder, NodeId x, std::optional<NodeId> gain, int64_t axis,
               bool is_reversed) {
    x = builder.settled(x);
    TensorType type = builder[x].type;
    std::vector<NodeId> operands{x};
    if (gain) {
        operands.push_back(*gain);
        type = broadcast(type, builder[*gain].type);
    }
    type.type =
        !gain && is_integer(type.type) ? ElementType::i64 : real_type(builder.graph(), operands);
    for (NodeId &operand : operands) {
        operand = builder.converted(operand, type.type);
    }
    return builder.add({.kind = Node::Kind::scan,
                        .type = type,
                        .operands = operands,
                        .axis = axis_number(axis, type),
                        .is_reversed = is_reversed});
}

} // namespace sylvite::language
