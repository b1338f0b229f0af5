#include "generators/emit/prebuilt_records.h"

#include "generators/emit/machines.h"
#include "generators/fusion/record_keys.h"

#include <iostream>

namespace sylvite::aot {
namespace {

// The keys of the stages of the kernel that `record` was made for.
std::vector<std::string> stage_keys(const fusion::ScheduleRecord &record, const Machine &machine) {
    const Operator *op = find_operator(record.pipeline.substr(0, record.pipeline.find('(')));
    const Recipe recipe = op != nullptr ? recipe_of(*op) : Recipe{};
    for (const Prebuilt &kernel :
         is_device_level(machine.level) ? recipe.on_device : recipe.prebuilt) {
        if (title_of(*op, kernel) == record.pipeline) {
            Signature signature;
            return define_prebuilt(signature, recipe, kernel, Halide::Target(machine.target))
                .choices.stage_keys;
        }
    }
    refuse("no prebuilt kernel for {} is called {}", record.target, record.pipeline);
}

} // namespace

PrebuiltRecords::PrebuiltRecords(const std::filesystem::path &folder) {
    for (const std::filesystem::path &path : std::filesystem::directory_iterator(folder)) {
        if (path.extension() != ".json") {
            continue;
        }
        try {
            const std::vector<char> text = ir::read_entire_file(path);
            const fusion::ScheduleRecord record =
                fusion::record_from_json({text.data(), text.size()});
            const Machine machine = machines_for(record.target).back();
            fusion::Notes notes;
            const GroupKnobs knobs = prebuilt_knobs(record, stage_keys(record, machine), notes);
            require(knobs.scheduler.empty(), "it names a scheduler");
            std::cerr << fusion::notes_text(path, notes);
            if (machine.architecture == machine_at(SYLVITE_SIMD_BASELINE).architecture) {
                knobs_[{record.pipeline, machine.level}] = knobs;
            }
        } catch (const Error &error) {
            std::cerr << message("cannot use the schedule {}: {}; using the default\n",
                                 path.native(), error.what());
        }
    }
}

GroupKnobs PrebuiltRecords::knobs_for(const Operator &op, const Prebuilt &kernel, int level) const {
    const auto found = knobs_.find({title_of(op, kernel), level});
    return found != knobs_.end() ? found->second : GroupKnobs();
}

} // namespace sylvite::aot
