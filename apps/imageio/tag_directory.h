// TIFF's directories as raw entries. libtiff gives fractions only as floats, and passes over the
// directories of EXIF and of a JPEG's views, so metadata is copied through these.
#pragma once

#include "apps/imageio/metadata.h"

#include <functional>

namespace sylvite::io {

class TagReader {
public:
    // Gives the bytes at an offset from the TIFF header, and fewer past the end.
    using Read = std::function<std::string(uint64_t offset, uint64_t bytes)>;

    explicit TagReader(Read read);

    [[nodiscard]] bool is_big_endian() const { return is_big_endian_; }
    [[nodiscard]] uint64_t first_offset() const { return number(read_(word_, word_)); }
    // An unsigned integer in the file's byte order.
    [[nodiscard]] uint64_t number(std::string_view bytes) const;

    // The wanted entries of the directory at `offset`. Those that are damaged are left out.
    [[nodiscard]] std::vector<Tag> directory(uint64_t offset, Tag::Directory name,
                                             const std::function<bool(uint16_t)> &is_wanted) const;
    // One of a main directory's, which has no values if it is absent.
    [[nodiscard]] Tag entry(uint64_t offset, uint16_t id) const;

private:
    Read read_;
    bool is_big_endian_;
    size_t word_; // The bytes in an offset: 4, or 8 in BigTIFF.
};

// A little-endian directory and its values, to be stored at the even `offset`.
std::string directory_bytes(std::vector<Tag> entries, uint64_t offset, bool is_big_tiff);

} // namespace sylvite::io
