// The file formats. The content decides which on reading, and the extension on writing.
#pragma once

#include "apps/imageio/codec.h"

namespace sylvite::io {

struct Format {
    enum class Content : uint8_t { picture, flow, array };
    enum class Palettes : uint8_t { none, opaque, any };

    std::vector<std::string_view> names; // Its extensions, with no dot.
    std::vector<std::string_view> magics;
    OpenDecoder *decoder;
    OpenEncoder *encoder;
    Content content = Content::picture;
    Palettes palettes = Palettes::none;
    bool holds_16_bits = false;
    bool holds_data = false; // Samples of any real type, and any number of bands.
    bool holds_pages = false;
    bool is_always_rgb = false;
};

// Every format's names, or only the first of each.
std::vector<std::string> format_names(bool with_aliases);

// In any letter case. Null when there is none.
const Format *format_named(std::string name);
const Format *format_by_extension(const std::filesystem::path &path);

// Leaves the file where it was.
const Format &format_by_content(std::FILE *file);

} // namespace sylvite::io
