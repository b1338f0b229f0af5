// The profile, the density and the metadata of a TIFF's current directory.
#pragma once

#include "apps/imageio/tiff_handle.h"

namespace sylvite::io {

void read_tiff_metadata(const TiffHandle &tiff, Header &header);

// Before the page's first row.
void write_tiff_metadata(const TiffHandle &tiff, const Header &header);

} // namespace sylvite::io
