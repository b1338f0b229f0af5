// The decisions that make up a schedule, and the changes that lead from one to its neighbours.
#pragma once

#include "schedules/knobs.h"

#include <random>

namespace sylvite::tuning {

struct GroupSpace {
    struct Stage {
        std::string key;
        Placement placement;
        bool may_inline;
    };
    struct Node {
        std::string title;
        bool is_operator; // Rather than arithmetic.
    };

    int root = 0;
    std::string title{};
    GroupKnobs knobs{}; // Those that apply to it are filled in.
    std::vector<Stage> stages{};
    std::map<int, Node> nodes{}; // That it computes or reads, and that may be stored or fused.
};

// As seen from one schedule.
struct Space {
    std::vector<GroupSpace> groups{}; // In the order in which they run.
    std::set<int> stored{};
    bool is_on_device = false;
};

struct Move {
    std::string change;    // As people read it. Equal changes to other schedules read the same.
    std::string direction; // Shared by moves that are likely to help or hurt together.
    size_t group;          // Whose time it affects most.
    double promise;        // Before anything has been measured. Up to 1.
    GraphSchedule schedule;
};

std::vector<Move> moves_from(const GraphSchedule &schedule, const Space &space);

// Both draw uniformly: the first which nodes are stored, and the second everything else.
GraphSchedule random_fusion(const Space &space, std::mt19937_64 &random);
GraphSchedule random_loops(const Space &space, std::mt19937_64 &random);

} // namespace sylvite::tuning
