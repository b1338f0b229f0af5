#pragma once

#include "runtime/core/call.h"
#include "runtime/ops/dispatch/image_view.h"

namespace sylvite {

// Fills `to` from a view of its type that is no smaller, whatever their strides and alignment.
void copy(Call &call, const ImageView &from, const ImageView &to);

inline bool is_aligned(const ImageView &view) {
    return (reinterpret_cast<uintptr_t>(view.data) & (size_of(view.type) - 1)) == 0;
}

} // namespace sylvite
