// The decisions that a schedule leaves open. The compiler fills these in, and the tuner reads them.
#pragma once

#include "schedules/knobs.h"

#include <functional>

namespace sylvite {

struct GroupSpace {
    struct Stage {
        std::string key;
        Placement placement;
        bool may_inline;
    };
    struct Node {
        std::string title;
        bool is_operator; // Otherwise it is arithmetic.
    };
    struct Call {
        int node;
        std::string title;
        std::vector<int> operands;
        std::vector<std::string> implementations{}; // It could have one of these instead.
    };

    int root = 0;
    std::string title{};
    GroupKnobs knobs{};          // Those that apply to the group are filled in.
    std::vector<Stage> stages{}; // These may be stored.
    // These are the keys of all its stages, in order, whether or not they may be stored.
    std::vector<std::string> stage_keys{};
    std::map<int, Node> nodes{}; // It computes or reads these, and each may be stored or fused.
    std::vector<Call> calls{};
};

// The decisions as they look from one schedule.
struct Space {
    std::vector<GroupSpace> groups{}; // They are in the order in which they run.
    std::set<int> stored{};
    bool is_on_device = false;
    // If there is a cost model, this gives its estimate for a schedule's groups and
    // implementations.
    std::function<double(const GraphSchedule &)> cost_of{};
};

} // namespace sylvite
