// The tuned schedules that the prebuilt kernels are built with.
#pragma once

#include "generators/emit/prebuilt_kernel.h"
#include "generators/fusion/record.h"

#include <filesystem>

namespace sylvite::aot {

struct PrebuiltRecord {
    std::filesystem::path path;
    fusion::ScheduleRecord record;

    // What of it applies to its kernel; the rest is reported. This defines the kernel, which moves
    // on Halide's count of names, so it belongs in the child that compiles that kernel.
    [[nodiscard]] GroupKnobs knobs(const ListedVariant &listed, const Halide::Target &target) const;
};

class PrebuiltRecords {
public:
    // Reads every .json file in `folder`. One that suits no kernel is reported, and left out.
    explicit PrebuiltRecords(const std::filesystem::path &folder);

    // Null if there is none.
    [[nodiscard]] const PrebuiltRecord *find(const ListedVariant &listed,
                                             const KernelTarget &target) const;

private:
    // They are keyed by title, and by the index of the target.
    std::map<std::pair<std::string, size_t>, PrebuiltRecord> records_;
};

} // namespace sylvite::aot
