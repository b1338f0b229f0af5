// These tell whether tensors share memory.
#pragma once

#include "runtime/core/view.h"

namespace sylvite {

// Says whether a byte belongs to both. Halves, channels or alternate rows of one array do not
// overlap. Strides so entangled that a few thousand steps cannot tell count as overlapping.
bool overlap(const View &a, const View &b);

// Says whether two indices may name one element. They cannot if each stride steps past all smaller
// ones.
bool overlaps_itself(const View &view);

// Says whether both views name the same element at every index.
bool same_elements(const View &a, const View &b);

// These refuse an output that overlaps itself, or another tensor.
void require_distinct_elements(const View &output, std::string_view name);
void require_apart(const View &output, std::string_view name, const View &other,
                   std::string_view other_name);

} // namespace sylvite
