#include "generators/tuning/space.h"

#include "generators/fusion/record.h"
#include "runtime/base/text.h"

#include <algorithm>
#include <cmath>

namespace sylvite::tuning {
namespace {

std::vector<Placement> placements_for(const GroupSpace::Stage &stage, const Space &space) {
    std::vector all{space.is_on_device ? Placement::table : Placement::rows, Placement::tile};
    if (stage.may_inline) {
        all.push_back(Placement::inlined);
    }
    return all;
}

class MoveList {
public:
    MoveList(const GraphSchedule &schedule, const Space &space)
        : schedule_(schedule), space_(space) {}

    std::vector<Move> run() {
        for (index_ = 0; index_ < space_.groups.size(); ++index_) {
            const GroupSpace &group = space_.groups[index_];
            for (const Knob &knob : all_knobs()) {
                if (knob.is_set(group.knobs)) {
                    add_knob(group, knob);
                }
            }
            for (const GroupSpace::Stage &stage : group.stages) {
                add_stage(group, stage);
            }
            for (const auto &[id, node] : group.nodes) {
                add_node(id, node);
            }
            for (const GroupSpace::Call &call : group.calls) {
                add_implementations(call);
            }
        }
        if (space_.cost_of && schedule_.stored) {
            moves_.push_back(
                {"group by the model", "the model", SIZE_MAX, 2 * promise_of({}, 1), {}});
        }
        return moves_;
    }

private:
    GraphSchedule &add(const std::string &change, const std::string &direction, double promise) {
        const int root = space_.groups[index_].root;
        const std::string where = space_.groups.size() > 1 ? message("group {}: ", root) : "";
        moves_.push_back({where + change, where + direction, index_, promise, schedule_});
        return moves_.back().schedule;
    }

    void add_knob(const GroupSpace &group, const Knob &knob) {
        const int now = group.knobs.*knob.field;
        for (const int value : knob.ladder) {
            const auto steps =
                static_cast<double>(std::ranges::count_if(knob.ladder, [&](int rung) {
                    return rung != now && rung >= std::min(now, value) &&
                           rung <= std::max(now, value);
                }));
            if (value != now) {
                add(message("{} = {}", knob.name, value),
                    message("{} {}", knob.name, value > now ? "up" : "down"), 1 / steps)
                        .groups[group.root].*
                    knob.field = value;
            }
        }
    }

    // Most stages are inlined because they are trivial, and storing one seldom helps.
    void add_stage(const GroupSpace &group, const GroupSpace::Stage &stage) {
        for (const Placement placement : placements_for(stage, space_)) {
            const std::string_view name = fusion::name_of(placement);
            const bool is_inlined = stage.placement == Placement::inlined;
            if (placement != stage.placement) {
                add(message("{} is {}", stage.key, name),
                    message("{} {}", fusion::name_of(stage.placement), name),
                    is_inlined                        ? 0.15
                    : placement == Placement::inlined ? 1
                                                      : 0.4)
                    .groups[group.root]
                    .stages[stage.key] = placement;
            }
        }
    }

    void add_node(int id, const GroupSpace::Node &node) {
        const bool is_stored = space_.stored.contains(id);
        const std::string change =
            message("{} {} (node {})", is_stored ? "fuse" : "store", node.title, id);
        GraphSchedule &next = add(change, change, is_stored ? 0.8 : node.is_operator ? 0.6 : 0.15);
        next.stored = space_.stored;
        set_stored(next, id, !is_stored);
        if (is_stored || node.is_operator) {
            moves_.back().promise = promise_of(next, moves_.back().promise);
        }
    }

    // The call gets a kernel to itself, which those implementations need.
    void add_implementations(const GroupSpace::Call &call) {
        for (const std::string &name : call.implementations) {
            const std::string change = message("{} (node {}) is {}", call.title, call.node, name);
            GraphSchedule &next = add(change, change, 1);
            next.stored = space_.stored;
            set_stored(next, call.node, true);
            for (const int operand : call.operands) {
                set_stored(next, operand, true);
            }
            next.groups[call.node] = {.implementation = name};
            moves_.back().promise = promise_of(next, 1);
        }
    }

    // Does nothing to a node that has no choice.
    void set_stored(GraphSchedule &schedule, int id, bool is_stored) const {
        for (const GroupSpace &group : space_.groups) {
            if (!group.nodes.contains(id) || space_.stored.contains(id) == is_stored) {
                continue;
            }
            std::set<int> &stored =
                schedule.stored.emplace(schedule.stored.value_or(space_.stored));
            is_stored ? (void)stored.insert(id) : (void)stored.erase(id);
            // Stages of one name are numbered within their group.
            if (schedule.groups.contains(group.root)) {
                schedule.groups[group.root].stages.clear();
                schedule.groups[group.root].implementation.clear();
            }
            schedule.groups.erase(id);
        }
    }

    // Groups and implementations matter far more than loops do. So they come first, in the model's
    // order, unless it expects them to be a third slower.
    double promise_of(const GraphSchedule &next, double without_model) {
        if (!space_.cost_of) {
            return without_model;
        }
        cost_now_ = cost_now_ > 0 ? cost_now_ : space_.cost_of(schedule_);
        return 10 * std::pow(cost_now_ / space_.cost_of(next), 8);
    }

    const GraphSchedule &schedule_;
    const Space &space_;
    size_t index_ = 0;
    double cost_now_ = 0;
    std::vector<Move> moves_;
};

} // namespace

std::vector<Move> moves_from(const GraphSchedule &schedule, const Space &space) {
    return MoveList(schedule, space).run();
}

GraphSchedule random_fusion(const Space &space, std::mt19937_64 &random) {
    std::set<int> stored;
    for (const GroupSpace &group : space.groups) {
        for (const auto &entry : group.nodes) {
            if (random() % 2 == 0) {
                stored.insert(entry.first);
            }
        }
    }
    return {stored};
}

GraphSchedule random_loops(const Space &space, std::mt19937_64 &random) {
    const auto pick = [&](const auto &options) { return options[random() % options.size()]; };
    GraphSchedule schedule{space.stored};
    for (const GroupSpace &group : space.groups) {
        GroupKnobs &knobs = schedule.groups[group.root];
        for (const Knob &knob : all_knobs()) {
            if (knob.is_set(group.knobs) && !knob.ladder.empty()) {
                knobs.*knob.field = pick(knob.ladder);
            }
        }
        for (const GroupSpace::Stage &stage : group.stages) {
            knobs.stages[stage.key] = pick(placements_for(stage, space));
        }
    }
    return schedule;
}

} // namespace sylvite::tuning
