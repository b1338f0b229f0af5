#include "generators/emit/prebuilt_records.h"

#include "generators/emit/machines.h"
#include "generators/fusion/record.h"

#include <iostream>

namespace sylvite::aot {
namespace {

bool is_a_kernel(const std::string &title, bool on_device) {
    const Operator *op = find_operator(title.substr(0, title.find('(')));
    const Recipe recipe = op != nullptr ? recipe_of(*op) : Recipe{};
    return std::ranges::any_of(
        on_device ? recipe.on_device : recipe.prebuilt,
        [&](const Prebuilt &kernel) { return title_of(*op, kernel) == title; });
}

} // namespace

PrebuiltRecords::PrebuiltRecords(const std::filesystem::path &folder) {
    for (const std::filesystem::path &path : std::filesystem::directory_iterator(folder)) {
        if (path.extension() != ".json") {
            continue;
        }
        try {
            const std::vector<char> text = ir::read_entire_file(path);
            ScheduleRecord record = fusion::record_from_json({text.data(), text.size()});
            const Machine machine = machines_for(record.target).back();
            require(is_a_kernel(record.pipeline, is_device_level(machine.level)),
                    "no prebuilt kernel for {} is called {}", record.target, record.pipeline);
            require(record.forward.groups[0].scheduler.empty(), "it names a scheduler");
            if (machine.architecture == machine_at(SYLVITE_SIMD_BASELINE).architecture) {
                knobs_[{record.pipeline, machine.level}] = record.forward.groups[0];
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
