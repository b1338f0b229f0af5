// A pipeline as a graph of typed tensors. Axes are in the order in which the user wrote them.
//
// A switch over Node::Kind has no default, so that a new one does not compile until every such
// switch handles it.
#pragma once

#include "generators/graph/definition.h"
#include "generators/graph/source.h"
#include "runtime/catalogue/description/operator.h"
#include "runtime/core/plan.h"

#include <cmath>
#include <memory>

namespace sylvite::language {

using NodeId = int;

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
    // Within a function, these lines give the chain of calls that led there.
    std::shared_ptr<const std::string> calls{};

    [[nodiscard]] std::string_view chain() const {
        return calls != nullptr ? std::string_view(*calls) : "";
    }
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
        definition,   // It is defined by index, and its operands are the tensors that it reads.
        accumulation, // It is a scatter, whose Definition has deposits.
        scan, // Along `axis`, y[i] = x[i] + gain * y[i - 1]. With no second operand, gain is 1.
        // The adjoint of a border rule. Its operand is larger by a margin on both sides of each
        // axis, which is the start of that axis's slice, and which is added to what it stands for.
        fold,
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
    std::shared_ptr<const Definition> definition{};
    bool is_reversed = false; // A scan starts at the far end.
    Border border{};          // A fold undoes this rule.
    Origin origin{};
    std::string name{}; // What the user called its result, if anything.
    // Schedule records know the node by any of these, and write the first. It has several when
    // passes have merged nodes, and none before they run.
    std::vector<std::string> keys{};

    // No kernel has to compute it.
    [[nodiscard]] bool is_leaf() const {
        return kind == Kind::input || kind == Kind::param || kind == Kind::constant;
    }

    // It cannot be computed a tile at a time.
    [[nodiscard]] bool has_own_loops() const {
        return kind == Kind::accumulation || kind == Kind::scan;
    }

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
    bool is_size = false; // Shapes may depend on this param.
    // If it is not empty, this output is a gradient that does not exist, and it says why.
    std::string refusal{};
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
inline constexpr std::array kPipelineTypes{
    ElementType::u8,  ElementType::i8,  ElementType::u16,  ElementType::i16, ElementType::i32,
    ElementType::i64, ElementType::f16, ElementType::bf16, ElementType::f32, ElementType::f64};

} // namespace sylvite::language
