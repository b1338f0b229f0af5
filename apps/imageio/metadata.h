// What a file says about its picture beyond the picture's Meaning, and how much of that a result
// inherits.
#pragma once

#include "apps/picture/meaning.h"

#include <cstring>
#include <vector>

namespace sylvite::io {

// An entry of a TIFF directory, of which EXIF is made too.
struct Tag {
    enum class Directory : uint8_t { main, exif, gps, interoperability };
    // TIFF's numbers for the types that Sylvite itself reads or writes.
    static constexpr uint16_t kText = 2, kShort = 3, kLong = 4, kRational = 5;

    Directory directory;
    uint16_t id;
    uint16_t type;
    std::string bytes; // The values, little-endian.

    static Tag of_text(uint16_t id, const std::string &text) {
        return {Directory::main, id, kText, text + '\0'};
    }
    template <typename Value>
    static Tag of(Directory directory, uint16_t id, uint16_t type, const Value &value) {
        return {directory, id, type, {reinterpret_cast<const char *>(&value), sizeof value}};
    }

    // The bytes in one value, or 0 for a type that TIFF does not define.
    static int size_of(uint16_t type);
    [[nodiscard]] size_t count() const { return bytes.size() / std::max(size_of(type), 1); }
    // Value `index` of an unsigned integer or a fraction, or 0 where there is none.
    [[nodiscard]] double number(size_t index = 0) const;
    [[nodiscard]] std::string text() const { return bytes.substr(0, bytes.find('\0')); }
};

namespace tags {
constexpr uint16_t kDescription = 270, kOrientation = 274, kArtist = 315, kCopyright = 33432;
constexpr uint16_t kExifPointer = 34665, kGpsPointer = 34853, kInteroperabilityPointer = 40965;
} // namespace tags

// PNG's text chunks, and JPEG's comments under the key "Comment".
struct Text {
    std::string key, value;
    bool is_utf8 = false; // Otherwise it is Latin-1.
};

struct Metadata {
    std::vector<Tag> tags{};
    bool is_big_endian = false; // Of the EXIF block, whose maker note cannot be turned round.
    std::string xmp{}, iptc{};
    std::vector<Text> texts{};
    std::string cicp{}; // PNG's chunk of that name, which gives a colour space by its number.

    // Null when there is none.
    [[nodiscard]] const Tag *find(Tag::Directory directory, uint16_t id) const;
    void set(Tag tag);

    // As in EXIF. It is 1 unless a tag says otherwise.
    [[nodiscard]] int orientation() const;
    [[nodiscard]] std::optional<Density> density() const;
    void set_density(const Density &density);
    // A camera marks Adobe RGB in EXIF, and embeds no profile.
    [[nodiscard]] bool marks_adobe_rgb() const;
};

// Whether a tag of the main directory is among those that a result may inherit.
bool is_descriptive(uint16_t id);
// Whether it ties the pixels to places on a map, which only TIFF can store.
bool is_geographic(uint16_t id);
bool is_on_a_map(const Metadata &metadata);

enum class MetadataChoice : uint8_t {
    none,
    usual, // Date, camera, author, rights and GeoTIFF's tags.
    all,   // Also location, XMP, IPTC, the maker's note and other text.
};

// What a result of this meaning and size inherits. It never includes a preview.
Metadata inherited(const Metadata &source, MetadataChoice choice, const Meaning &result,
                   int64_t height, int64_t width);

// Adds the tags of an EXIF block, with or without its "Exif" prefix.
void read_exif(std::string_view block, Metadata &metadata);
// With that prefix, or empty if there is nothing to say.
std::string exif_block(const Metadata &metadata);
constexpr std::string_view kExifPrefix("Exif\0\0", 6);

} // namespace sylvite::io
