#include "generators/fusion/choice.h"

namespace sylvite::fusion {
namespace {

using aot::Body;
using aot::implementations_of;
using aot::Loops;
using aot::Requirements;

// Storing a tensor and reading it again, on each side of a call, costs this much in the units of
// Cost. Next to another stencil it is free, since fusing the two would recompute their margins.
constexpr double kCostOfLeaving = 2;

// Symbolic sizes can leave a condition open until the call.
bool is_impossible(const Condition &condition) {
    return condition.truth.is(0);
}

Condition holds(const Requirements &requirements, const language::OperatorCall &call) {
    Condition all{1};
    for (const auto &[name, value] : requirements) {
        all = all && call.integer(name) == value;
    }
    return all;
}

double cost_of(const Implementation &implementation, const Graph &graph, const Node &node) {
    return implementation.cost != nullptr
               ? implementation.cost(graph[node.operands[0]].type, node.call->arguments)
               : 1;
}

// The tensors of a call as a prebuilt kernel would see them, if they were in C order.
class CallTensors {
public:
    CallTensors(const Graph &graph, NodeId id, const std::vector<AxisMap> &preferred)
        : node_(graph[id]) {
        const std::vector<Read> reads = reads_of(graph, node_, preferred[id], preferred);
        for (size_t i = 0; i < reads.size(); ++i) {
            add(graph[node_.operands[i]].type, reads[i].axis_map);
        }
        add(node_.type, preferred[id]);
    }

    // Says when `variant` takes them. Only one that is worth copies takes tensors that lie
    // otherwise.
    [[nodiscard]] Condition suit(const Variant &variant) const {
        if (variant.output != node_.port || variant.tensors.size() != tensors_.size() ||
            !holds(variant.folded, *node_.call).is_certain()) {
            return {0};
        }
        const TensorNeeds needs = variant.needs();
        const bool is_packed = tensors_[0].storage == Storage::packed;
        for (size_t i = 0; i < tensors_.size(); ++i) {
            const TensorLayout &wanted = variant.tensors[i];
            const auto &[type, storage, channels] = tensors_[i];
            const bool is_flat = needs.reshape_of(wanted) == Reshape::flat_rows;
            if (wanted.type != (needs.moves_bits ? bits_type(type) : type) ||
                (wanted.channels != 0 && !channels.is(wanted.channels)) ||
                !(needs.is_worth_copies ||
                  is_stored(storage, is_flat && is_packed ? Storage::packed : wanted.storage))) {
                return {0};
            }
        }
        return needs.reshape == Reshape::flat_rows && is_packed
                   ? holds(variant.packs_if, *node_.call) &&
                         suits_flat_rows(tensors_[0].channels, node_.call->traits.halo())
                   : Condition{1};
    }

private:
    struct Tensor {
        ElementType type;
        Storage storage;
        Size channels;
    };

    static bool is_stored(Storage actual, Storage wanted) {
        return wanted == Storage::any || actual == wanted ||
               (wanted == Storage::interleaved && actual == Storage::packed);
    }

    void add(const TensorType &type, const AxisMap &axis_map) {
        tensors_.push_back({type.type, storage_of(type, axis_map), extent_of(type, axis_map, kC)});
    }

