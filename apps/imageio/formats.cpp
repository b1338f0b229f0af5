#include "apps/imageio/formats.h"

#include <algorithm>
#include <cctype>

namespace sylvite::io {
namespace {

using namespace std::string_view_literals;

const std::vector<Format> &formats() {
    using enum Format::Content;
    static const std::vector<Format> all{
        {.names = {"png"},
         .magics = {"\x89PNG"},
         .decoder = png_decoder,
         .encoder = png_encoder,
         .palettes = Format::Palettes::any,
         .holds_16_bits = true},
        {{"jpg", "jpeg", "jpe", "jfif"}, {"\xFF\xD8\xFF"}, jpeg_decoder, jpeg_encoder},
        {.names = {"tif", "tiff"},
         .magics = {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
         .decoder = tiff_decoder,
         .encoder = tiff_encoder,
         .palettes = Format::Palettes::opaque,
         .holds_16_bits = true,
         .holds_data = true,
         .holds_pages = true},
        {.names = {"webp"},
         .magics = {"RIFF"},
         .decoder = webp_decoder,
         .encoder = webp_encoder,
         .is_always_rgb = true},
        {{"npy"}, {"\x93NUM"}, npy_decoder, npy_encoder, array},
        {{"flo"}, {"PIEH"}, flo_decoder, flo_encoder, flow}};
    return all;
}

} // namespace

std::vector<std::string> format_names(bool with_aliases) {
    std::vector<std::string> names;
    for (const Format &format : formats()) {
        names.insert(names.end(), format.names.begin(),
                     with_aliases ? format.names.end() : format.names.begin() + 1);
    }
    return names;
}

const Format *format_named(std::string name) {
    for (char &letter : name) {
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    const auto found = std::ranges::find_if(formats(), [&](const Format &format) {
        return std::ranges::count(format.names, name) > 0;
    });
    return found != formats().end() ? &*found : nullptr;
}

const Format *format_by_extension(const std::filesystem::path &path) {
    return path.has_extension() ? format_named(path.extension().native().substr(1)) : nullptr;
}

const Format &format_by_content(std::FILE *file) {
    // A pipe cannot seek, but glibc and musl take back this many bytes.
    const std::string start = read_up_to(file, 4);
    for (auto byte = start.rbegin(); byte != start.rend(); ++byte) {
        require_done(std::ungetc(static_cast<unsigned char>(*byte), file) != EOF);
    }
    require(!start.empty(), "it is empty");
    for (const Format &format : formats()) {
        for (const std::string_view magic : format.magics) {
            if (start.starts_with(magic)) {
                return format;
            }
        }
    }
    refuse("its content is not {}", join(format_names(false), " or "));
}

} // namespace sylvite::io
