// A pipeline as a graph of typed tensors. Axes are in the order in which the user wrote them.
#pragma once

#include "generators/graph/source.h"
#include "runtime/catalogue/description/operator.h"
#include "runtime/core/plan.h"

#include <cmath>
#include <memory>

namespace sylvite::language {

constexpr size_t kMaxNodes = 4096;
constexpr size_t kMaxArguments = 64;

using NodeId = int;

enum class Function : uint8_t {
    add,
    subtract,
    multiply,
    divide,
    // For gradients: a first operand of zero gives zero, even where the second is NaN or infinite.
    multiply_no_nan,
    divide_no_nan,
    pow,
    negate,
    abs,
    sqrt,
    exp,
    log,
    min,
    max,
    less,
    less_equal,
    equal,
    not_equal,
    select,
    cast,    // Keeps the value.
    rescale, // Takes white to white.
};

// How a view reads one axis of the tensor that it looks at.
struct Slice {
    Size start;
    int64_t step = 1;
    int axis = -1; // The view's axis that runs along it, or -1 where it is fixed at `start`.
};

struct OperatorCall {
    const Operator *op;
    Arguments arguments;
    Traits traits;
    std::map<std::string_view, NodeId> params; // The arguments that are given at run time.
    bool states_layout = false;                // The text gives `layout=`.
};

struct Node {
    enum class Kind : uint8_t {
        input,
        param,
        constant,
        elementwise, // Its operands broadcast.
        view,
        scatter, // The adjoint of a view.
        concat,
        sum, // Along `axis`, which keeps an extent of 1.
        call,
        adjoint, // Of a call, for its input `port`. The call's Gradient says what the operands are.
    };

    Kind kind;
    TensorType type;
    std::vector<NodeId> operands{};
    bool is_weak = false; // Made of literals and params, so it takes on the type that it meets.
    Function function{};
    std::vector<double> values{}; // Of a constant, in C order.
    std::vector<Slice> slices{};
    int axis = 0;
    std::shared_ptr<const OperatorCall> call{};
    int port = 0;        // Which of a call's results.
    std::string label{}; // What it does, as it was written.
    std::string name{};  // What the user called its result, if anything.
    Span span{};

    // Whether operand i is one of the operator's tables.
    [[nodiscard]] bool reads_side_input(size_t i) const {
        return call != nullptr && i < call->op->inputs.size() && call->op->inputs[i].is_side_input;
    }
};

// One argument of the generated function.
struct Port {
    PlanValue::Kind kind;
    std::string name;
    NodeId node;
    bool is_optional = false;
    double fallback = NAN; // Of a param, with its range.
    double minimum = -HUGE_VAL, maximum = HUGE_VAL;
};

struct Graph {
    std::shared_ptr<Symbols> symbols = std::make_shared<Symbols>();
    std::vector<Node> nodes; // Each comes after its operands.
    std::vector<Port> ports; // In the function's order.

    // Given to the nodes that are added next.
    std::string label;
    Span span;

    const Node &operator[](NodeId id) const { return nodes.at(id); }

    NodeId add(Node node) {
        node.label = label;
        node.span = span;
        nodes.push_back(std::move(node));
        return static_cast<NodeId>(nodes.size()) - 1;
    }

    [[nodiscard]] std::vector<Port> ports_of(PlanValue::Kind kind) const {
        std::vector<Port> found = ports;
        std::erase_if(found, [&](const Port &port) { return port.kind != kind; });
        return found;
    }

    // Each output gets a node of its own, which a kernel computes.
    void add_output(const std::string &name, NodeId node, bool is_optional = false);
};

// The types that a pipeline's tensors may have.
inline constexpr std::array kPipelineTypes{ElementType::u8,  ElementType::i8,  ElementType::u16,
                                           ElementType::i16, ElementType::i32, ElementType::i64,
                                           ElementType::f32, ElementType::f64};

// Checks every type and shape that can be checked before the sizes are known.
Graph elaborate(const Source &source);

// Takes the inputs, the params, and a gradient for each float output. Gives one for each float
// input.
Graph gradient_of(const Graph &forward, const Source &source);

} // namespace sylvite::language
