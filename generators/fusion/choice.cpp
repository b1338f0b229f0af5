#include "generators/fusion/choice.h"

namespace sylvite::fusion {
namespace {

using aot::Body;
using aot::implementations_of;
using aot::Loops;
using aot::Requirements;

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
        // A body sees halves as f32.
        tensors_.push_back({is_half(type.type) ? ElementType::f32 : type.type,
                            storage_of(type, axis_map), extent_of(type, axis_map, kC)});
    }

    const Node &node_;
    std::vector<Tensor> tensors_;
};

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

std::vector<Choice> special_choices(const Graph &graph, NodeId id,
                                    const std::vector<AxisMap> &preferred) {
    const Node &node = graph[id];
    const Implementation &general = general_implementation(node);
    const CallTensors tensors(graph, id, preferred);
    std::vector<Choice> choices;
    for (const Implementation &implementation : implementations_of(*node.call->op)) {
        if (implementation.loops == Loops::fused || &implementation == &general) {
            continue;
        }
        for (const Variant &variant : implementation.on_cpu) {
            const Condition suits = tensors.suit(variant);
            if (is_impossible(suits)) {
                continue;
            }
            const Condition applies = suits && holds(implementation.condition, *node.call);
            if (!is_impossible(applies)) {
                choices.push_back(
                    {&implementation, &variant, applies, general.loops != Loops::fused});
            }
            break;
        }
    }
    return choices;
}

std::vector<Choice> aligned_choices(const Graph &graph, NodeId id,
                                    const std::vector<AxisMap> &preferred) {
    const Node &node = graph[id];
    const CallTensors tensors(graph, id, preferred);
    std::vector<Choice> choices;
    for (const Implementation &implementation : implementations_of(*node.call->op)) {
        for (const Variant &variant : implementation.on_device) {
            if (implementation.loops != Loops::own || !variant.is_aligned()) {
                continue;
            }
            const Condition applies =
                tensors.suit(variant) && holds(implementation.condition, *node.call);
            if (!is_impossible(applies)) {
                choices.push_back({&implementation, &variant, applies});
                break;
            }
        }
    }
    return choices;
}

std::vector<Choice> in_turn(const std::vector<Choice> &choices) {
    std::vector<Choice> turns;
    Condition is_left{1}; // No earlier choice holds.
    for (const Choice &choice : choices) {
        turns.push_back(choice);
        turns.back().when = is_left && choice.when;
        is_left = is_left && Condition{1 - choice.when.truth};
        if (is_impossible(is_left)) {
            return turns;
        }
    }
    turns.push_back({.when = is_left});
    return turns;
}

bool is_one_call(const Graph &graph, const Group &group) {
    return std::ranges::all_of(group.members, [&](const Member &member) {
        return member.is_loaded || &member == &group.root() ||
               (member.is_side_input && graph[member.node].is_leaf());
    });
}

} // namespace sylvite::fusion
