// The walk that every pass makes: it copies a graph node by node, and may replace each.
#pragma once

#include "generators/graph/builder.h"

namespace sylvite::language {

// Gives the node of the new graph that stands for `node`, whose number was `old`, or none if
// nothing uses it. The operands of `node` are already those of the new graph, and
// `builder.add(node)` keeps it as it is.
using Replacer = std::function<std::optional<NodeId>(Builder &builder, Node node, NodeId old)>;

// A replacement takes over the keys and the name of the node that it stands for. If it cannot be an
// output as that was, the output becomes a copy of it.
Graph rewrite(Graph graph, const Replacer &replace);

} // namespace sylvite::language
