// A variant's row in the prebuilt table, in which names have become slots.
#pragma once

#include "generators/emit/prebuilt_kernel.h"

namespace sylvite::aot {

struct TableRow {
    ListedVariant listed;
    std::string name;
    std::vector<RequiredValue> condition, packs_if;
    std::vector<PassedScalar> scalars;

    // `passed` are those of its definition.
    TableRow(const ListedVariant &listed, const std::vector<NamedScalar> &passed);

    // It points into this row, and has no functions.
    [[nodiscard]] PrebuiltKernel kernel() const;
};

} // namespace sylvite::aot
