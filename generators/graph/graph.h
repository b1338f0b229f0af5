// A pipeline as a graph of typed tensors. Axes are in the order in which the user wrote them.
//
// A switch over Node::Kind or Function has no default, so that a new one does not compile until
// every such switch handles it.
#pragma once

#include "generators/graph/source.h"
#include "runtime/catalogue/description/operator.h"
#include "runtime/core/plan.h"

#include <cmath>
#include <memory>

namespace sylvite::language {

using NodeId = int;

enum class Function : uint8_t {
    add,
    subtract,
    multiply,
    divide,
    // Gradients use these two. A first operand of zero gives zero, whatever the second is.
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
    cast,    // It keeps the value.
    rescale, // It takes white to white.
};

// How the type of a function's result follows from those of its operands.
enum class Typing : uint8_t {
    real,       // The operands become floats of one type, which the result has too.
    common,     // The result is one of the operands, so it keeps a type that they share.
    comparison, // The operands take a common type, and the result is a u8.
    conversion, // The node states the type.
};

Typing typing_of(Function function);
// Keys of nodes are made from these names, so a released name stays.
std::string_view name_of(Function function);

// This follows a switch that returns in every case.
[[noreturn]] void fail_unhandled();

// How a view reads one axis of the tensor that it looks at.
struct Slice {
    Size start;
    int64_t step = 1;
    int axis = -1; // The view's axis that runs along it, or -1 where it is fixed at `start`.
};

struct OperatorCall {
    const Operator *op;
    Arguments arguments;
    Traits traits{};
    std::map<std::string_view, NodeId> params{}; // The arguments that are given at run time.
    bool states_layout = false;                  // The text gives `layout=`.

    // A derived parameter, or else an integer, flag or choice among the arguments.
    [[nodiscard]] Size integer(std::string_view name) const {
        const DerivedParameter *found = traits.derived.find(name);
        return found != nullptr ? found->value : arguments.integer(name);
    }
};

// Where a node comes from. Messages and listings show it, and it changes no result.
struct Origin {
    std::string label{}; // What the node does, as it was written.
    Span span{};
    size_t line = 0; // It is 0 in a graph that has no text.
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
        sum, // It adds along `axis`, which keeps an extent of 1.
        call,
        adjoint, // The gradient for a call's input `port`. The call's Gradient gives its operands.
    };

    Kind kind;
    TensorType type;
    std::vector<NodeId> operands{};
    bool is_weak = false; // It is made of literals and params, and takes the type that it meets.
    Function function{};
    std::vector<double> values{}; // A constant has these, in C order.
    std::vector<Slice> slices{};
    int axis = 0;
    std::shared_ptr<const OperatorCall> call{};
    int port = 0; // Which of a call's results it is.
    Origin origin{};
    std::string name{}; // What the user called its result, if anything.
    // Schedule records know the node by any of these, and write the first. It has several when
    // passes have merged nodes, and none before they run.
    std::vector<std::string> keys{};

    // Whether operand i is one of the operator's side inputs.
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
    double fallback = NAN; // A param has this default, and the range below.
    double minimum = -HUGE_VAL, maximum = HUGE_VAL;
};

struct Graph {
    std::shared_ptr<Symbols> symbols = std::make_shared<Symbols>();
    std::vector<Node> nodes; // Each comes after its operands.
    std::vector<Port> ports; // They are in the order of the function's arguments.

    const Node &operator[](NodeId id) const { return nodes.at(id); }

    [[nodiscard]] std::vector<Port> ports_of(PlanValue::Kind kind) const {
        std::vector<Port> found = ports;
        std::erase_if(found, [&](const Port &port) { return port.kind != kind; });
        return found;
    }

    // For each node, whether it is an output. No two outputs share a node, and a kernel computes
    // each, so none is an input, a param or a constant.
    [[nodiscard]] std::vector<bool> output_mask() const;
};

// The types that a pipeline's tensors may have.
inline constexpr std::array kPipelineTypes{ElementType::u8,  ElementType::i8,  ElementType::u16,
                                           ElementType::i16, ElementType::i32, ElementType::i64,
                                           ElementType::f32, ElementType::f64};

} // namespace sylvite::language
