#include "apps/gen/meanings.h"

#include "runtime/base/formula_values.h"
#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

using language::Function;
using language::Node;

// What is known of one node's tensor.
struct Trace {
    std::optional<size_t> source{}; // None for what no input flows into.
    // Until the output, its white is only the rough size of the values, which arithmetic changes.
    Meaning meaning{};
    bool is_estimate = false;
    std::array<int, 2> axes{-1, -1}; // Those that run down and across the picture, if any do.
};

// Arithmetic that divides bytes by 255 means to have a white of 1, and one that halves them means
// to darken. So an estimate goes to the nearest usual white.
double usual_white(double estimate, std::span<const Meaning> inputs) {
    double nearest = 1;
    for (const Meaning &input : inputs) {
        for (const double white : {std::min(input.white, 255.0), input.white}) {
            if (std::abs(std::log(estimate / white)) < std::abs(std::log(estimate / nearest))) {
                nearest = white;
            }
        }
    }
    return nearest;
}

// The rough size of a function's values, from those of its operands.
double size_after(Function function, const std::vector<double> &sizes, ElementType from,
                  ElementType to) {
    const double a = sizes.front();
    const double b = sizes.back();
    switch (function) {
    case Function::add:
    case Function::subtract:
    case Function::max:
    case Function::hypot:
        return std::max(a, b);
    case Function::min:
        return std::min(a, b) > 0 ? std::min(a, b) : std::max(a, b);
    case Function::select:
        return std::max(sizes.at(1), b);
    case Function::multiply:
    case Function::multiply_no_nan:
        return a * b;
    case Function::divide:
    case Function::divide_no_nan:
    case Function::floor_divide:
        return a / b;
    case Function::remainder:
        return b;
    case Function::pow:
    case Function::sqrt:
    case Function::cbrt:
        return evaluate(function, sizes);
    case Function::negate:
    case Function::abs:
    case Function::floor:
    case Function::ceil:
    case Function::round:
    case Function::detach:
    case Function::cast:
        return a;
    case Function::rescale:
        return a * white_of(to) / white_of(from);
    case Function::exp:
    case Function::log:
    case Function::log2:
    case Function::sin:
    case Function::cos:
    case Function::atan2:
    case Function::tanh:
    case Function::sigmoid:
    case Function::less:
    case Function::less_equal:
    case Function::equal:
    case Function::not_equal:
        break;
    }
    return 1;
}

std::array<int, 2> picture_axes(int rank) {
    return rank == 4 ? std::array{1, 2} : std::array{0, 1};
}

class Tracer {
public:
    Tracer(const language::Graph &graph, std::span<const Tensor> inputs,
           std::span<const Meaning> meanings, const LoadedPipeline::Params &params)
        : graph_(graph), meanings_(meanings), traces_(graph.nodes.size()) {
        sizes_ = formula_values(
            graph.symbols->all(),
            [&](int64_t input, int64_t axis) { return inputs[input].shape().at(axis); },
            [&](int64_t place) {
                const language::Port port = graph.ports_of(PlanValue::Kind::param).at(place);
                const auto given = params.find(port.name);
                return static_cast<int64_t>(given != params.end() ? given->second : port.fallback);
            },
            &Symbol::formula);
        size_t source = 0;
        for (const language::Port &port : graph.ports) {
            if (port.kind == PlanValue::Kind::input) {
                traces_[port.node] = {source, meanings[source], false,
                                      picture_axes(graph[port.node].type.rank)};
                ++source;
            } else if (port.kind == PlanValue::Kind::param) {
                const auto given = params.find(port.name);
                traces_[port.node].meaning.white =
                    std::abs(given != params.end() ? given->second : port.fallback);
            }
        }
        for (size_t id = 0; id < traces_.size(); ++id) {
            follow(graph.nodes[id], traces_[id]);
        }
    }

    [[nodiscard]] Inheritance of_output(language::NodeId id) const {
        const Trace &trace = traces_[id];
        const TensorType &type = graph_[id].type;
        Meaning meaning = settled(trace);
        const auto [down, across] = picture_axes(type.rank);
        if (trace.axes != std::array{down, across}) {
            meaning = meaning.placed({.has_moved = true, .is_transposed = true});
            if (trace.axes != std::array{across, down}) {
                meaning.density.reset();
            }
        }
        // Only a result with the file's channels has its bands. Any other has the usual ones.
        const bool has_same_channels =
            trace.source && channels_of(type) == source_channels(*trace.source);
        meaning.bands = has_same_channels ? meanings_[*trace.source].bands : std::nullopt;
        return {trace.source.value_or(0), meaning};
    }

private:
    [[nodiscard]] int64_t value_of(const Size &size) const {
        return size.offset() + (size.is_known() ? 0 : sizes_.at(size.symbol()->index));
    }

