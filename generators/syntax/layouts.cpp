#include "generators/syntax/layouts.h"

#include "generators/graph/layout_guess.h"
#include "generators/syntax/elaborate.h"
#include "generators/syntax/lexer.h"
#include "runtime/catalogue/description/image_type.h"

#include <set>

namespace sylvite::language {
namespace {

using Kind = Node::Kind;

// Where a tensor has its channels. When operands disagree, the later of these wins.
enum class Channels : uint8_t { unknown, last, first };

bool have_same_shape(const TensorType &a, const TensorType &b) {
    return std::ranges::equal(a.shape(), b.shape(),
                              [](const Size &x, const Size &y) { return x.is(y); });
}

// False for a call that treats every sample alike, such as gamma.
bool depends_on_layout(const Graph &graph, const Node &node) {
    const OperatorCall &call = *node.call;
    const bool tells_channels_apart =
        std::ranges::any_of(call.op->parameters, [&](const Parameter &parameter) {
            const Value &value = call.arguments[parameter.name];
            return value.reals.size() > 1 || (parameter.name == "alpha" && value.number != 0);
        });
    return tells_channels_apart || node.operands.size() > 1 ||
           call.traits.access(0) != Access::stencil || call.traits.halo() > 0 ||
           call.traits.flat == FlatUse::never ||
           !have_same_shape(node.type, graph[node.operands[0]].type);
}

Layout layout_of(const Graph &graph, const Node &node) {
    return layout_of(node.call->traits, node.call->arguments, graph[node.operands[0]].type.rank);
}

// Whether each axis of the node means what it does in the operand.
bool keeps_axes(const Node &node, const TensorType &operand) {
    switch (node.kind) {
    case Kind::elementwise:
        return have_same_shape(node.type, operand);
    case Kind::view:
    case Kind::scatter:
        for (int axis = 0; axis < std::ssize(node.slices); ++axis) {
            if (node.slices[axis].axis != axis) {
                return false;
            }
        }
        return node.type.rank == operand.rank;
    case Kind::concat:
    case Kind::sum:
    case Kind::call:
    case Kind::adjoint:
    case Kind::scan:
    case Kind::fold:
        return node.type.rank == operand.rank;
    case Kind::definition:
    case Kind::accumulation:
        return have_same_shape(node.type, operand);
    case Kind::input: // These have no operands.
    case Kind::param:
    case Kind::constant:
        break;
    }
    fail_unhandled();
}

// A call settles the layout of its result, and other nodes pass on that of their operands. Sizes
// are consulted only where neither applies, since slices and resizes can make any sizes.
Channels channels_of(const Graph &graph, const Node &node, const std::vector<Channels> &earlier) {
    if (node.call != nullptr && (node.call->states_layout || depends_on_layout(graph, node))) {
        return layout_of(graph, node) == Layout::nchw ? Channels::first : Channels::last;
    }
    std::optional<Channels> inherited;
    for (const NodeId operand : node.operands) {
        if (keeps_axes(node, graph[operand].type)) {
            inherited = std::max(inherited.value_or(Channels::unknown), earlier[operand]);
        }
    }
    return inherited.value_or(looks_channels_first(node.type) ? Channels::first
                                                              : Channels::unknown);
}

std::vector<const Node *> doubtful_calls(const Graph &graph) {
    std::vector<const Node *> calls;
    std::vector<Channels> channels;
    for (const Node &node : graph.nodes) {
        if (node.call != nullptr && !node.call->states_layout &&
            channels[node.operands[0]] == Channels::first &&
            layout_of(graph, node) == Layout::nhwc && depends_on_layout(graph, node)) {
            calls.push_back(&node);
        }
        channels.push_back(channels_of(graph, node, channels));
    }
    return calls;
}

} // namespace

void require_clear_layouts(const Graph &graph, const Source &source) {
    for (const Node *call : doubtful_calls(graph)) {
        const TensorType &image = graph[call->operands[0]].type;
        source.fail(call->origin.span,
                    "{} takes the last axis for channels, but {} seems to have them before its "
                    "rows: write layout=nchw{}, or layout=nhwc if they are last{}",
                    call->origin.label, image,
                    image.rank == 3 ? " and add a batch axis with [None]" : "",
                    call->origin.chain());
    }
}

std::string with_stated_layouts(const Source &source) {
    const Graph graph = elaborate(source);
    std::set<size_t> callees; // Where each one's name begins.
    for (const Node *call : doubtful_calls(graph)) {
        callees.insert(call->origin.span.begin);
    }
    const std::vector<Token> tokens = tokenize(source);
    const auto spelt = [&](size_t i) { return source.text(tokens.at(i).span); };
    std::map<size_t, std::string, std::greater<>> insertions;
    for (size_t name = 0; name < tokens.size(); ++name) {
        if (tokens[name].kind != Token::Kind::name || !callees.contains(tokens[name].span.begin)) {
            continue;
        }
        if (spelt(name + 1) != "(") {
            insertions[tokens[name].span.end] = "(layout=nhwc)";
            continue;
        }
        size_t last = name + 1; // The token before the closing bracket.
        for (int depth = 0; depth > 0 || spelt(last + 1) != ")"; ++last) {
            depth += spelt(last + 1) == "(" ? 1 : spelt(last + 1) == ")" ? -1 : 0;
        }
        const bool is_separated = spelt(last) == "(" || spelt(last) == ",";
        insertions[tokens[last].span.end] += is_separated ? "layout=nhwc" : ", layout=nhwc";
    }
    std::string text = source.text();
    for (const auto &[place, words] : insertions) {
        text.insert(place, words);
    }
    return text;
}

} // namespace sylvite::language
