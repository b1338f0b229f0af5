#include "generators/fusion/cost_model.h"

#include "generators/fusion/sizes.h"

namespace sylvite::fusion {
namespace {

// A byte that is read or written costs this much, unless its tensor stays in a core's own cache.
constexpr double kCyclesPerByte = 0.11;
constexpr double kCachedBytes = 256 << 10;
// Scratch past this is not kept between calls by default, so each call must fault its pages in.
constexpr double kKeptBytes = 256 << 20;
constexpr double kCyclesPerNewByte = 2;
// This share of the shorter of arithmetic and memory does not hide behind the longer.
constexpr double kUnhidden = 0.4;
constexpr double kCyclesPerLaunch = 2000;

// The axes of a scatter whose elements collect by themselves.
TensorType own_axes_of(const Node &node) {
    TensorType type = node.type;
    for (int axis = 0; axis < type.rank; ++axis) {
        const bool is_own =
            node.definition->deposits[0].targets[axis] == node.definition->indices[axis];
        type.extents[axis] = is_own ? type.extents[axis] : 1;
    }
    return type;
}

} // namespace

double Estimate::total() const {
    const auto [shorter, longer] = std::minmax({arithmetic + margins, memory});
    return kCyclesPerLaunch + longer + kUnhidden * shorter;
}

CostModel::CostModel(const Graph &graph, const std::vector<std::vector<int64_t>> &shapes,
                     WorkOf work_of)
    : graph_(graph), shapes_(shapes), work_of_(std::move(work_of)) {
    const std::vector<AxisMap> preferred = preferred_axis_maps(graph);
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
        if (graph[id].kind == Node::Kind::call) {
            specials_[id] = special_choices(graph, id, preferred);
        }
    }
    sizes_ = estimate_sizes(graph, shapes);
}

std::vector<Choice> CostModel::specials_for(const Group &group) const {
    const auto found = specials_.find(group.root().node);
    return found != specials_.end() && is_one_call(graph_, group) ? found->second
                                                                  : std::vector<Choice>();
}

std::vector<Choice> CostModel::best_for(const Group &group) {
    std::vector<Choice> choices = specials_for(group);
    constexpr double kTie = 1.001; // Rounding must not decide between equal costs.
    std::erase_if(choices, [&](const Choice &choice) {
        return !choice.takes_knobs &&
               estimate(group, choice).total() > kTie * estimate(group, Choice()).total();
    });
    return in_turn(choices);
}

Estimate CostModel::estimate(const Group &group, const std::vector<Choice> &choices) {
    // Conditions that are put together are new formulas.
    if (sizes_.size() < graph_.symbols->all().size()) {
        sizes_ = estimate_sizes(graph_, shapes_);
    }
    const auto holds = [&](const Choice &choice) {
        return estimate_of(choice.when.truth, sizes_) != 0;
    };
    return estimate(group, *std::ranges::find_if(choices.begin(), choices.end() - 1, holds));
}

Estimate CostModel::estimate(const Group &group, const Choice &choice) {
    const Node &root = graph_[group.root().node];
    const double elements = elements_of(root.type, sizes_);
    const Implementation *special = choice.implementation;
    const bool has_own_loops = special != nullptr && special->loops == aot::Loops::own;
    cpu::Work work = counted(group, has_own_loops ? Choice() : choice);
    if (has_own_loops && special->cost != nullptr) {
        work = {special->cost({typical(graph_[root.operands[0]].type), typical(root.type),
                               root.call->arguments, work.arithmetic + work.margins})};
    }
    return {work.arithmetic * elements, work.margins * elements, memory_of(group)};
}

cpu::Work CostModel::counted(const Group &group, const Choice &choice) {
    const Node &root = graph_[group.root().node];
    // What fuses with a scan or a scatter is computed once either way, so only memory decides.
    if (root.has_own_loops()) {
        return {root.definition != nullptr
                    ? 4 * static_cast<double>(estimate_of(root.definition->steps, sizes_)) *
                          elements_of(own_axes_of(root), sizes_) /
                          std::max(elements_of(root.type, sizes_), 1.0)
                    : 1};
    }
    // Nothing fuses with such a kernel, so a rough figure changes no decision.
    if (std::ranges::count(group.members, Access::whole, &Member::access) > 0) {
        return {
            std::max(static_cast<double>(estimate_of(root.call->traits.work, sizes_)) / 4, 2.0)};
    }
    std::vector<NodeId> members;
    for (const Member &member : group.members) {
        members.push_back(member.is_loaded ? ~member.node : member.node);
    }
    const std::pair key(members, choice.variant);
    if (!counts_.contains(key)) {
        counts_[key] = work_of_(group, choice, sizes_);
    }
    return counts_[key];
}

double CostModel::memory_of(const Group &group) const {
    std::set<NodeId> tensors;
    for (const Member &member : group.members) {
        if (member.is_loaded || member.is_result) {
            tensors.insert(member.node);
        }
    }
    double cycles = 0;
    for (const NodeId id : tensors) {
        const double bytes = elements_of(graph_[id].type, sizes_) * size_of(graph_[id].type.type);
        cycles += bytes * kCyclesPerByte * (bytes > kCachedBytes ? 1 : 0.4);
        const bool is_scratch = std::ranges::count(graph_.ports, id, &language::Port::node) == 0;
        cycles += is_scratch && id == group.root().node && bytes > kKeptBytes
                      ? bytes * kCyclesPerNewByte
                      : 0;
    }
    return cycles;
}

TensorType CostModel::typical(TensorType type) const {
    for (int axis = 0; axis < type.rank; ++axis) {
        type.extents.at(axis) = std::max<int64_t>(estimate_of(type.extents.at(axis), sizes_), 1);
    }
    return type;
}

} // namespace sylvite::fusion