    [[nodiscard]] int64_t channels_of(const TensorType &type) const {
        return type.rank >= 3 ? value_of(type.shape().back()) : 1;
    }

    [[nodiscard]] int64_t source_channels(size_t source) const {
        return channels_of(graph_[graph_.ports_of(PlanValue::Kind::input).at(source).node].type);
    }

    [[nodiscard]] Meaning settled(const Trace &trace) const {
        Meaning meaning = trace.meaning;
        if (trace.is_estimate || !trace.source) {
            meaning.white = usual_white(meaning.white, meanings_);
        }
        return meaning;
    }

    // The operand that a result takes after: the first that comes of a picture, or else of an
    // input.
    [[nodiscard]] language::NodeId leader_of(const Node &node) const {
        return *std::ranges::max_element(node.operands, {}, [&](language::NodeId id) {
            return std::pair(traces_[id].meaning.bands.has_value(), traces_[id].source.has_value());
        });
    }

    void follow(const Node &node, Trace &trace) const {
        switch (node.kind) {
        case Node::Kind::input:
        case Node::Kind::param:
            break;
        case Node::Kind::constant:
            trace.meaning.white = 0;
            for (const double value : node.values) {
                trace.meaning.white = std::max(trace.meaning.white, std::abs(value));
            }
            break;
        case Node::Kind::elementwise:
            trace = after_arithmetic(node);
            break;
        case Node::Kind::view:
            trace = after_view(node);
            break;
        case Node::Kind::concat:
        case Node::Kind::sum:
        case Node::Kind::scan:
            trace = traces_[leader_of(node)];
            trace.meaning.is_copy = trace.meaning.is_two_level = false;
            trace.meaning.has_moved |= std::ranges::count(trace.axes, node.axis) > 0;
            break;
        case Node::Kind::call:
            trace = after_call(node);
            break;
        case Node::Kind::definition:
        case Node::Kind::accumulation:
            trace = after_definition(node);
            break;
        case Node::Kind::scatter:
        case Node::Kind::fold:
        case Node::Kind::adjoint:
            break;
        }
    }

    [[nodiscard]] double size_of_values(const Node &node) const {
        std::vector<double> sizes;
        for (const language::NodeId id : node.operands) {
            sizes.push_back(traces_[id].meaning.white);
        }
        return size_after(node.function, sizes, graph_[node.operands[0]].type.type, node.type.type);
    }

    // A sum over a window is taken to be a filter that keeps the size of its values.
    [[nodiscard]] double size_of_terms(const Node &node) const {
        std::vector<double> sizes;
        for (const language::Term &term : node.definition->terms) {
            using Kind = language::Term::Kind;
            std::vector<double> operands;
            for (const language::TermId id : term.operands) {
                operands.push_back(sizes[id]);
            }
            const bool is_weight = term.kind == Kind::read && !term.variables.empty() &&
                                   !traces_[node.operands[term.tensor]].source;
            sizes.push_back(term.kind == Kind::number      ? std::abs(term.number)
                            : term.kind == Kind::reduction ? operands[0]
                            : term.kind == Kind::function
                                ? size_after(term.function, operands,
                                             (*node.definition)[term.operands[0]].type, term.type)
                            : term.kind == Kind::read && !is_weight
                                ? traces_[node.operands[term.tensor]].meaning.white
                                : 1);
        }
        return node.definition->value >= 0 ? sizes[node.definition->value] : 1;
    }

    // The result takes after the picture that it reads, whose axes it follows where they are
    // shifted or scaled. Any other read leaves nothing known of where its pixels lie.
    [[nodiscard]] Trace after_definition(const Node &node) const {
        if (node.operands.empty()) {
            return {.axes = picture_axes(node.type.rank)};
        }
        const language::NodeId leader = leader_of(node);
        const auto &reaches =
            node.definition
                ->reaches[std::ranges::find(node.operands, leader) - node.operands.begin()]
                .axes;
        Trace trace = traces_[leader];
        trace.meaning = trace.meaning.after({.samples = Samples::mixed}, graph_[leader].type.type,
                                            node.type.type, 1, 1);
        const double estimate = size_of_terms(node);
        trace.meaning.white = std::isnormal(estimate) ? estimate : 1;
        trace.is_estimate = true;
        PixelPlacement placement;
        for (size_t which = 0; which < 2; ++which) {
            int &axis = trace.axes.at(which);
            const language::Reach reach =
                axis >= 0 && axis < std::ssize(reaches) ? reaches[axis] : language::Reach();
            const bool is_centred =
                reach.is_shift() && reach.offsets && reach.offsets->low == -reach.offsets->high;
            placement.has_moved |= !is_centred;
            if (reach.axis >= 0 && reach.step != 0) {
                (which == 0 ? placement.down : placement.across) =
                    static_cast<double>(reach.divisor) / static_cast<double>(std::abs(reach.step));
            }
            axis = reach.axis;
        }
        trace.meaning = trace.meaning.placed(placement);
        return trace;
    }

