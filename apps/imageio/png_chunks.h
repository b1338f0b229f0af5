// A PNG as a list of chunks. libpng knows no animation, and reaches the metadata that follows the
// pixels only after them, so the decoder gives it a stream that is put together from these.
#pragma once

#include "apps/imageio/codec.h"

#include <functional>

namespace sylvite::io {

struct PngChunks {
    struct Chunk {
        std::string name;
        uint64_t offset, bytes; // Of its data.
    };

    // Stops in silence at any damage, which libpng will report.
    explicit PngChunks(std::FILE *file);

    SeekableFile file;
    std::vector<Chunk> chunks; // Without the IDAT chunks that follow the first.
    uint64_t pixels_offset;    // Where the first IDAT chunk starts.

    [[nodiscard]] std::string data_of(const Chunk &chunk) const {
        return file.read(chunk.offset, chunk.bytes);
    }
    // The data of the first of that name, or nothing.
    [[nodiscard]] std::string data_of(std::string_view name) const;

    // All that comes before the pixels, and then the metadata that comes after them.
    [[nodiscard]] std::string head() const;

    // Its frames if it is an animation, and otherwise 0.
    [[nodiscard]] int64_t frames() const;
};

// Decodes a whole PNG in memory, whose checksums are not to be trusted, to grey or RGB.
using OpenPngFrame = std::function<std::unique_ptr<Decoder>(std::string png)>;

// One frame of an animated PNG, as it is shown over those before it.
std::unique_ptr<Decoder> png_frame_decoder(const PngChunks &png, const Reading &reading,
                                           const OpenPngFrame &open);

} // namespace sylvite::io
