// Which nodes change with which, and where a derivative does not exist.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::language {

class Sensitivity {
public:
    // `graph` must outlive this.
    explicit Sensitivity(const Graph &graph);

    // Whether a small change to operand i can change node `id`.
    [[nodiscard]] bool passes(NodeId id, size_t i) const { return is_sensitive_[id][i]; }
    // For each node, whether it changes with one of `inputs`.
    [[nodiscard]] std::vector<bool> find_varying(const std::vector<NodeId> &inputs) const;
    // For each node, whether an output changes with it.
    [[nodiscard]] std::vector<bool> find_influential() const;
    // Returns the first node between `input` and an output that has no gradient, or null.
    [[nodiscard]] const Node *culprit_for(NodeId input) const;

private:
    const Graph &graph_;
    std::vector<std::vector<bool>> is_sensitive_; // It has an entry for each operand of each node.
};

// For each operand, whether a small change to it can change the result.
std::vector<bool> find_sensitive_operands(const Node &node);

// `culprit` is what culprit_for gave.
std::string why_no_gradient(const Node &culprit);

} // namespace sylvite::language
