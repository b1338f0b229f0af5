// Slices, transposition and concatenation, with NumPy's meanings. These refuse with sylvite::Error.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::language {

constexpr int64_t kMaxStep = 65536;

struct IndexEntry {
    enum class Kind : uint8_t { position, slice, ellipsis, new_axis };

    Kind kind;
    std::optional<int64_t> start{}, stop{};
    int64_t step = 1;
};

NodeId indexed(Graph &graph, NodeId node, std::vector<IndexEntry> entries);
NodeId transposed(Graph &graph, NodeId node, const std::vector<int64_t> &axes);
NodeId concatenated(Graph &graph, std::vector<NodeId> parts, int64_t axis);

// A view of `type` whose last axes run along all of those of `node`, which repeats to fill it.
Node whole_view(const Graph &graph, NodeId node, const TensorType &type);

} // namespace sylvite::language
