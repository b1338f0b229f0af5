// The changes that lead from one schedule to its neighbours.
#pragma once

#include "schedules/space.h"

#include <random>

namespace sylvite::tuning {

struct Move {
    std::string change;    // As people read it. Equal changes to other schedules read the same.
    std::string direction; // Shared by moves that are likely to help or hurt together.
    size_t group;          // Whose time it affects most.
    double promise;        // Before anything has been measured. That of a loop's knob is up to 1.
    GraphSchedule schedule;
};

std::vector<Move> moves_from(const GraphSchedule &schedule, const Space &space);

// Both draw uniformly: the first which nodes are stored, and the second everything else.
GraphSchedule random_fusion(const Space &space, std::mt19937_64 &random);
GraphSchedule random_loops(const Space &space, std::mt19937_64 &random);

} // namespace sylvite::tuning
