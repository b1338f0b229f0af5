#pragma once

#include "runtime/core/call.h"
#include "runtime/core/image_view.h"

namespace sylvite {

// Fills `to` from a view of its type that is no smaller, whatever their strides and alignment.
void copy(Call &call, const ImageView &from, const ImageView &to);

// Likewise, but one holds halves and the other f32, and both may be on the call's device.
void copy_converted(Call &call, const ImageView &from, const ImageView &to);

} // namespace sylvite
