#include "generators/graph/passes/passes.h"

#include "generators/graph/keys.h"

namespace sylvite::language {

Graph run_passes(Graph graph, const std::function<void(const Pass &, const Graph &)> &observe) {
    const std::vector<std::string> keys = node_keys(graph);
    for (size_t id = 0; id < keys.size(); ++id) {
        graph.nodes[id].keys = {keys[id]};
    }
    for (const Pass &pass : kPasses) {
        graph = pass.run(std::move(graph));
        if (observe) {
            observe(pass, graph);
        }
    }
    return graph;
}

} // namespace sylvite::language
