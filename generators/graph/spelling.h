// What a node computes, as text. Listings show it, and keys and common subexpressions compare it.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::language {

// How the text refers to sizes and to other nodes.
struct Spelling {
    std::function<std::string(const Size &)> size;
    std::function<std::string(NodeId)> node;
};

// The name of the node's operator, function or kind.
std::string operation_of(const Node &node);

// As in "erode(%3, radius=[2, 2])". It has none of the user's names. Two nodes that are spelt alike
// have the same type and values, unless they are inputs or params.
std::string spelling_of(const Node &node, const Spelling &spelling);

// As in "add(t1, t2)", where operands are known by their numbers.
std::string spelling_of(const Term &term, const std::function<std::string(const Size &)> &size);

// A line for each node, with its number, spelling, type and origin, and then the outputs.
std::string listing_of(const Graph &graph);

} // namespace sylvite::language
