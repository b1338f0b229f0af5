#include "apps/imageio/tiff_metadata.h"

#include <unistd.h>

namespace sylvite::io {
namespace {

using Directory = Tag::Directory;

constexpr std::array kPointers{std::pair{Directory::exif, tags::kExifPointer},
                               std::pair{Directory::gps, tags::kGpsPointer}};

bool is_copied(const Tag &tag) {
    return tag.directory == Directory::main && (is_descriptive(tag.id) || is_geographic(tag.id));
}

// libtiff adds its own data at the end of the file too, wherever that is by then.
uint64_t append_directory(const TiffHandle &tiff, const std::vector<Tag> &entries) {
    const off_t end = lseek(TIFFFileno(tiff), 0, SEEK_END);
    const off_t offset = end + end % 2;
    const std::string bytes = directory_bytes(entries, offset, TIFFIsBigTIFF(tiff) != 0);
    require_done(end >= 0 &&
                 pwrite(TIFFFileno(tiff), bytes.data(), bytes.size(), offset) == std::ssize(bytes));
    return offset;
}

void set_tag(const TiffHandle &tiff, const Tag &tag) {
    const auto type = static_cast<TIFFDataType>(tag.type);
    const TIFFField *known = TIFFFindField(tiff, tag.id, TIFF_ANY);
    if (known == nullptr && type != TIFF_RATIONAL && type != TIFF_SRATIONAL) {
        static std::string name = "copied";
        const TIFFFieldInfo field{tag.id, TIFF_VARIABLE2, TIFF_VARIABLE2, type, FIELD_CUSTOM, 1,
                                  1,      name.data()};
        TIFFMergeFieldInfo(tiff, &field, 1);
        known = TIFFFindField(tiff, tag.id, TIFF_ANY);
    }
    if (known == nullptr || TIFFFieldDataType(known) != type) {
        return;
    }
    if (TIFFFieldPassCount(known) != 0) {
        TIFFSetField(tiff, tag.id, static_cast<uint32_t>(tag.count()), tag.bytes.data());
    } else if (type == TIFF_ASCII) {
        TIFFSetField(tiff, tag.id, tag.bytes.c_str());
    }
}

void set_block(const TiffHandle &tiff, uint32_t id, const std::string &block) {
    if (!block.empty()) {
        const int unit = std::max(TIFFDataWidth(TIFFFieldDataType(TIFFFieldWithTag(tiff, id))), 1);
        const std::string padded = block + std::string(unit - 1, '\0');
        TIFFSetField(tiff, id, static_cast<uint32_t>(padded.size() / unit), padded.data());
    }
}

} // namespace

void read_tiff_metadata(const TiffHandle &tiff, Header &header) {
    const TagReader reader = tiff.tags();
    const uint64_t offset = TIFFCurrentDirOffset(tiff);
    Metadata &metadata = header.metadata;
    metadata.is_big_endian = reader.is_big_endian();
    metadata.tags = reader.directory(offset, Directory::main, [](uint16_t id) {
        return is_descriptive(id) || is_geographic(id) || id == tags::kOrientation ||
               id == TIFFTAG_XRESOLUTION || id == TIFFTAG_YRESOLUTION ||
               id == TIFFTAG_RESOLUTIONUNIT;
    });
    const auto add = [&](Directory name, const Tag &pointer) {
        const auto at =
            static_cast<uint64_t>(std::min(pointer.number(), static_cast<double>(tiff.size())));
        std::ranges::move(reader.directory(at, name, [](uint16_t) { return true; }),
                          std::back_inserter(metadata.tags));
    };
    for (const auto &[name, pointer] : kPointers) {
        add(name, reader.entry(offset, pointer));
    }
    if (const Tag *pointer = metadata.find(Directory::exif, tags::kInteroperabilityPointer)) {
        add(Directory::interoperability, Tag(*pointer));
    }
    metadata.xmp = reader.entry(offset, TIFFTAG_XMLPACKET).bytes;
    // IPTC is bytes, though it is often declared as longs, which must not be turned round.
    Tag iptc = reader.entry(offset, TIFFTAG_RICHTIFFIPTC);
    if (reader.is_big_endian() && iptc.type == Tag::kLong) {
        TIFFSwabArrayOfLong(reinterpret_cast<uint32_t *>(iptc.bytes.data()),
                            static_cast<tmsize_t>(iptc.count()));
    }
    metadata.iptc = std::move(iptc.bytes);
    header.orientation = metadata.orientation();
    header.meaning.density = metadata.density();
    header.meaning.profile = reader.entry(offset, TIFFTAG_ICCPROFILE).bytes;
}

void write_tiff_metadata(const TiffHandle &tiff, const Header &header) {
    const Metadata &metadata = header.metadata;
    for (const Tag &tag : metadata.tags) {
        if (is_copied(tag)) {
            set_tag(tiff, tag);
        }
    }
    for (const auto &[name, pointer] : kPointers) {
        std::vector<Tag> entries = metadata.tags;
        std::erase_if(entries, [name = name](const Tag &tag) { return tag.directory != name; });
        if (!entries.empty()) {
            TIFFSetField(tiff, pointer, append_directory(tiff, entries));
        }
    }
    set_block(tiff, TIFFTAG_ICCPROFILE, header.meaning.profile);
    set_block(tiff, TIFFTAG_XMLPACKET, metadata.xmp);
    set_block(tiff, TIFFTAG_RICHTIFFIPTC, metadata.iptc);
    if (const std::optional<Density> &density = header.meaning.density) {
        TIFFSetField(tiff, TIFFTAG_XRESOLUTION, density->across);
        TIFFSetField(tiff, TIFFTAG_YRESOLUTION, density->down);
        TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT,
                     density->is_per_inch ? RESUNIT_INCH : RESUNIT_NONE);
    }
}

} // namespace sylvite::io
