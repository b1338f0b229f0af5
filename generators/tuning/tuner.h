// A whole search: the default, trials, rivals with the time that is left, and a final race.
#pragma once

#include "generators/tuning/measure.h"
#include "generators/tuning/search.h"

namespace sylvite::tuning {

struct Settings {
    std::filesystem::path
        folder;         // For the journal and compiled trials. It is left for the caller to remove.
    double budget = 60; // In seconds, counting any run that this one resumes.
    uint64_t seed = 1;
    Strategy strategy = Strategy::guided;
    int threads = 1;           // That kernels run on.
    double trial_seconds = 60; // To compile one schedule, and again to time it.
    size_t trial_bytes = size_t{8} << 30;
    GraphSchedule start{}; // The search sets out from here.
    std::string key{};     // Anything else that a resumed search must share.
    std::function<void(const Search &, bool is_resumed)> on_trial = [](const Search &, bool) {};
    std::function<void()> on_discard = [] {}; // The folder held trials that cannot be resumed.
};

struct Finalist {
    std::string name;
    GraphSchedule schedule{};
    std::string failure{}; // If it is empty, the rest is known.
    double seconds = 0;
    Comparison to_default{1, 0};
};

struct Result {
    std::vector<Trial> trials;
    std::vector<Finalist> finalists; // The default is the first.
    size_t winner = 0;
    std::vector<std::pair<std::string, double>> group_seconds; // Of the winner.
    std::string loops;                                         // Likewise.
};

Result tune(const Subject &subject, const Settings &settings);

} // namespace sylvite::tuning
