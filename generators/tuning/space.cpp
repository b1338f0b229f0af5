#include "generators/tuning/space.h"

#include "generators/fusion/record.h"
#include "runtime/base/text.h"

#include <algorithm>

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
        std::set<int> &stored = next.stored.emplace(space_.stored);
        if (stored.erase(id) == 0) {
            stored.insert(id);
        }
        // Stages of one name are numbered within their group.
        for (const GroupSpace &group : space_.groups) {
            if (group.nodes.contains(id) && next.groups.contains(group.root)) {
                next.groups[group.root].stages.clear();
            }
        }
        next.groups.erase(id);
    }

    const GraphSchedule &schedule_;
    const Space &space_;
    size_t index_ = 0;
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
