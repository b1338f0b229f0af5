// Each result here must have the bits that generators/emit/pipeline/node_values.cpp gives it.
#include "generators/graph/arithmetic.h"
#include "generators/graph/passes/passes.h"
#include "generators/graph/passes/rewrite.h"

namespace sylvite::language {
namespace {

using Kind = Node::Kind;

enum class Exactness : uint8_t {
    // It is one IEEE operation, which Halide does not look into.
    strict,
    // It only picks, compares, converts or moves values, and Halide may do that as it compiles.
    exact,
    // Halide computes it one way for a literal and another way for any other operand.
    inexact,
};

Exactness exactness_of(Function function) {
    switch (function) {
    case Function::add:
    case Function::subtract:
    case Function::multiply:
    case Function::divide:
    case Function::negate:
        return Exactness::strict;
    case Function::multiply_no_nan:
    case Function::divide_no_nan:
    case Function::abs:
    case Function::floor:
    case Function::ceil:
    case Function::round:
    case Function::min:
    case Function::max:
    case Function::less:
    case Function::less_equal:
    case Function::equal:
    case Function::not_equal:
    case Function::select:
    case Function::detach:
    case Function::cast:
        return Exactness::exact;
    case Function::floor_divide:
    case Function::remainder:
    case Function::pow:
    case Function::sqrt:
    case Function::cbrt:
    case Function::hypot:
    case Function::exp:
    case Function::log:
    case Function::log2:
    case Function::sin:
    case Function::cos:
    case Function::atan2:
    case Function::tanh:
    case Function::sigmoid:
    case Function::rescale:
        return Exactness::inexact;
    }
    fail_unhandled();
}

Exactness exactness_of(const Node &node) {
    switch (node.kind) {
    case Kind::elementwise:
        return exactness_of(node.function);
    case Kind::input:
    case Kind::param:
    case Kind::constant:
    case Kind::view:
    case Kind::scatter:
    case Kind::concat:
        return Exactness::exact;
    case Kind::sum:
    case Kind::call:
    case Kind::adjoint:
    case Kind::definition:
    case Kind::accumulation:
    case Kind::scan:
    case Kind::fold:
        return Exactness::inexact;
    }
    fail_unhandled();
}

// For each node, whether an inexact one would notice if it became a literal. For example, x ** 2 is
// a product, but x ** (f32(1) + 1) goes through exp and log.
std::vector<bool> find_observed(const Graph &graph) {
    std::vector<bool> is_observed(graph.nodes.size());
    for (auto id = static_cast<NodeId>(is_observed.size()) - 1; id >= 0; --id) {
        const Exactness exactness = exactness_of(graph[id]);
        if (exactness == Exactness::inexact || (exactness == Exactness::exact && is_observed[id])) {
            for (const NodeId operand : graph[id].operands) {
                is_observed[operand] = true;
            }
        }
    }
    return is_observed;
}

// `value` as an element of `type`: a float rounds to nearest, and an integer rounds with ties to
// even, saturates and takes NaN to 0. It gives none for a subnormal float, which a GPU or the
// caller's floating-point mode may flush to zero, and for an i64 that saturates.
std::optional<double> as_element(double value, ElementType type) {
    if (is_integer(type) && size_of(type) < 8) {
        const double highest = white_of(type);
        const double lowest = encode(-1, type) ? -highest - 1 : 0;
        value = std::isnan(value) ? 0 : std::clamp(std::nearbyint(value), lowest, highest);
    }
    const std::optional<uint64_t> bits = encode(value, type);
    if (!bits) {
        return std::nullopt;
    }
    const double element = decode(&*bits, type);
    const double least_normal = type == ElementType::f32 ? 0x1p-126 : 0x1p-1022;
    return value != 0 && std::abs(value) < least_normal && !is_integer(type)
               ? std::nullopt
               : std::optional(element);
}

// The values of an elementwise node, if they are known and no more than one of its operands has.
std::optional<std::vector<double>> values_of(const Builder &builder, const Node &node) {
    if (!std::ranges::all_of(node.operands,
                             [&](NodeId id) { return builder[id].kind == Kind::constant; })) {
        return std::nullopt;
    }
    double count = 1;
    for (const Size &extent : node.type.shape()) {
        count *= static_cast<double>(extent.value());
    }
    if (!std::ranges::all_of(node.operands, [&](NodeId id) {
            const auto given = static_cast<double>(builder[id].values.size());
            return given == 1 || given == count;
        })) {
        return std::nullopt;
    }
    std::vector<double> values;
    std::vector<double> operands;
    for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
        operands.clear();
        for (const NodeId id : node.operands) {
            const Node &operand = builder[id];
            const std::optional<double> element =
                as_element(operand.values[i % operand.values.size()], operand.type.type);
            if (!element) {
                return std::nullopt;
            }
            operands.push_back(*element);
        }
        // An f64 has more than twice the digits of an f32, so rounding this result to f32 gives
        // what f32 arithmetic would.
        const std::optional<double> value =
            as_element(evaluate(node.function, operands), node.type.type);
        // The sign and payload of a NaN differ between processors.
        if (!value || std::isnan(*value)) {
            return std::nullopt;
        }
        values.push_back(*value);
    }
    return values;
}

} // namespace

Graph fold_constants(Graph graph) {
    const std::vector<bool> is_observed = find_observed(graph);
    return rewrite(std::move(graph), [&](Builder &builder, Node node, NodeId old) {
        if (node.kind == Kind::elementwise && !is_observed[old] &&
            exactness_of(node) != Exactness::inexact && !is_half(node.type.type)) {
            if (std::optional<std::vector<double>> values = values_of(builder, node)) {
                node = {.kind = Kind::constant,
                        .type = node.type,
                        .is_weak = node.is_weak,
                        .values = std::move(*values)};
            }
        }
        return builder.add(std::move(node));
    });
}

} // namespace sylvite::language
