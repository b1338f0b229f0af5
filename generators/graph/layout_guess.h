// Guesses from a tensor's sizes, and from their names, where it has its channels.
#pragma once

#include "runtime/catalogue/description/tensor_type.h"

namespace sylvite::language {

// Judges by the last three sizes, which nhwc takes for the height, width and channels.
bool looks_channels_first(const TensorType &type);

// This is true of most tensors with three axes or more, and of a list of points such as [n, 3].
bool looks_channels_last(const TensorType &type);

} // namespace sylvite::language
