// The prebuilt variants of a kernel. The build writes a table of them for each family.
#pragma once

#include "runtime/base/error.h"
#include "runtime/core/call.h"

#include <algorithm>

namespace sylvite {

// What tells variants apart, such as a type and a storage order. Unused tags are empty.
using Tags = std::array<std::string_view, 3>;

template <typename Function>
struct Variant {
    Tags tags;
    std::array<Function *, kLevelCount> by_level; // Null where it was not built.
};

inline void require_built(bool found, const Call &call) {
    if (!found) {
        throw Error(SYLVITE_UNSUPPORTED,
                    call.is_on_device()
                        ? message("this build has no kernels for {}", name_of(call.device()))
                        : message("this build has no kernel for SIMD level {}", call.level()));
    }
}

// The function of the widest level that the call allows, or null.
template <typename ByLevel>
auto *at_widest_level(const ByLevel &by_level, const Call &call) {
    int level = call.level();
    while (level > 0 && !is_device_level(level) && by_level.at(level) == nullptr) {
        --level;
    }
    return by_level.at(level);
}

template <typename Function, size_t count>
Function *find_kernel(const std::array<Variant<Function>, count> &table, const Call &call,
                      const Tags &tags) {
    const auto found = std::ranges::find(table, tags, &Variant<Function>::tags);
    return found != table.end() ? at_widest_level(found->by_level, call) : nullptr;
}

// A variant that must exist. The third tag names a special form, which gives way to the general
// one.
template <typename Function, size_t count>
Function *kernel(const std::array<Variant<Function>, count> &table, const Call &call,
                 const Tags &tags) {
    Function *found = find_kernel(table, call, tags);
    if (found == nullptr) {
        found = find_kernel(table, call, {tags[0], tags[1]});
    }
    require_built(found != nullptr, call);
    return found;
}

} // namespace sylvite
