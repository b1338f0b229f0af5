// Chooses the schedules to try. It measures nothing.
#pragma once

#include "generators/tuning/space.h"
#include "generators/tuning/trial.h"

#include <functional>

namespace sylvite::tuning {

enum class Strategy : uint8_t {
    guided, // Changes the best so far where the time is, in directions that have helped.
    random, // Draws every decision anew. It is there to be compared with.
};

class Search {
public:
    using SpaceOf = std::function<Space(const GraphSchedule &)>;

    Search(SpaceOf space_of, Strategy strategy, uint64_t seed)
        : space_of_(std::move(space_of)), strategy_(strategy), seed_(seed) {}

    // Up to `count` that have not been tried. They follow from the seed and what it has been told.
    [[nodiscard]] std::vector<Trial> propose(size_t count) const;
    // The first must be the default.
    void tell(const Trial &trial);

    [[nodiscard]] const std::vector<Trial> &trials() const { return trials_; }
    [[nodiscard]] const Trial &best() const { return trials_.at(best_); }
    [[nodiscard]] bool has_stalled() const { return trials_.size() - best_ > 4; }

private:
    [[nodiscard]] double weight_of(const Move &move) const;
    [[nodiscard]] std::vector<Move> ranked_moves(const GraphSchedule &from,
                                                 std::mt19937_64 &random) const;

    SpaceOf space_of_;
    Strategy strategy_;
    uint64_t seed_;
    std::vector<Trial> trials_;
    size_t best_ = 0;
};

} // namespace sylvite::tuning
