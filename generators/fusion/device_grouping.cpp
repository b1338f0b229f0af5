#include "generators/fusion/device_grouping.h"

#include "generators/fusion/sizes.h"

namespace sylvite::fusion {
namespace {

// A large card issues about this many instructions in the time that it moves a byte.
constexpr double kInstructionsForByte = 10;
// The tiled schedule takes about this for each element and each stencil, by `./dev gpu-report`.
constexpr double kTiledInstructions = 100;
// Each joint that is tried by itself takes some tenths of a second.
constexpr size_t kMostJointsTried = 8;

class DeviceGrouper {
public:
    DeviceGrouper(const Graph &graph, const VectorCost &vector_cost)
        : graph_(graph), vector_cost_(vector_cost), preferred_(preferred_axis_maps(graph)),
          sizes_(estimate_sizes(graph, {})) {}

    Fusion run() {
        Fusion usual = fuse(graph_);
        const std::set<NodeId> joints = joints_of(usual);
        if (joints.empty()) {
            return usual;
        }
        std::set<NodeId> stored = usual.stored;
        stored.insert(joints.begin(), joints.end());
        Fusion best = fuse(graph_, {stored});
        for (const NodeId joint : joints.size() <= kMostJointsTried ? joints : std::set<NodeId>()) {
            stored.erase(joint);
            if (Fusion joined = fuse(graph_, {stored}); cost_of(joined) <= cost_of(best)) {
                best = std::move(joined);
            } else {
                stored.insert(joint);
            }
        }
        return cost_of(best) < cost_of(usual) ? best : usual;
    }

private:
    // Returns the members that this one reads with a halo.
    [[nodiscard]] std::vector<int> stencil_operands(const Member &member) const {
        std::vector<int> operands;
        if (!member.is_loaded) {
            const std::vector<Read> reads =
                reads_of(graph_, graph_[member.node], member.axis_map, preferred_);
            for (size_t i = 0; i < member.operands.size(); ++i) {
                if (reads[i].halo > 0) {
                    operands.push_back(member.operands[i]);
                }
            }
        }
        return operands;
    }

    // A joint is what one stencil of a group reads, and another has had a part in.
    [[nodiscard]] std::set<NodeId> joints_of(const Fusion &fusion) const {
        std::set<NodeId> joints;
        for (const Group &group : fusion.groups) {
            std::vector<bool> follows_stencil;
            for (const Member &member : group.members) {
                const std::vector<int> read = stencil_operands(member);
                for (const int operand : read) {
                    const NodeId node = group.members[operand].node;
                    if (follows_stencil[operand] && fusion.fused.contains(node)) {
                        joints.insert(node);
                    }
                }
                follows_stencil.push_back(!read.empty() ||
                                          std::ranges::any_of(member.operands, [&](int operand) {
                                              return follows_stencil[operand];
                                          }));
            }
        }
        return joints;
    }

    double cost_of(const Group &group) {
        std::vector<std::pair<NodeId, bool>> key;
        double bytes = 0;
        double stencils = 0;
        for (const Member &member : group.members) {
            const TensorType &type = graph_[member.node].type;
            key.emplace_back(member.node, member.is_loaded);
            if (member.is_loaded || member.is_result) {
                bytes += elements_of(type, sizes_) * size_of(type.type);
            }
            stencils += stencil_operands(member).empty() ? 0 : 1;
        }
        const auto [known, is_new] = costs_.try_emplace(key);
        if (is_new) {
            // Only the groups with stencils differ much from one choice to another.
            const double each =
                stencils == 0 ? 0
                              : vector_cost_(group).value_or(kTiledInstructions * (stencils + 1));
            known->second = std::max(each * elements_of(graph_[group.root().node].type, sizes_),
                                     kInstructionsForByte * bytes);
        }
        return known->second;
    }

    double cost_of(const Fusion &fusion) {
        double total = 0;
        for (const Group &group : fusion.groups) {
            total += cost_of(group);
        }
        return total;
    }

    const Graph &graph_;
    const VectorCost &vector_cost_;
    std::vector<AxisMap> preferred_;
    std::vector<int64_t> sizes_;
    std::map<std::vector<std::pair<NodeId, bool>>, double> costs_;
};

} // namespace

ChosenFusion choose_for_device(const Graph &graph, const GraphSchedule &schedule,
                               const VectorCost &vector_cost) {
    ChosenFusion chosen{schedule.stored ? fuse(graph, {schedule.stored})
                                        : DeviceGrouper(graph, vector_cost).run()};
    chosen.choices.resize(chosen.fusion.groups.size(), std::vector<Choice>(1));
    return chosen;
}

} // namespace sylvite::fusion
