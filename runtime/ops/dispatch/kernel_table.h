// The prebuilt variants of a kernel. The build writes a table of them for each family.
#pragma once

#include "runtime/core/call.h"
#include "runtime/core/error.h"

#include <algorithm>
#include <stdexcept>

namespace sylvite {

// What tells variants apart, such as a type and a storage order. Unused tags are empty.
using Tags = std::array<std::string_view, 3>;

template <typename Function>
struct Variant {
    Tags tags;
    std::array<Function *, SYLVITE_SIMD_AVX512 + 1> by_level; // Null where it was not built.
};

// The variant at the widest level that the call allows, or null.
template <typename Function, size_t count>
Function *find_kernel(const std::array<Variant<Function>, count> &table, const Call &call,
                      const Tags &tags) {
    const auto found = std::ranges::find(table, tags, &Variant<Function>::tags);
    for (int level = call.simd(); found != table.end() && level > 0; --level) {
        if (found->by_level[level] != nullptr) {
            return found->by_level[level];
        }
    }
    return nullptr;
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
    if (found == nullptr) {
        throw std::logic_error("no kernel was built for " + join(tags));
    }
    return found;
}

} // namespace sylvite
