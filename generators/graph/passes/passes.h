// The passes between the builder and the fuser. Each takes time in proportion to the graph's size.
// None changes the graph's arguments, its results or the checks that it has deferred.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::language {

// Replaces each call of a composite operator by the calls that it stands for.
Graph expand_subgraphs(Graph graph);

// Cuts each long reduction into steps that run in parallel and in vectors, in an order that follows
// from the shapes alone.
Graph split_reductions(Graph graph);

// Says whether split_reductions made this node to hold partial results.
bool is_step_of_reduction(const Node &node);

// Replaces arithmetic on constants by its result, where a kernel would give the very same bits.
Graph fold_constants(Graph graph);

// Computes once what several nodes define alike, calls included.
Graph merge_common_subexpressions(Graph graph);

// Lets a call that cannot fuse with its neighbours read and write halves itself, in place of the
// casts around it, if its operator takes them.
Graph absorb_half_casts(Graph graph);

// Removes the nodes that no output needs.
Graph remove_dead_nodes(Graph graph);

struct Pass {
    std::string_view name;
    Graph (*run)(Graph);
};

// They run in this order.
inline constexpr std::array kPasses{
    Pass{"expand_subgraphs", expand_subgraphs},
    Pass{"split_reductions", split_reductions},
    Pass{"fold_constants", fold_constants},
    Pass{"merge_common_subexpressions", merge_common_subexpressions},
    Pass{"absorb_half_casts", absorb_half_casts},
    Pass{"remove_dead_nodes", remove_dead_nodes},
};

// Gives the nodes their keys, and runs every pass. `observe` sees the graph after each.
Graph run_passes(Graph graph, const std::function<void(const Pass &, const Graph &)> &observe = {});

} // namespace sylvite::language
