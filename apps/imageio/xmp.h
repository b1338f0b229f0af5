// XMP packets. Properties go by their customary prefixes, as in dc:rights.
#pragma once

#include <string>

namespace sylvite::io {

// The property's text, with the entries of a list joined. It is empty where there is none.
std::string xmp_property(const std::string &packet, const char *name);

// What the packet says that a JPEG holds besides its pictures, as in "a video". It may be empty.
std::string_view content_announced_by(const std::string &packet);

// Leaves out previews, and what describes the old file's pixels or the data that followed them.
// A packet that is not XML cannot be searched for those, and so gives nothing.
std::string xmp_without_stale_properties(const std::string &packet);

} // namespace sylvite::io
