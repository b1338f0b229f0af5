#include "schedules/rewriting/rewriting.h"

#include "schedules/rewriting/guards.h"
#include "schedules/rewriting/inlining.h"
#include "schedules/rewriting/narrowing.h"
#include "schedules/rewriting/tables.h"
#include "schedules/rewriting/twins.h"

namespace sylvite::rewriting {

Rewritten rewrite(const Kernel &kernel, const std::map<std::string, Placement> &placements,
                  stages::Processor processor, const Halide::Target &target) {
    processor.holds_pixels = kernel.channels > 0;
    processor.inlines_itself = true;
    const std::vector<stages::Stage> written = stages::stages_behind(kernel.result);
    std::map<std::string, std::string> keys; // By the name of each Func.
    for (const stages::Stage &stage : written) {
        keys[stage.func.name()] = stage.key;
    }
    const auto placed = [&](const std::map<std::string, Placement> &wished) {
        std::vector<stages::Stage> found = stages::stages_behind(kernel.result);
        for (stages::Stage &stage : found) {
            stage.key = keys.try_emplace(stage.func.name(), stage.key).first->second;
        }
        return stages::place_stages(found, wished, processor);
    };

    merge_twins(written);
    Rewritten result{placed(placements)};
    std::map<std::string, Placement> settled;
    for (const stages::PlacedStage &stage : result.chosen) {
        settled[stage.key] = stage.placement;
    }
    inline_stages(result.chosen, kernel.channels);
    if (processor.has_vectors) {
        use_guards(result.chosen);
        if (kernel.has_rows) {
            tabulate_curves(placed(settled), kernel.few_channels, target);
        }
        keys.merge(narrow(placed(settled)));
    }
    result.stages = placed(settled);
    return result;
}

} // namespace sylvite::rewriting
