// Timing and checking compiled schedules. These run kernels, and so belong in a child process.
#pragma once

#include "generators/tuning/subject.h"

namespace sylvite::tuning {

// For each contestant, its time in each round. For a mix, that is the geometric mean of its calls.
using Times = std::vector<std::vector<double>>;

// They take turns, so that a busy spell slows them all, until `is_settled`.
Times race(const Calls &subject, const std::vector<Loaded> &contestants,
           const std::function<bool(const Times &)> &is_settled);

struct Comparison {
    double ratio;  // The median of one's time over another's, round by round.
    double spread; // The true ratio is within this of it, 19 times in 20.

    [[nodiscard]] bool is_below(double bound) const { return ratio + spread < bound; }
    [[nodiscard]] bool is_above(double bound) const { return ratio - spread > bound; }
};

double median_of(std::vector<double> values);
Comparison compare(const std::vector<double> &times, const std::vector<double> &others);

// For the first call of the mix.
std::vector<double> time_groups(const Calls &subject, const Loaded &loaded);

// Keeps the results of `unscheduled` in `folder`, for every input that it takes.
void save_results(const Calls &subject, const Loaded &unscheduled,
                  const std::filesystem::path &folder);

// The greatest share of one result's elements in which `loaded` differs from those results.
double share_of_differences(const Calls &subject, const Loaded &loaded,
                            const std::filesystem::path &folder);

// Throws unless `loaded` gives those results. Near ties may flip, as often as they do for `usual`.
void require_same_results(const Calls &subject, const Loaded &loaded, const Loaded &usual,
                          const std::filesystem::path &folder);

} // namespace sylvite::tuning
