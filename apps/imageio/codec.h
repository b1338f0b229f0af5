// What every file format offers: a header, and then rows from top to bottom.
#pragma once

#include "apps/imageio/files.h"
#include "runtime/ops/description/tensor_type.h"

#include <optional>

namespace sylvite::io {

constexpr int64_t kDefaultMaxPixels = int64_t{1} << 30;

struct Header {
    ElementType type = ElementType::u8;
    std::vector<int64_t> shape{}; // [h, w, c], except in .npy.
    std::string profile{};        // ICC.
    int orientation = 1;          // As in EXIF.
    bool is_fortran_order = false;

    // An array that is no image counts as one row.
    [[nodiscard]] int64_t rows() const {
        return (shape.size() == 2 || shape.size() == 3) && bytes() > 0 ? shape[0] : 1;
    }
    [[nodiscard]] int64_t row_bytes() const { return bytes() / rows(); }
    [[nodiscard]] int64_t bytes() const {
        Size product = size_of(type);
        for (const int64_t extent : shape) {
            product = product * extent;
        }
        return product.value();
    }
};

class Decoder {
public:
    Decoder() = default;
    Decoder(const Decoder &) = delete;
    Decoder &operator=(const Decoder &) = delete;
    virtual ~Decoder() = default;

    Header header;

    virtual void read_row(std::byte *row) = 0;
    // After the last row, refuses a file that does not end as it should.
    virtual void finish() {}
};

class Encoder {
public:
    Encoder() = default;
    Encoder(const Encoder &) = delete;
    Encoder &operator=(const Encoder &) = delete;
    virtual ~Encoder() = default;

    virtual void write_row(const std::byte *row) = 0;
    virtual void finish() {}
};

// A decoder calls this before it allocates.
inline void require_within_limit(int64_t height, int64_t width, int64_t max_pixels) {
    require_supported(
        Size(height) * width <= max_pixels,
        "it is {} x {}, but the limit is {} pixels, which sylvite-filter's --max-pixels sets",
        height, width, max_pixels);
}

// From an EXIF block, with or without its "Exif" prefix. It is 1 unless the block says otherwise.
int exif_orientation(std::string_view block);

// The file must outlive the codec. An encoder is given a header that its format can hold.
using OpenDecoder = std::unique_ptr<Decoder>(std::FILE *file, int64_t max_pixels);
using OpenEncoder = std::unique_ptr<Encoder>(std::FILE *file, const Header &header,
                                             std::optional<int> quality);

OpenDecoder flo_decoder, jpeg_decoder, npy_decoder, png_decoder, tiff_decoder, webp_decoder;
OpenEncoder flo_encoder, jpeg_encoder, npy_encoder, png_encoder, tiff_encoder, webp_encoder;

} // namespace sylvite::io
