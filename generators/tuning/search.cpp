#include "generators/tuning/search.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sylvite::tuning {

void Search::tell(const Trial &trial) {
    best_ = trial.is_best ? trials_.size() : best_;
    trials_.push_back(trial);
}

double Search::weight_of(const Move &move) const {
    // Shares are coarse, so that noise seldom changes the order of proposals.
    const std::vector<double> &seconds = best().group_seconds;
    const double total = std::accumulate(seconds.begin(), seconds.end(), 0.0);
    const double share = move.group < seconds.size() && total > 0 ? seconds[move.group] / total : 1;
    double weight = move.promise * std::max(std::round(4 * share) / 4, 0.03);
    double along = 1;
    double again = 1;
    for (const Trial &trial : trials_) {
        const double outcome = !trial.failure.empty() || trial.ratio > 1.05 ? 0.2
                               : trial.ratio < 0.97                         ? 4
                                                                            : 0.6;
        if (trial.change == move.change) {
            again = outcome * outcome;
        } else if (trial.direction == move.direction) {
            along = outcome > 1 ? outcome : along * std::sqrt(outcome);
        }
    }
    return weight * along * again;
}

std::vector<Move> Search::ranked_moves(const GraphSchedule &from, std::mt19937_64 &random) const {
    std::vector<Move> moves = moves_from(from, space_of_(from));
    for (Move &move : moves) {
        move.promise = weight_of(move) * static_cast<double>(1000 + random() % 1000);
    }
    std::ranges::stable_sort(moves, std::greater(), &Move::promise);
    return moves;
}

std::vector<Trial> Search::propose(size_t count) const {
    std::mt19937_64 random(seed_ * 1000003 + trials_.size());
    std::vector<Trial> proposed;
    const auto offer = [&](const Trial &trial) {
        // The default is the first trial, but a search from a record has yet to weigh it.
        const auto is_same = [&](const Trial &other) {
            return other.schedule == trial.schedule && (&other != trials_.data() || best_ == 0);
        };
        const auto goes_same_way = [&](const Trial &other) {
            return !trial.direction.empty() && other.direction == trial.direction;
        };
        if (proposed.size() < count && std::ranges::none_of(trials_, is_same) &&
            std::ranges::none_of(proposed, is_same) &&
            std::ranges::none_of(proposed, goes_same_way)) {
            proposed.push_back(trial);
        }
    };
    constexpr int kAttempts = 20;
    if (strategy_ == Strategy::random) {
        const Space usual = space_of_({});
        for (int attempt = 0; attempt < kAttempts && proposed.size() < count; ++attempt) {
            offer({"a random schedule", "",
                   random_loops(space_of_(random_fusion(usual, random)), random)});
        }
        return proposed;
    }
    const std::vector<Move> moves = ranked_moves(best().schedule, random);
    // Once the likely single changes are spent, pairs get past a schedule that none improves.
    constexpr size_t kPatience = 24;
    const bool is_stuck = trials_.size() - best_ > kPatience;
    for (const Move &move : moves) {
        if (!is_stuck || proposed.size() < count / 2) {
            offer({move.change, move.direction, move.schedule});
        }
    }
    for (int attempt = 0; attempt < kAttempts && proposed.size() < count && !moves.empty();
         ++attempt) {
        const auto among_first = [&](const std::vector<Move> &ranked) {
            return ranked[std::min(random() % ranked.size(), random() % ranked.size())];
        };
        const Move first = among_first(moves);
        const std::vector<Move> further = ranked_moves(first.schedule, random);
        const Move second = further.empty() ? first : among_first(further);
        offer({first.change + ", and " + second.change, "", second.schedule});
    }
    return proposed;
}

} // namespace sylvite::tuning
