#include "generators/emit/pipeline/term_lanes.h"

#include "generators/graph/passes/passes.h"

namespace sylvite::aot {
namespace {

// An axis that may be this long has enough elements for threads.
constexpr double kLongEnough = 64;

// Returns the index along the last axis that is more than a pixel's few channels.
const language::Term *dense_index(const language::Definition &definition,
                                  const language::Term &read) {
    for (size_t axis = read.shape.size(); axis-- > 0;) {
        if (!(read.shape[axis] <= 4).is_certain()) {
            return &definition[read.operands[axis]];
        }
    }
    return nullptr;
}

} // namespace

std::optional<LaneChoice> choose_lanes(const NodeUse &use,
                                       std::span<const language::TermId> loops) {
    using language::TermId;
    const language::Definition &definition = *use.node.definition;
    const auto longest = [&](TermId variable) { return definition[variable].range.high + 1; };
    const auto long_axes = std::ranges::count_if(
        definition.indices, [&](TermId index) { return longest(index) >= kLongEnough; });
    const auto follows = [](const language::Term &term, std::span<const TermId> variables) {
        return std::ranges::any_of(variables, [&](TermId one) { return term.depends_on(one); });
    };
    // Loads are dense if lanes run along the loop that every read has for its dense axis.
    std::set<TermId> dense_loops;
    bool has_dense_results = false;
    for (const language::Term &read : definition.terms) {
        const bool counts =
            read.kind == language::Term::Kind::read && read.reads_data && follows(read, loops);
        if (const language::Term *index = counts ? dense_index(definition, read) : nullptr) {
            has_dense_results = has_dense_results || follows(*index, definition.indices);
            std::ranges::copy_if(loops, std::inserter(dense_loops, dense_loops.end()),
                                 [&](TermId loop) { return index->depends_on(loop); });
        }
    }
    if (!has_dense_results && dense_loops.size() == 1) {
        const TermId dense = *dense_loops.begin();
        double steps = 1;
        for (const TermId loop : loops) {
            steps *= longest(loop);
        }
        // With few results a whole block takes each, and every loop feeds it, in case one is short.
        if (long_axes == 0 && steps > kBlockLanes.count) {
            return LaneChoice{kBlockLanes, {loops.begin(), loops.end()}};
        }
        if (longest(dense) >= kLongEnough) {
            return LaneChoice{kWarpLanes, {dense}};
        }
    }
    if (long_axes >= 2 && !language::is_step_of_reduction(use.node)) {
        return std::nullopt;
    }
    for (const TermId loop : std::views::reverse(loops)) {
        if (longest(loop) >= kColumnLanes.count) {
            return LaneChoice{longest(loop) >= kLongEnough ? kColumnLanes : kBandLanes, {loop}};
        }
    }
    return std::nullopt;
}

} // namespace sylvite::aot
