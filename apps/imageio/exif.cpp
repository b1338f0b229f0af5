#include "apps/imageio/codec.h"

#include <libexif/exif-data.h>

namespace sylvite::io {

int exif_orientation(std::string_view block) {
    constexpr std::string_view kPrefix("Exif\0\0", 6);
    const std::string whole = std::string(block.starts_with(kPrefix) ? "" : kPrefix).append(block);
    const std::unique_ptr<ExifData, void (*)(ExifData *)> data(
        exif_data_new_from_data(reinterpret_cast<const unsigned char *>(whole.data()),
                                whole.size()),
        exif_data_unref);
    const ExifEntry *entry =
        data != nullptr ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION)
                        : nullptr;
    if (entry == nullptr || entry->size < exif_format_get_size(entry->format)) {
        return 1;
    }
    const ExifByteOrder order = exif_data_get_byte_order(data.get());
    const int64_t value = entry->format == EXIF_FORMAT_SHORT  ? exif_get_short(entry->data, order)
                          : entry->format == EXIF_FORMAT_LONG ? exif_get_long(entry->data, order)
                                                              : 1;
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

} // namespace sylvite::io
