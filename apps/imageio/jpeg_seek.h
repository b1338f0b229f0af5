// Lets libjpeg start far down a JPEG, without first decoding all that lies above.
//
// A scan has no index, and libjpeg cannot be told where to begin, so even to skip rows takes it
// most of the time of decoding them. Here the place is found by a walk that reads only the lengths
// of the codes. libjpeg is then given the same scan with blank blocks in place of those above,
// which it skips in very little time.
#pragma once

#include "apps/imageio/jpeg_source.h"
#include "apps/imageio/jpeg_state.h"

namespace sylvite::io {

struct BlankedScan {
    std::string start;      // It stands for the scan's first bytes.
    int64_t resumed_at = 0; // The scan goes on from this offset in the file.
};

// `codec` has started on a file of one scan, whose data lie at `offset`, and has read none of them.
// All but a few of the first `mcus` minimum coded units are made blank, and the later ones decode
// exactly as before. It gives none for anything unusual or damaged, which is left to libjpeg.
std::optional<BlankedScan> blank_start_of_scan(const jpeg_decompress_struct &codec,
                                               const JpegSource &source, int64_t offset,
                                               int64_t mcus);

} // namespace sylvite::io