    const Node &node_;
    std::vector<Tensor> tensors_;
};

// The implementations that cannot fuse, and that are no dearer than the general one, in the order
// of the list. It ends at the first that is certain, or else with the general one.
std::vector<Choice> choices_for(const Graph &graph, NodeId id,
                                const std::vector<AxisMap> &preferred) {
    const Node &node = graph[id];
    const Implementation &general = general_implementation(node);
    const bool may_fuse = general.loops == Loops::fused;
    const CallTensors tensors(graph, id, preferred);
    std::vector<Choice> choices;
    Condition is_left{1}; // No earlier choice holds.
    for (const Implementation &implementation : implementations_of(*node.call->op)) {
        if (implementation.loops == Loops::fused || &implementation == &general ||
            cost_of(implementation, graph, node) > cost_of(general, graph, node)) {
            continue;
        }
        for (const Variant &variant : implementation.on_cpu) {
            const Condition suits = tensors.suit(variant);
            if (is_impossible(suits)) {
                continue;
            }
            const Condition applies = suits && holds(implementation.condition, *node.call);
            if (!is_impossible(applies)) {
                choices.push_back({&implementation, &variant, is_left && applies, !may_fuse});
                is_left = is_left && Condition{1 - applies.truth};
            }
            break;
        }
        if (is_impossible(is_left)) {
            return choices;
        }
    }
    choices.push_back({.when = is_left});
    return choices;
}

// Whether a schedule leaves a call free to take `choices`. Knobs that were tuned for the general
// implementation keep it, and so does a scheduler, which needs a body with no loops.
bool allows(const GraphSchedule &schedule, NodeId id, const std::vector<Choice> &choices) {
    const auto knobs = schedule.groups.find(id);
    if (knobs == schedule.groups.end() || knobs->second == GroupKnobs()) {
        return true;
    }
    return choices[0].takes_knobs ||
           (choices.back().takes_knobs && knobs->second.scheduler.empty());
}

// Marks each stencil that reads another, or that another reads.
std::vector<bool> stencils_in_a_row(const Graph &graph) {
    const auto is_stencil = [&](NodeId id) {
        return graph[id].call != nullptr && graph[id].call->traits.halo() > 0;
    };
    std::vector<bool> marks(graph.nodes.size());
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
        for (const NodeId operand : graph[id].operands) {
            if (is_stencil(id) && is_stencil(operand)) {
                marks[id] = marks[operand] = true;
            }
        }
    }
    return marks;
}

bool is_one_call(const Graph &graph, const Group &group) {
    return std::ranges::all_of(group.members, [&](const Member &member) {
        return member.is_loaded || &member == &group.root() ||
               (member.is_side_input && graph[member.node].operands.empty());
    });
}

} // namespace

const Implementation &general_implementation(const Node &node) {
    const Implementation *general = nullptr;
    for (const Implementation &implementation : implementations_of(*node.call->op)) {
        const Body body =
            node.kind == Node::Kind::adjoint ? implementation.adjoint : implementation.forward;
        if (body != nullptr && holds(implementation.condition, *node.call).is_certain()) {
            general = &implementation;
            if (implementation.loops == Loops::fused) {
                break;
            }
        }
    }
    if (general == nullptr) {
        throw std::logic_error(message("{} has no general implementation", node.call->op->name));
    }
    return *general;
}

ChosenFusion choose(const Graph &graph, const GraphSchedule &schedule, bool on_device) {
    const std::vector<AxisMap> preferred = preferred_axis_maps(graph);
    std::map<NodeId, std::vector<Choice>> special;
    std::set<NodeId> apart;
    const std::vector<bool> is_in_a_row = stencils_in_a_row(graph);
    for (NodeId id = 0; id < std::ssize(graph.nodes) && !on_device; ++id) {
        const Node &node = graph[id];
        if (node.kind != Node::Kind::call) {
            continue;
        }
        const std::vector<Choice> choices = choices_for(graph, id, preferred);
        const Implementation *first = choices[0].implementation;
        if (first == nullptr || !allows(schedule, id, choices)) {
            continue;
        }
        special[id] = choices;
        // An operand that is a constant would not be stored.
        const bool has_constants = std::ranges::any_of(node.operands, [&](NodeId operand) {
            return graph[operand].operands.empty() && graph[operand].kind != Node::Kind::input;
        });
        if (choices.size() == 1 && !has_constants &&
            cost_of(*first, graph, node) + (is_in_a_row[id] ? 0 : kCostOfLeaving) <
                cost_of(general_implementation(node), graph, node)) {
            apart.insert(id);
        }
    }
    ChosenFusion chosen{fuse(graph, schedule.stored, apart)};
    for (const Group &group : chosen.fusion.groups) {
        const auto found = special.find(group.root().node);
        chosen.choices.push_back(found != special.end() && is_one_call(graph, group)
                                     ? found->second
                                     : std::vector<Choice>(1));
    }
    return chosen;
}

} // namespace sylvite::fusion
