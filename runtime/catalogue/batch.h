// The arguments of batch_to_space and space_to_batch, in their two-axis form.
#pragma once

#include "runtime/catalogue/description/image_type.h"

namespace sylvite {

struct Blocks {
    Layout layout;
    int64_t height, width;
    int64_t top, bottom, left, right;
};

// `margins` is "crops" or "pads", and `rank` is the input's.
Blocks blocks_of(const Arguments &arguments, std::string_view margins, int rank);

} // namespace sylvite
