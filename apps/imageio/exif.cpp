// EXIF blocks, through libexif. The directory of the preview is never read.
#include "apps/imageio/metadata.h"

#include <libexif/exif-data.h>

#include <cstdlib>
#include <memory>

namespace sylvite::io {
namespace {

using Exif = std::unique_ptr<ExifData, void (*)(ExifData *)>;

// In the order of Tag::Directory.
constexpr std::array kDirectories{EXIF_IFD_0, EXIF_IFD_EXIF, EXIF_IFD_GPS,
                                  EXIF_IFD_INTEROPERABILITY};

template <typename Memory>
Memory *allocated(Memory *memory) {
    if (memory == nullptr) {
        throw std::bad_alloc();
    }
    return memory;
}

// By default libexif drops the tags that it does not know, and makes up those that it misses.
Exif new_exif() {
    Exif exif(allocated(exif_data_new()), exif_data_unref);
    exif_data_unset_option(exif.get(), EXIF_DATA_OPTION_IGNORE_UNKNOWN_TAGS);
    exif_data_unset_option(exif.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_set_option(exif.get(), EXIF_DATA_OPTION_DONT_CHANGE_MAKER_NOTE);
    return exif;
}

void add_entry(ExifContent *directory, const Tag &tag) {
    const std::unique_ptr<ExifEntry, void (*)(ExifEntry *)> entry(allocated(exif_entry_new()),
                                                                  exif_entry_unref);
    entry->tag = static_cast<ExifTag>(tag.id);
    entry->format = static_cast<ExifFormat>(tag.type);
    entry->components = tag.count();
    entry->data = static_cast<unsigned char *>(allocated(std::malloc(tag.bytes.size())));
    entry->size = tag.bytes.copy(reinterpret_cast<char *>(entry->data), tag.bytes.size());
    exif_content_add_entry(directory, entry.get());
}

} // namespace

void read_exif(std::string_view block, Metadata &metadata) {
    const std::string whole =
        std::string(block.starts_with(kExifPrefix) ? "" : kExifPrefix).append(block);
    const Exif exif = new_exif();
    exif_data_load_data(exif.get(), reinterpret_cast<const unsigned char *>(whole.data()),
                        whole.size());
    metadata.is_big_endian = exif_data_get_byte_order(exif.get()) == EXIF_BYTE_ORDER_MOTOROLA;
    exif_data_set_byte_order(exif.get(), EXIF_BYTE_ORDER_INTEL);
    for (size_t i = 0; i < kDirectories.size(); ++i) {
        const ExifContent &directory = *exif->ifd[kDirectories.at(i)];
        for (const ExifEntry *entry : std::span(directory.entries, directory.count)) {
            metadata.tags.push_back({static_cast<Tag::Directory>(i),
                                     static_cast<uint16_t>(entry->tag),
                                     static_cast<uint16_t>(entry->format),
                                     {entry->data, entry->data + entry->size}});
        }
    }
}

std::string exif_block(const Metadata &metadata) {
    const Exif exif = new_exif();
    exif_data_set_byte_order(exif.get(), EXIF_BYTE_ORDER_INTEL);
    bool is_empty = true;
    for (const Tag &tag : metadata.tags) {
        const bool is_of_tiff = tag.directory == Tag::Directory::main && is_geographic(tag.id);
        if (!is_of_tiff && tag.count() > 0 && tag.type <= EXIF_FORMAT_DOUBLE) {
            add_entry(exif->ifd[kDirectories.at(static_cast<size_t>(tag.directory))], tag);
            is_empty = false;
        }
    }
    if (is_empty) {
        return "";
    }
    if (metadata.is_big_endian) {
        exif_data_set_byte_order(exif.get(), EXIF_BYTE_ORDER_MOTOROLA);
    }
    unsigned char *block = nullptr;
    unsigned bytes = 0;
    exif_data_save_data(exif.get(), &block, &bytes);
    const std::unique_ptr<unsigned char, void (*)(void *)> owner(allocated(block), std::free);
    return {block, block + bytes};
}

} // namespace sylvite::io
