// The tuned schedules that the prebuilt kernels are built with.
#pragma once

#include "generators/emit/prebuilt_kernel.h"

namespace sylvite::aot {

class PrebuiltRecords {
public:
    // Reads every .json file in `folder`. One that suits no kernel is reported, and left out.
    explicit PrebuiltRecords(const std::filesystem::path &folder);

    // The default, if there is no record.
    [[nodiscard]] GroupKnobs knobs_for(const Operator &op, const Prebuilt &kernel, int level) const;

private:
    std::map<std::pair<std::string, int>, GroupKnobs> knobs_; // By title and level.
};

} // namespace sylvite::aot
