// Names for a graph and its nodes that follow from structure alone. They do not depend on the names
// that the user chose, on the order of statements, or on what no output needs.
//
// Schedule records store them, so a change to how they are made needs a new version of the records.
// They are made from a graph as it was built, so that a new pass or subgraph changes none.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::language {

// Sixteen hex digits, the same on every machine.
std::string digest(std::string_view bytes);

std::string graph_digest(const Graph &graph);

// A key for each node, as in "sobel@5be07d1c": its operation, and a digest of all that leads to it.
// A second node of the same structure is "sobel@5be07d1c#2".
std::vector<std::string> node_keys(const Graph &graph);

} // namespace sylvite::language
