// Each kind of node as a Halide algorithm.
#pragma once

#include "generators/fusion/choice.h"

namespace sylvite::aot {

// What a kernel is passed, other than tensors.
class Scalars {
public:
    Scalars() = default;
    Scalars(const Scalars &) = delete;
    Scalars &operator=(const Scalars &) = delete;
    virtual ~Scalars() = default;

    virtual Expr size(const Size &size) = 0;
    virtual Expr param(language::NodeId node) = 0;
};

struct Value {
    Image held;
    Expr uniform{};   // In place of a Func, for what is the same everywhere.
    Func unclamped{}; // A tensor in memory has this too, which must be read only within it.

    [[nodiscard]] Expr at(const std::vector<Expr> &place) const {
        return uniform.defined() ? uniform : held.at(place);
    }
    [[nodiscard]] Image image() const {
        return uniform.defined() ? held.with(define("uniform", uniform)) : held;
    }
};

struct NodeUse {
    const language::Graph &graph;
    const language::Node &node;
    language::NodeId id;
    fusion::AxisMap axis_map;
    Scalars &scalars;
    Image shape;
    Expr pixel;
    VectorAxis vector_axis;
    bool is_planar;
    Halide::Target target;
    // These three are as in a Site.
    GroupKnobs &knobs;
    cpu::Streaming &streaming;
    std::vector<Halide::ImageParam> buffers{};
    const Implementation *implementation = nullptr; // In place of a call's general one.
    std::vector<Value> operands{};
    std::vector<fusion::AxisMap> operand_axis_maps{};
};

// An operand where the result is, or at 0 along the axes that it lacks.
Expr broadcast(const NodeUse &use, size_t i);

// It is safe to over-read if the operands are.
Value value_of(const NodeUse &use);

} // namespace sylvite::aot
