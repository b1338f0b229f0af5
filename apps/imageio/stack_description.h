// ImageJ, tifffile and OME use a TIFF's description to say how its pages form a stack.
#pragma once

#include "apps/imageio/metadata.h"

namespace sylvite::io {

// How many slices of `samples` each the description promises. It is 1 for any other text.
int64_t slices_described(const std::string &description, int64_t samples);

// Removes a description of that kind which would mislead a reader of the result: one that does not
// have all the pages, or whose pages have another shape or type. It returns whether one is left.
bool revise_stack_description(Metadata &metadata, bool has_all_pages, bool has_same_samples);

} // namespace sylvite::io
