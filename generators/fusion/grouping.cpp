#include "generators/fusion/grouping.h"

#include "generators/fusion/definition_reads.h"

namespace sylvite::fusion {
namespace {

// Calls, and definitions that are more than arithmetic on their operands' own elements.
bool is_major(const Node &node) {
    return node.call != nullptr || has_stages(node);
}

// The search starts with these nodes stored: the operands and the result of each of those.
std::set<NodeId> ends_of_calls(const Graph &graph) {
    std::set<NodeId> ends;
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
        if (is_major(graph[id])) {
            ends.insert(id);
            ends.insert(graph[id].operands.begin(), graph[id].operands.end());
        }
    }
    return ends;
}

// Pairs each output with the last one of its shape. One that has knobs keeps a kernel to itself.
std::map<NodeId, NodeId> possible_partners(const Graph &graph, const GraphSchedule &schedule) {
    std::vector<NodeId> outputs;
    for (const language::Port &port : graph.ports_of(PlanValue::Kind::output)) {
        if (!port.is_optional) {
            outputs.push_back(port.node);
        }
    }
    std::ranges::sort(outputs, std::greater());
    std::map<NodeId, NodeId> partners;
    for (const NodeId id : outputs) {
        const NodeId leader = *std::ranges::find_if(outputs, [&](NodeId other) {
            return std::ranges::equal(graph[id].type.shape(), graph[other].type.shape(),
                                      [](const Size &a, const Size &b) { return a.is(b); });
        });
        if (leader != id && !schedule.groups.contains(id)) {
            partners[id] = leader;
        }
    }
    return partners;
}

// A cut takes scratch that grows with the image, so it must save this share of the kernel it ends.
constexpr double kWorthOfJoining = 0.1;

double cost_of_group(const ChosenFusion &chosen, NodeId root) {
    const std::vector<Group> &groups = chosen.fusion.groups;
    const auto found =
        std::ranges::find(groups, root, [](const Group &group) { return group.root().node; });
    return chosen.estimates.at(found - groups.begin()).total();
}

class Grouper {
public:
    Grouper(const Graph &graph, CostModel &model) : graph_(graph), model_(model) {}

    [[nodiscard]] ChosenFusion costed(const Cuts &cuts) const {
        ChosenFusion chosen{fuse(graph_, cuts)};
        for (const Group &group : chosen.fusion.groups) {
            chosen.choices.push_back(model_.best_for(group));
            chosen.estimates.push_back(model_.estimate(group, chosen.choices.back()));
        }
        return chosen;
    }

    // Readers come first, because a node can join them only once they share a kernel. A join that
    // did not pay may do so after others, so a small graph gets a second round.
    [[nodiscard]] ChosenFusion searched(const std::map<NodeId, NodeId> &partners) const {
        constexpr size_t kMostForTwoRounds = 24;
        std::set<NodeId> stored = ends_of_calls(graph_);
        // Each trial cuts the whole graph again, so their time grows with the square of its size.
        constexpr int kMostCalls = 128;
        if (std::ranges::count_if(graph_.nodes, is_major) > kMostCalls) {
            return costed({usual_cuts(stored), partners, true});
        }
        ChosenFusion best = costed({stored, partners, true});
        for (int rounds = stored.size() <= kMostForTwoRounds ? 2 : 1; rounds > 0; --rounds) {
            for (const NodeId id : std::vector(stored.rbegin(), stored.rend())) {
                if (!best.fusion.stored.contains(id)) {
                    continue;
                }
                stored.erase(id);
                ChosenFusion joined = costed({stored, partners, true});
                if (joined.total() <= best.total() + kWorthOfJoining * cost_of_group(best, id)) {
                    best = std::move(joined);
                } else {
                    stored.insert(id);
                }
            }
        }
        return best;
    }

private:
    // Returns the cuts that keep groups small, and those round each call that is much quicker
    // alone.
    [[nodiscard]] std::set<NodeId> usual_cuts(const std::set<NodeId> &all) const {
        std::set<NodeId> stored = fuse(graph_, {.fuses_strides = true}).stored;
        for (const Group &group : fuse(graph_, {all}).groups) {
            if (!model_.specials_for(group).empty() &&
                1.5 * model_.estimate(group, model_.best_for(group)).total() <
                    model_.estimate(group, std::vector<Choice>(1)).total()) {
                for (const Member &member : group.members) {
                    stored.insert(member.node);
                }
            }
        }
        return stored;
    }

    const Graph &graph_;
    CostModel &model_;
};

// Knobs that were tuned for the general implementation keep it, and so does a scheduler, which
// needs a body with no loops.
std::vector<Choice> as_scheduled(const std::vector<Choice> &best, std::vector<Choice> specials,
                                 const GroupKnobs &knobs) {
    if (!knobs.implementation.empty()) {
        std::erase_if(specials, [&](const Choice &choice) {
            return choice.implementation->name != knobs.implementation;
        });
        return in_turn(specials);
    }
    const bool allows = knobs == GroupKnobs() || best[0].takes_knobs ||
                        (best.back().takes_knobs && best.size() > 1 && knobs.scheduler.empty());
    return allows ? best : std::vector<Choice>(1);
}

} // namespace

double ChosenFusion::total() const {
    double cycles = 0;
    for (const Estimate &estimate : estimates) {
        cycles += estimate.total();
    }
    return cycles;
}

ChosenFusion choose_for_cpu(const Graph &graph, const GraphSchedule &schedule, CostModel &model) {
    const Grouper grouper(graph, model);
    const auto grouped = [&](const std::map<NodeId, NodeId> &partners) {
        return schedule.stored ? grouper.costed({schedule.stored, partners, true})
                               : grouper.searched(partners);
    };
    ChosenFusion chosen = grouped({});
    if (const auto partners = possible_partners(graph, schedule); !partners.empty()) {
        chosen = std::min(chosen, grouped(partners),
                          [](const auto &a, const auto &b) { return a.total() < b.total(); });
    }
    for (size_t i = 0; i < chosen.choices.size(); ++i) {
        const Group &group = chosen.fusion.groups[i];
        if (const auto knobs = schedule.groups.find(group.root().node);
            knobs != schedule.groups.end()) {
            chosen.choices[i] =
                as_scheduled(chosen.choices[i], model.specials_for(group), knobs->second);
            chosen.estimates[i] = model.estimate(group, chosen.choices[i]);
        }
    }
    return chosen;
}

} // namespace sylvite::fusion
