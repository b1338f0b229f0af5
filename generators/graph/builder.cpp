#include "generators/graph/builder.h"

namespace sylvite::language {

using PortKind = PlanValue::Kind;

void Builder::set_origin(Origin origin) {
    if (has_limits_ && graph_.nodes.size() > kMaxNodes) {
        throw LocatedError(
            origin.span,
            message("the pipeline has more than the limit of {} operations", kMaxNodes));
    }
    origin_ = std::move(origin);
    const std::string line = origin_.line > 0 ? message("line {}: ", origin_.line) : "";
    graph_.symbols->set_subject(message("{}{}: ", line, origin_.label));
}

NodeId Builder::add(Node node) {
    node.origin = origin_;
    graph_.nodes.push_back(std::move(node));
    return static_cast<NodeId>(graph_.nodes.size()) - 1;
}

NodeId Builder::add_port(Port port) {
    std::vector<Port> &ports = graph_.ports;
    // An output may take the name of an input or a param.
    const bool is_taken = std::ranges::any_of(ports, [&](const Port &other) {
        return other.name == port.name &&
               (port.kind != PortKind::output || other.kind == PortKind::output);
    });
    if (has_limits_ && is_taken) {
        throw LocatedError(origin_.span, message("{} is declared twice", port.name));
    }
    if (has_limits_ && ports.size() == kMaxArguments) {
        throw LocatedError(origin_.span,
                           message("the limit is {} inputs, params and outputs", kMaxArguments));
    }
    graph_.nodes[port.node].name = port.name;
    const auto place = port.is_optional
                           ? ports.end()
                           : std::ranges::upper_bound(ports, port.kind, {}, &Port::kind);
    return ports.insert(place, std::move(port))->node;
}

Size Builder::free_size(const std::string &name, int axis) {
    const Formula extent{Formula::Kind::extent, std::ssize(graph_.ports_of(PortKind::input)), axis};
    return Size(graph_.symbols->intern(extent, name));
}

NodeId Builder::input(const std::string &name, const TensorType &type, bool is_optional) {
    const NodeId node = add({.kind = Node::Kind::input, .type = type});
    return add_port({PortKind::input, name, node, is_optional});
}

NodeId Builder::param(const std::string &name, ElementType type, double fallback) {
    const NodeId node = add({.kind = Node::Kind::param, .type = {type}, .is_weak = true});
    return add_port({.kind = PortKind::param, .name = name, .node = node, .fallback = fallback});
}

Size Builder::size_param(const std::string &name, double fallback) {
    const NodeId node = param(name, ElementType::i64, fallback);
    Port &port = *std::ranges::find(graph_.ports, node, &Port::node);
    port.is_size = true;
    port.minimum = 1;
    port.maximum = kMaxExtent;
    return size_of_param(node);
}

Size Builder::size_of_param(NodeId param) {
    const std::vector<Port> params = graph_.ports_of(PortKind::param);
    const auto port = std::ranges::find(params, param, &Port::node);
    return Size(graph_.symbols->intern({Formula::Kind::param, port - params.begin()}, port->name));
}

void Builder::output(const std::string &name, NodeId node, bool is_optional) {
    node = settled(node);
    if (graph_[node].is_leaf() || std::ranges::count(graph_.ports, node, &Port::node) > 0) {
        node = copied(node);
    }
    add_port({PortKind::output, name, node, is_optional});
}

Value Builder::run_time_argument(NodeId param, const Parameter &parameter, Span span) {
    const auto port = std::ranges::find(graph_.ports, param, &Port::node);
    require(graph_[param].kind == Node::Kind::param, "{} must be a literal or a param",
            parameter.name);
    if (!parameter.may_be_run_time) {
        throw LocatedError(
            span, message("{} is a param, but {} must be a literal", port->name, parameter.name));
    }
    port->minimum = std::max(port->minimum, parameter.minimum);
    port->maximum = std::min(port->maximum, parameter.maximum);
    if (port->fallback < port->minimum || port->fallback > port->maximum) {
        throw LocatedError(span, message("{} defaults to {}, but {} must be {}", port->name,
                                         port->fallback, parameter.name, parameter.expectation()));
    }
    Value value = Value::of_number(std::clamp(0.0, parameter.minimum, parameter.maximum));
    value.is_run_time = true;
    return value;
}

std::vector<TensorType> Builder::types_of(const std::vector<NodeId> &nodes) const {
    std::vector<TensorType> types;
    for (const NodeId id : nodes) {
        types.push_back(graph_[id].type);
    }
    return types;
}

std::vector<NodeId> Builder::call(OperatorCall call, std::vector<NodeId> operands) {
    if (call.op != &describe::convert() || operands.empty()) {
        for (NodeId &operand : operands) {
            operand = settled(operand);
        }
        // An operator computes halves in f32, and its results are stored as its first input is.
        if (std::ranges::any_of(operands,
                                [&](NodeId id) { return is_half(graph_[id].type.type); })) {
            const ElementType stored = graph_[operands[0]].type.type;
            for (NodeId &operand : operands) {
                operand = is_half(graph_[operand].type.type) ? converted(operand, ElementType::f32)
                                                             : operand;
            }
            std::vector<NodeId> results = this->call(std::move(call), operands);
            for (NodeId &result : results) {
                const bool narrows =
                    is_half(stored) && graph_[result].type.type == ElementType::f32;
                result = narrows ? converted(result, stored) : result;
            }
            return results;
        }
        std::ignore = call.op->infer(types_of(operands), call.arguments);
    }
    return step(std::move(call), operands);
}

std::vector<NodeId> Builder::step(OperatorCall call, const std::vector<NodeId> &operands) {
    const Operator &op = *call.op;
    if (&op == &describe::convert()) {
        const auto type = element_type(call.arguments.word("type")).value_or(ElementType::f32);
        return {converted(operands[0], type,
                          call.arguments.flag("rescale") ? Function::rescale : Function::cast)};
    }
    const std::vector<TensorType> types = types_of(operands);
    const OutputTypes outputs = op.rule(types, call.arguments);
    call.traits = op.traits(types, call.arguments);
    const auto shared = std::make_shared<const OperatorCall>(std::move(call));
    std::vector<NodeId> results;
    for (int port = 0; port < std::ssize(op.outputs); ++port) {
        results.push_back(add({.kind = Node::Kind::call,
                               .type = outputs.at(port),
                               .operands = operands,
                               .call = shared,
                               .port = port}));
    }
    return results;
}

} // namespace sylvite::language
