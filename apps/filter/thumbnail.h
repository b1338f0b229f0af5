// The start of a chain, up to a resize that shrinks, run on a picture as its file stores it. Only
// the small result is then turned upright, and a JPEG need not be decoded at its full size.
#pragma once

#include "apps/filter/chain.h"
#include "apps/imageio/input_file.h"
#include "apps/jobs/times.h"

namespace sylvite {

struct Thumbnail {
    Tensor picture;   // It is upright.
    FittedChain rest; // These calls are still to be made.
};

// Reads the page. If this way would change the result or gain nothing, it gives none and reads
// nothing. With `decodes_fully`, no JPEG is shrunk while it is decoded.
std::optional<Thumbnail> make_thumbnail(const FittedChain &fitted, io::InputFile &file,
                                        bool decodes_fully, const Context &context, Times &times);

} // namespace sylvite