    // Floats that run to 1 go on doing so whatever their gain, unless the gain is itself a white.
    [[nodiscard]] double white_after(const Node &node) const {
        const double estimate = size_of_values(node);
        const bool was_unit =
            node.function != Function::cast &&
            std::ranges::all_of(node.operands,
                                [&](language::NodeId id) {
                                    return !traces_[id].source || settled(traces_[id]).white == 1;
                                }) &&
            traces_[leader_of(node)].source;
        const double usual = usual_white(estimate, meanings_);
        return !was_unit ? estimate : std::abs(estimate / usual - 1) < 0.01 ? usual : 1;
    }

    [[nodiscard]] Trace after_arithmetic(const Node &node) const {
        const language::NodeId leader = leader_of(node);
        const TensorType &from = graph_[leader].type;
        Trace trace = traces_[leader];
        const bool is_cast = node.function == Function::cast;
        const Samples samples =
            is_cast && from.type == node.type.type ? Samples::copied : Samples::mixed;
        trace.meaning = trace.meaning.after({.samples = samples}, from.type, node.type.type, 1, 1);
        trace.meaning.white = white_after(node);
        // A comparison's integers are truth values, and say nothing of the picture's depth.
        if (!is_cast && node.function != Function::rescale) {
            trace.meaning.depth = traces_[leader].meaning.depth;
        }
        trace.is_estimate |= !is_cast;
        for (int &axis : trace.axes) {
            axis += axis >= 0 ? node.type.rank - from.rank : 0;
        }
        return trace;
    }

    [[nodiscard]] Trace after_view(const Node &node) const {
        Trace trace = traces_[node.operands[0]];
        PixelPlacement placement;
        for (size_t i = 0; i < node.slices.size(); ++i) {
            const language::Slice &slice = node.slices[i];
            const bool moves = value_of(slice.start) != 0 || slice.step != 1;
            const auto &old_axes = traces_[node.operands[0]].axes;
            if (const auto which =
                    std::ranges::find(old_axes, static_cast<int>(i)) - old_axes.begin();
                which < 2) {
                placement.has_moved |= moves;
                (which == 0 ? placement.down : placement.across) =
                    1.0 / static_cast<double>(std::max<int64_t>(std::abs(slice.step), 1));
                trace.axes.at(which) = slice.axis;
            }
        }
        trace.meaning = trace.meaning.placed(placement);
        return trace;
    }

    [[nodiscard]] Trace after_call(const Node &node) const {
        const TensorType &from = graph_[node.operands[0]].type;
        Trace trace = traces_[node.operands[0]];
        const Meaning before = trace.meaning;
        const Layout layout = layout_of(node.call->traits, node.call->arguments, from.rank);
        const AxisOrder order = axis_order(from.rank, layout);
        const auto side = [&](int axis) {
            return axis >= 0 ? static_cast<double>(value_of(from.extents.at(axis))) : 1;
        };
        const Arguments arguments =
            node.call->arguments.resolved([&](const Size &size) { return value_of(size); });
        const PictureEffect effect = node.call->op->picture(
            PictureCall{arguments, side(order.h), side(order.w), before.float_white(from.type)});
        trace.meaning = before.after(effect, from.type, node.type.type, channels_of(from),
                                     channels_of(node.type));
        const bool keeps_units = effect.range == Range::kept || effect.range == Range::relative;
        if (keeps_units) {
            trace.meaning.white = before.white;
        }
        trace.is_estimate &= keeps_units || effect.white != 1;
        const AxisOrder result = axis_order(node.type.rank, layout);
        for (int &axis : trace.axes) {
            axis = axis == order.h ? result.h : axis == order.w ? result.w : -1;
        }
        return trace;
    }

    const language::Graph &graph_;
    std::span<const Meaning> meanings_;
    std::vector<int64_t> sizes_; // The value of each of the graph's symbols.
    std::vector<Trace> traces_;
};

} // namespace

std::vector<Inheritance> meanings_of_outputs(const language::Graph &graph,
                                             std::span<const Tensor> inputs,
                                             std::span<const Meaning> meanings,
                                             const LoadedPipeline::Params &params) {
    const Tracer tracer(graph, inputs, meanings, params);
    std::vector<Inheritance> results;
    for (const language::Port &port : graph.ports_of(PlanValue::Kind::output)) {
        if (port.refusal.empty()) {
            results.push_back(tracer.of_output(port.node));
        }
    }
    return results;
}

} // namespace sylvite
