#include "apps/imageio/tiff_pages.h"

#include "apps/imageio/stack_description.h"

namespace sylvite::io {
namespace {

constexpr uint16_t kMetaMorphPlanes = 33629;
constexpr uint16_t kPhotoshopLayers = 37724;

// The slices that follow the first with no directories of their own.
int64_t contiguous_slices(const TiffHandle &tiff) {
    const uint64_t offset = TIFFCurrentDirOffset(tiff);
    const int64_t samples =
        (Size(tiff.field<uint32_t>(TIFFTAG_IMAGELENGTH)) *
         tiff.field<uint32_t>(TIFFTAG_IMAGEWIDTH) * tiff.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL))
            .value();
    const auto planes = static_cast<int64_t>(tiff.tags().entry(offset, kMetaMorphPlanes).count());
    const std::string description = tiff.tags().entry(offset, tags::kDescription).text();
    const int64_t slices = std::max(planes, slices_described(description, samples));
    // Programs that save one slice of a stack often leave the stack's description on it.
    const double bytes =
        static_cast<double>(samples) * tiff.field<uint16_t>(TIFFTAG_BITSPERSAMPLE) / 8;
    const bool has_more = tiff.field<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
                          TIFFIsTiled(tiff) == 0 &&
                          static_cast<double>(TIFFGetStrileOffset(tiff, 0)) + 2 * bytes <=
                              static_cast<double>(tiff.size());
    return has_more ? slices : 1;
}

} // namespace

TiffPages::TiffPages(const TiffHandle &tiff) {
    const uint64_t first = TIFFCurrentDirOffset(tiff);
    std::vector<uint64_t> below_previews;
    for (bool is_read = true; is_read;) {
        uint16_t count = 0;
        const uint64_t *below = nullptr;
        if ((tiff.field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0 &&
            TIFFGetField(tiff, TIFFTAG_SUBIFD, &count, &below) != 0) {
            below_previews.insert(below_previews.end(), below, below + count);
        }
        add_current(tiff);
        const bool is_last = TIFFLastDirectory(tiff) != 0;
        is_read = !is_last && TIFFReadDirectory(tiff) != 0;
        is_cut_short = !is_last && !is_read;
    }
    for (const uint64_t offset : below_previews) {
        tiff.go_to(offset);
        add_current(tiff);
    }
    if (directories_.empty()) {
        directories_ = {first};
        ends_ = {1};
    }
    if (count() == 1) {
        tiff.go_to(directories_[0]);
        ends_[0] = contiguous_slices(tiff);
    }
}

void TiffPages::add_current(const TiffHandle &tiff) {
    const auto kind = tiff.field<uint32_t>(TIFFTAG_SUBFILETYPE);
    const uint64_t offset = TIFFCurrentDirOffset(tiff);
    if ((kind & FILETYPE_MASK) != 0) {
        unread = "a transparency mask";
    } else if ((kind & FILETYPE_REDUCEDIMAGE) == 0) {
        directories_.push_back(offset);
        ends_.push_back((ends_.empty() ? 0 : ends_.back()) +
                        std::max<int64_t>(tiff.field<uint32_t>(TIFFTAG_IMAGEDEPTH), 1));
        // A test that wants no entry reads none of their values.
        std::ignore = tiff.tags().directory(offset, Tag::Directory::main, [&](uint16_t id) {
            unread = id == kPhotoshopLayers ? "layers" : unread;
            return false;
        });
    }
}

TiffPage TiffPages::operator[](int64_t page) const {
    const auto index = std::ranges::upper_bound(ends_, page) - ends_.begin();
    const int64_t begin = index > 0 ? ends_.at(index - 1) : 0;
    return {directories_.at(index), page - begin, ends_.at(index) - begin};
}

} // namespace sylvite::io
