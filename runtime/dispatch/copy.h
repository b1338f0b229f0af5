#pragma once

#include "runtime/core/call.h"
#include "runtime/core/image_view.h"

namespace sylvite {

// Fills `to` from a view of its type that is no smaller, whatever their strides and alignment.
void copy(Call &call, const ImageView &from, const ImageView &to);

void clear(Call &call, const ImageView &image);

// The same type and size with no gaps and no data, as planes unless `storage` interleaves.
ImageView densely_stored(const ImageView &image, Storage storage);
size_t bytes_of_dense(const ImageView &image);

} // namespace sylvite
