#include "generators/graph/keys.h"

#include "generators/graph/spelling.h"

namespace sylvite::language {
namespace {

std::vector<std::string> formula_digests(const Symbols &symbols) {
    std::vector<std::string> digests;
    for (const Symbol &symbol : symbols.all()) {
        const auto &[kind, a, b] = symbol.formula;
        const bool is_leaf = symbol.formula.is_leaf();
        digests.push_back(
            digest(message("{} {} {}", static_cast<int>(kind), is_leaf ? to_text(a) : digests[a],
                           is_leaf ? to_text(b) : digests[b])));
    }
    return digests;
}

// Each covers the node's definition and, through their digests, those of its operands.
std::vector<std::string> node_digests(const Graph &graph) {
    const std::vector<std::string> formulas = formula_digests(*graph.symbols);
    std::vector<std::string> digests(graph.nodes.size());
    // Inputs and params are told apart by their places among the arguments.
    for (size_t i = 0; i < graph.ports.size(); ++i) {
        if (graph.ports[i].kind != PlanValue::Kind::output) {
            digests[graph.ports[i].node] = to_text(i);
        }
    }
    const Spelling spelling{[&](const Size &size) {
                                return message(
                                    "{}+{}", size.is_known() ? "" : formulas[size.symbol()->index],
                                    size.offset());
                            },
                            [&](NodeId id) { return digests[id]; }};
    for (size_t id = 0; id < digests.size(); ++id) {
        digests[id] = digest(digests[id] + spelling_of(graph.nodes[id], spelling));
    }
    return digests;
}

} // namespace

std::string digest(std::string_view bytes) {
    uint64_t hash = 0xCBF29CE484222325; // FNV-1a.
    for (const char byte : bytes) {
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
    }
    std::string digits(17, '\0');
    digits.resize(std::snprintf(digits.data(), digits.size(), "%016jx", uintmax_t{hash}));
    return digits;
}

std::string graph_digest(const Graph &graph) {
    const std::vector<std::string> digests = node_digests(graph);
    std::string arguments;
    for (const Port &port : graph.ports) {
        arguments += digests[port.node];
    }
    return digest(arguments);
}

std::vector<std::string> node_keys(const Graph &graph) {
    std::vector<std::string> keys = node_digests(graph);
    std::map<std::string, int> counts;
    for (size_t id = 0; id < keys.size(); ++id) {
        keys[id] = message("{}@{}", operation_of(graph.nodes[id]), keys[id].substr(0, 8));
        if (const int count = ++counts[keys[id]]; count > 1) {
            keys[id] += message("#{}", count);
        }
    }
    return keys;
}

} // namespace sylvite::language
