#include "generators/emit/pipeline/shapes.h"

#include "generators/emit/pipeline/group_kernel.h"

namespace sylvite::aot {
namespace {

using language::Graph;

const Symbol &symbol_of(const Graph &graph, const language::Port &size) {
    const std::vector<language::Port> params = graph.ports_of(PlanValue::Kind::param);
    const Formula formula{Formula::Kind::param,
                          std::ranges::find(params, size.node, &language::Port::node) -
                              params.begin()};
    return *std::ranges::find(graph.symbols->all(), formula, &Symbol::formula);
}

Shapes shapes_at(const Graph &graph, const std::vector<int64_t> &estimates) {
    Shapes shapes;
    for (const language::Port &input : graph.ports_of(PlanValue::Kind::input)) {
        std::vector<int64_t> &shape = shapes.emplace_back();
        for (const Size &extent : graph[input.node].type.shape()) {
            shape.push_back(estimate_of(extent, estimates));
        }
    }
    for (const language::Port &port : graph.ports_of(PlanValue::Kind::param)) {
        if (port.is_size) {
            shapes.push_back({estimates.at(symbol_of(graph, port).index)});
        }
    }
    return shapes;
}

} // namespace

std::vector<language::Port> shaping_ports(const Graph &graph) {
    std::vector<language::Port> ports = graph.ports_of(PlanValue::Kind::input);
    std::ranges::copy_if(graph.ports, std::back_inserter(ports), &language::Port::is_size);
    return ports;
}

Shapes complete_shapes(const Graph &graph, const NamedShapes &given) {
    const std::vector<language::Port> inputs = shaping_ports(graph);
    std::vector<std::string_view> names;
    std::ranges::transform(inputs, std::back_inserter(names), &language::Port::name);
    Shapes shapes(inputs.size());
    for (const auto &[name, shape] : given) {
        const auto index = std::ranges::find(names, name) - names.begin();
        require(index < std::ssize(names), "there is no input called {}{}", name,
                language::suggestion(name, names));
        const TensorType &type = graph[inputs[index].node].type;
        if (inputs[index].is_size) {
            require(shape.size() == 1, "{} is {}, but a size is one number", name, shape);
        } else {
            require(std::ssize(shape) == type.rank, "the shape of {} is {}, but must be {}", name,
                    shape, type);
        }
        shapes[index] = shape;
    }
    Shapes complete = shapes_at(graph, estimate_sizes(graph, shapes));
    for (size_t i = 0; i < inputs.size(); ++i) {
        require(shapes[i].empty() || shapes[i] == complete[i],
                "the shape of {} is {}, but must be {}, which is {}", names[i], shapes[i],
                graph[inputs[i].node].type, complete[i]);
    }
    return complete;
}

Shapes tuned_shapes(const Graph &graph, const fusion::ScheduleRecord &record) {
    return record.shapes.empty() ? Shapes() : complete_shapes(graph, record.shapes.front());
}

Shapes shapes_with(const Graph &graph, const std::function<int64_t(int)> &choose) {
    Shapes shapes = complete_shapes(graph, {});
    int number = 0;
    for (const Symbol &symbol : graph.symbols->all()) {
        if (symbol.formula.kind == Formula::Kind::extent) {
            shapes.at(symbol.formula.a).at(symbol.formula.b) = choose(number++);
        }
    }
    for (size_t i = graph.ports_of(PlanValue::Kind::input).size(); i < shapes.size(); ++i) {
        shapes[i] = {choose(number++)};
    }
    return shapes_at(graph, estimate_sizes(graph, shapes));
}

} // namespace sylvite::aot
