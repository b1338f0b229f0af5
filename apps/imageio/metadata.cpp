#include "apps/imageio/metadata.h"

#include "apps/imageio/xmp.h"

#include <algorithm>
#include <cmath>

namespace sylvite::io {
namespace {

using Directory = Tag::Directory;

constexpr uint16_t kXResolution = 282, kYResolution = 283, kResolutionUnit = 296;
constexpr uint16_t kSubjectArea = 37396, kMakerNote = 37500, kSubjectLocation = 41492;
constexpr uint16_t kColorSpace = 40961, kPixelWidth = 40962, kPixelHeight = 40963;
constexpr uint16_t kNoData = 42113;

template <typename Value, size_t count>
bool is_among(const Value &value, const std::array<Value, count> &values) {
    return std::ranges::find(values, value) != values.end();
}

// Makers hide previews in their notes.
bool holds_jpeg(const Tag &tag) {
    return tag.bytes.size() > 256 && tag.bytes.find("\xFF\xD8\xFF") != std::string::npos;
}

bool is_inherited(const Tag &tag, MetadataChoice choice, const Meaning &result) {
    switch (tag.directory) {
    case Directory::main:
        return is_descriptive(tag.id) ||
               (is_geographic(tag.id) && (!result.has_moved || tag.id == kNoData));
    case Directory::exif:
        return !holds_jpeg(tag) && tag.id != tags::kInteroperabilityPointer &&
               (tag.id != kMakerNote || choice == MetadataChoice::all) &&
               (tag.id != kColorSpace || result.keeps_colour_space()) &&
               ((tag.id != kSubjectArea && tag.id != kSubjectLocation) || !result.has_moved);
    case Directory::gps:
        return choice == MetadataChoice::all;
    case Directory::interoperability:
        // All that it says is the colour space, which the profile gives.
        return false;
    }
    return false;
}

bool is_inherited(const Text &text, MetadataChoice choice) {
    using namespace std::string_view_literals;
    if (choice == MetadataChoice::all) {
        // ImageMagick copies other metadata into these, previews and the old size included.
        return !text.key.starts_with("Raw profile type") && !text.key.starts_with("exif:");
    }
    return is_among(std::string_view(text.key),
                    std::array{"Title"sv, "Author"sv, "Description"sv, "Copyright"sv,
                               "Creation Time"sv, "Software"sv, "Disclaimer"sv, "Warning"sv,
                               "Source"sv});
}

// IPTC's records are the byte 1C, two bytes that name the record, and a 16-bit length.
std::string iptc_record(std::string_view iptc, uint8_t number) {
    const auto byte = [&](size_t at) {
        return static_cast<size_t>(static_cast<uint8_t>(iptc[at]));
    };
    while (iptc.size() >= 5 && byte(0) == 0x1C) {
        const std::string_view value = iptc.substr(5, byte(3) << 8 | byte(4));
        if (byte(1) == 2 && byte(2) == number) {
            return std::string(value);
        }
        iptc.remove_prefix(5 + value.size());
    }
    return "";
}

// Author and rights may stand only in places that the result does not inherit, or cannot store.
void copy_credits(const Metadata &source, Metadata &kept) {
    struct Credit {
        uint16_t tag;
        const char *xmp;
        uint8_t iptc;
        std::string_view text;
    };
    for (const Credit &credit : {Credit{tags::kArtist, "dc:creator", 80, "Author"},
                                 Credit{tags::kCopyright, "dc:rights", 116, "Copyright"}}) {
        const Tag *tag = kept.find(Directory::main, credit.tag);
        const auto text = std::ranges::find(source.texts, credit.text, &Text::key);
        const std::array candidates{
            tag != nullptr ? tag->text() : "", text != source.texts.end() ? text->value : "",
            xmp_property(source.xmp, credit.xmp), iptc_record(source.iptc, credit.iptc)};
        const auto *found = std::ranges::find_if_not(candidates, &std::string::empty);
        if (found != candidates.begin() && found != candidates.end()) {
            kept.set(Tag::of_text(credit.tag, *found));
        }
    }
}

} // namespace

int Tag::size_of(uint16_t type) {
    constexpr std::array kSizes{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
    return type < kSizes.size() ? kSizes.at(type) : 0;
}

double Tag::number(size_t index) const {
    uint64_t value = 0;
    if (index < count()) {
        std::memcpy(&value, &bytes[index * size_of(type)], size_of(type));
    }
    if (type == kRational) {
        const auto below = static_cast<uint32_t>(value >> 32);
        return below != 0 ? static_cast<double>(static_cast<uint32_t>(value)) / below : 0;
    }
    return static_cast<double>(value);
}

const Tag *Metadata::find(Directory directory, uint16_t id) const {
    const auto found = std::ranges::find_if(
        tags, [&](const Tag &tag) { return tag.directory == directory && tag.id == id; });
    return found != tags.end() ? &*found : nullptr;
}

void Metadata::set(Tag tag) {
    std::erase_if(
        tags, [&](const Tag &old) { return old.directory == tag.directory && old.id == tag.id; });
    tags.push_back(std::move(tag));
}

int Metadata::orientation() const {
    const Tag *tag = find(Directory::main, tags::kOrientation);
    const double value = tag != nullptr ? tag->number() : 1;
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

std::optional<Density> Metadata::density() const {
    const auto number = [&](uint16_t id, double absent) {
        const Tag *tag = find(Directory::main, id);
        return tag != nullptr ? tag->number() : absent;
    };
    const double unit = number(kResolutionUnit, 2);
    return Density::of(number(kYResolution, 0), number(kXResolution, 0),
                       unit == 2   ? 1
                       : unit == 3 ? 2.54
                                   : 0);
}

void Metadata::set_density(const Density &density) {
    const auto fraction = [](double value) {
        const uint32_t below = value == std::round(value) ? 1 : 1000;
        return std::array{static_cast<uint32_t>(std::clamp(std::round(value * below), 1.0, 4e9)),
                          below};
    };
    set(Tag::of(Directory::main, kXResolution, Tag::kRational, fraction(density.across)));
    set(Tag::of(Directory::main, kYResolution, Tag::kRational, fraction(density.down)));
    set(Tag::of<uint16_t>(Directory::main, kResolutionUnit, Tag::kShort,
                          density.is_per_inch ? 2 : 1));
}

bool Metadata::marks_adobe_rgb() const {
    const Tag *space = find(Directory::exif, kColorSpace);
    const Tag *rule = find(Directory::interoperability, 1);
    const double number = space != nullptr ? space->number() : 0;
    return number == 2 || (number != 1 && rule != nullptr && rule->text() == "R03");
}

bool is_descriptive(uint16_t id) {
    // Document, description, make, model, page name, software, date, artist, computer, two
    // ratings, copyright, and Windows's title, comment, author, keywords and subject.
    return is_among(id, std::to_array<uint16_t>({269, 270, 271, 272, 285, 305, 306, 315, 316, 18246,
                                                 18249, 33432, 40091, 40092, 40093, 40094, 40095}));
}

bool is_geographic(uint16_t id) {
    // GeoTIFF's six tags, and GDAL's metadata, value for no data and rational polynomials.
    return is_among(id, std::to_array<uint16_t>(
                            {33550, 33922, 34264, 34735, 34736, 34737, 42112, kNoData, 50844}));
}

bool is_on_a_map(const Metadata &metadata) {
    return std::ranges::any_of(metadata.tags, [](const Tag &tag) {
        return tag.directory == Directory::main && is_geographic(tag.id) && tag.id != kNoData;
    });
}

Metadata inherited(const Metadata &source, MetadataChoice choice, const Meaning &result,
                   int64_t height, int64_t width) {
    Metadata kept{.is_big_endian = source.is_big_endian,
                  .cicp = result.keeps_colour_space() ? source.cicp : ""};
    if (choice == MetadataChoice::none) {
        return kept;
    }
    std::ranges::copy_if(source.tags, std::back_inserter(kept.tags),
                         [&](const Tag &tag) { return is_inherited(tag, choice, result); });
    std::ranges::copy_if(source.texts, std::back_inserter(kept.texts),
                         [&](const Text &text) { return is_inherited(text, choice); });
    for (const auto &[id, pixels] : {std::pair{kPixelHeight, height}, {kPixelWidth, width}}) {
        if (kept.find(Directory::exif, id) != nullptr) {
            kept.set(Tag::of(Directory::exif, id, Tag::kLong, static_cast<uint32_t>(pixels)));
        }
    }
    copy_credits(source, kept);
    if (choice == MetadataChoice::all) {
        kept.xmp = xmp_without_stale_properties(source.xmp);
        kept.iptc = source.iptc;
    }
    return kept;
}

} // namespace sylvite::io
