#include "generators/graph/sensitivity.h"

#include "generators/graph/definition_gradient.h"

namespace sylvite::language {
namespace {

// Says whether a definition rounds to whole numbers what `varies`, on the way to its result.
bool rounds_within(const Node &node, const std::vector<bool> &varies) {
    const Definition &definition = *node.definition;
    const std::vector<bool> is_sensitive = find_sensitive_terms(definition);
    std::vector<bool> does_vary;
    for (const Term &term : definition.terms) {
        bool does = term.kind == Term::Kind::read && varies[node.operands[term.tensor]];
        for (size_t i = 0; i < term.operands.size(); ++i) {
            does = does || (passes_change(term, i) && does_vary[term.operands[i]]);
        }
        if (does && is_integer(term.type) && is_sensitive[does_vary.size()]) {
            return true;
        }
        does_vary.push_back(does);
    }
    return false;
}

} // namespace

std::vector<bool> find_sensitive_operands(const Node &node) {
    std::vector<bool> is_sensitive(node.operands.size());
    if (node.definition != nullptr) {
        const std::vector<bool> terms = find_sensitive_terms(*node.definition);
        for (TermId id = 0; id < std::ssize(terms); ++id) {
            if (const Term &term = (*node.definition)[id];
                terms[id] && term.kind == Term::Kind::read) {
                is_sensitive[term.tensor] = true;
            }
        }
        return is_sensitive;
    }
    for (size_t i = 0; i < is_sensitive.size(); ++i) {
        is_sensitive[i] = node.kind == Node::Kind::elementwise ? passes_change(node.function, i)
                                                               : !node.reads_side_input(i);
    }
    return is_sensitive;
}

std::string why_no_gradient(const Node &culprit) {
    return message("{} has no gradient{}", culprit.origin.label,
                   culprit.kind == Node::Kind::call ? "" : ", as it rounds to whole numbers");
}

Sensitivity::Sensitivity(const Graph &graph) : graph_(graph) {
    std::ranges::transform(graph.nodes, std::back_inserter(is_sensitive_), find_sensitive_operands);
}

std::vector<bool> Sensitivity::find_varying(const std::vector<NodeId> &inputs) const {
    std::vector<bool> varies(graph_.nodes.size());
    for (NodeId id = 0; id < std::ssize(varies); ++id) {
        const Node &node = graph_[id];
        varies[id] = std::ranges::count(inputs, id) > 0;
        for (size_t i = 0; i < node.operands.size(); ++i) {
            varies[id] = varies[id] || (varies[node.operands[i]] && passes(id, i));
        }
    }
    return varies;
}

std::vector<bool> Sensitivity::find_influential() const {
    std::vector<bool> matters = graph_.output_mask();
    for (auto id = static_cast<NodeId>(matters.size()) - 1; id >= 0; --id) {
        const Node &node = graph_[id];
        for (size_t i = 0; matters[id] && i < node.operands.size(); ++i) {
            matters[node.operands[i]] = matters[node.operands[i]] || passes(id, i);
        }
    }
    return matters;
}

const Node *Sensitivity::culprit_for(NodeId input) const {
    const std::vector<bool> varies = find_varying({input});
    const std::vector<bool> matters = find_influential();
    for (NodeId id = 0; id < std::ssize(varies); ++id) {
        const Node &node = graph_[id];
        if (matters[id] && varies[id] &&
            (is_integer(node.type.type) ||
             (node.kind == Node::Kind::call && node.call->traits.gradient == Gradient::none) ||
             (node.definition != nullptr && rounds_within(node, varies)))) {
            return &node;
        }
    }
    return nullptr;
}

} // namespace sylvite::language
