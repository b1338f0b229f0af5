// Builds a graph one operation at a time, and checks every type and shape that can be checked
// before the sizes are known. It knows no syntax, and refuses with sylvite::Error.
#pragma once

#include "generators/graph/terms.h"

namespace sylvite::language {

constexpr size_t kMaxNodes = 4096;
constexpr size_t kMaxArguments = 64;
constexpr int64_t kMaxStep = 65536;
constexpr size_t kMaxTermsInDefinition = 8192;
// This bounds the steps of a definition's loops, over all of its elements.
constexpr int64_t kMaxWork = int64_t{1} << 40;

struct LoopedDeposit {
    Deposit deposit;
    std::vector<TermId> loops;
};

// One entry between an index's brackets, with NumPy's meaning.
struct IndexEntry {
    enum class Kind : uint8_t { position, slice, ellipsis, new_axis };

    Kind kind;
    std::optional<Size> start{}, stop{};
    int64_t step = 1;
};

class Builder {
public:
    Builder() = default;
    // Goes on from `graph`. The limits are on what a user writes, so this builder has none.
    explicit Builder(Graph graph) : graph_(std::move(graph)), has_limits_(false) {}

    [[nodiscard]] const Graph &graph() const { return graph_; }
    [[nodiscard]] Graph finish() && { return std::move(graph_); }
    // A reference to a node lasts only until the next is added.
    const Node &operator[](NodeId id) const { return graph_[id]; }
    Node &operator[](NodeId id) { return graph_.nodes.at(id); }
    [[nodiscard]] std::vector<TensorType> types_of(const std::vector<NodeId> &nodes) const;

    // The nodes and the deferred checks that follow come from `origin`.
    void set_origin(Origin origin);
    // Adds `node` as it is, with no checks.
    NodeId add(Node node);

    // Arguments and calls: builder.cpp.

    // The size that the caller chooses for `axis` of the next input.
    Size free_size(const std::string &name, int axis);
    // An optional input or output may be null, and comes after all the arguments so far.
    NodeId input(const std::string &name, const TensorType &type, bool is_optional = false);
    NodeId param(const std::string &name, ElementType type, double fallback = NAN);
    // A param that is a whole number from 1, which shapes may use.
    Size size_param(const std::string &name, double fallback = NAN);
    // The value of an integer param as a size. Only checks may depend on it, and no shape.
    Size size_of_param(NodeId param);
    void output(const std::string &name, NodeId node, bool is_optional = false);

    // A call that asks for the optional output that was added last is refused, for this cause.
    void refuse_last_output(std::string cause) { graph_.ports.back().refusal = std::move(cause); }
    // What stands for `param` among a call's arguments. The param is narrowed to the range of
    // `parameter`, and a refusal points at `span`.
    Value run_time_argument(NodeId param, const Parameter &parameter, Span span = {});
    // Gives a node for each result. The call's traits are filled in here.
    std::vector<NodeId> call(OperatorCall call, std::vector<NodeId> operands);
    // Likewise for a step of a subgraph, whose arguments and element types are taken on trust.
    std::vector<NodeId> step(OperatorCall call, const std::vector<NodeId> &operands);

    // Elementwise operations: arithmetic.cpp.

    // A constant is weak.
    NodeId constant(std::vector<double> values, const std::vector<int64_t> &shape);
    NodeId constant(double value) { return constant({value}, {}); }
    // Converts the operands to one type, and broadcasts them. `function` is no conversion.
    NodeId apply(Function function, std::vector<NodeId> operands);
    // `function` is cast or rescale.
    NodeId converted(NodeId node, ElementType type, Function function = Function::cast);
    // Makes a weak value a tensor in its own right. Literals become f32.
    NodeId settled(NodeId node);
    NodeId copied(NodeId node);

    // Slices, transposition and concatenation: indexing.cpp.

    NodeId indexed(NodeId node, std::vector<IndexEntry> entries);
    NodeId transposed(NodeId node, const std::vector<int64_t> &axes);
    NodeId concatenated(std::vector<NodeId> parts, int64_t axis);
    // A view of `type` whose last axes run along all of those of `node`, which repeats to fill it.
    [[nodiscard]] Node whole_view(NodeId node, const TensorType &type) const;

    // Definitions by index: definitions.cpp.

    Terms terms;

    TermId element_of(NodeId node, const std::vector<TermId> &indices, Extension extension = {},
                      bool is_whole = false);
    // The element that broadcasting pairs with `indices`, of which there may be more than axes.
    TermId broadcast_element(NodeId node, std::span<const TermId> indices);
    // The tensor that has `value` at `indices`, which are all the variables that it depends on.
    NodeId defined(const std::vector<TermId> &indices, TermId value);
    // Makes that tensor, and returns a term that reads `value` from it.
    TermId stored(const std::vector<TermId> &indices, TermId value);
    TensorType type_over(const std::vector<TermId> &indices, ElementType element);
    // Adds a definition or a scatter just as `outline` has it, whose terms are in the pool.
    NodeId add_defined(Node::Kind kind, ElementType element, const Definition &outline);

    // Scatters: accumulation.cpp.

    // The sum of the deposits over their loops. Each amount must be zero wherever a variable of
    // `guarded` is outside its extent.
    NodeId accumulated(const std::vector<TermId> &indices, ElementType type,
                       const std::vector<LoopedDeposit> &deposits,
                       const std::vector<TermId> &guarded = {});

private:
    NodeId add_port(Port port);

    Graph graph_;
    Origin origin_;
    bool has_limits_ = true;
};

} // namespace sylvite::language
