#include "generators/emit/prebuilt_records.h"

#include "generators/emit/machines.h"
#include "generators/fusion/record_keys.h"

#include <iostream>

namespace sylvite::aot {
namespace {

bool is_a_kernel(const std::string &title, bool on_device) {
    const Operator *op = find_operator(title.substr(0, title.find('(')));
    return op != nullptr &&
           std::ranges::any_of(variants_of(*op, on_device), [&](const ListedVariant &listed) {
               return listed.title() == title;
           });
}

void report(const std::filesystem::path &path, const Error &error) {
    std::cerr << message("cannot use the schedule {}: {}; using the default\n", path.native(),
                         error.what());
}

} // namespace

GroupKnobs PrebuiltRecord::knobs(const ListedVariant &listed, const Halide::Target &target) const {
    try {
        Signature signature;
        fusion::Notes notes;
        const PrebuiltDefinition usual = define_prebuilt(signature, listed, target);
        require(usual.has_knobs(), "its kernel has no knobs");
        const GroupKnobs found = prebuilt_knobs(record, usual.choices.stage_keys, notes);
        require(found.scheduler.empty(), "it names a scheduler");
        std::cerr << fusion::notes_text(path, notes);
        return found;
    } catch (const Error &error) {
        report(path, error);
        return {};
    }
}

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
            require(is_a_kernel(record.pipeline, machine.hardware.is_device()),
                    "no prebuilt kernel for {} is called {}", record.target, record.pipeline);
            // A kernel that keeps the default can still be shared between operators.
            if (machine.hardware.architecture == kHostArchitecture &&
                !record.forward.groups.empty()) {
                records_[{record.pipeline, machine.hardware.index()}] = {path, record};
            }
        } catch (const Error &error) {
            report(path, error);
        }
    }
}

const PrebuiltRecord *PrebuiltRecords::find(const ListedVariant &listed,
                                            const KernelTarget &target) const {
    const auto found = records_.find({listed.title(), target.index()});
    return found != records_.end() ? &found->second : nullptr;
}

} // namespace sylvite::aot
