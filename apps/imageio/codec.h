// What every file format offers: a header, and then rows from top to bottom.
#pragma once

#include "apps/imageio/files.h"
#include "apps/imageio/metadata.h"

#include <algorithm>
#include <optional>

namespace sylvite::io {

constexpr int64_t kDefaultMaxPixels = int64_t{1} << 30;

// What the first channels of a stored pixel are. Lab's a and b are offset to be unsigned.
enum class ColourModel : uint8_t { plain, indexed, cmyk, lab };

struct Palette {
    using Colour = std::array<uint8_t, 4>; // RGBA.

    std::vector<Colour> colours{};
    int bits = 8;           // Of an index.
    size_t alpha_count = 0; // How many of the first colours state an alpha.

    [[nodiscard]] bool has_alpha() const { return alpha_count > 0; }
};

// How a file's pixels were compressed, which a result in the same format follows.
struct Compression {
    uint16_t tiff_scheme = 1, tiff_predictor = 1; // TIFF's numbers, of which 1 is none.
    bool is_bilevel_tiff = false;
    // Its readers take uncompressed pages to lie end to end, and libtiff puts a directory between.
    bool is_described_stack = false;
    bool is_lossy_webp = false;
};

// The pictures of a file that has several.
struct Sequence {
    // A JPEG's first view stands for the file, which is not so of a page or a frame.
    enum class Kind : uint8_t { pages, frames, views };

    Kind kind = Kind::pages;
    int64_t count = 1;
    // Anything else of value that is not read, as in "a video". It is empty if there is nothing.
    std::string_view unread{};
};

struct Header {
    ElementType type = ElementType::u8;
    std::vector<int64_t> shape{}; // [h, w, c], except in .npy.
    int orientation = 1;          // As in EXIF.
    bool is_fortran_order = false;
    ColourModel model = ColourModel::plain;
    Palette palette{};
    Meaning meaning{}; // Of the picture as it is stored, before it is turned upright.
    Metadata metadata{};
    Compression compression{};
    Sequence sequence{};

    // The header of a picture with the usual bands.
    static Header of_picture(ElementType type, int64_t height, int64_t width, int64_t channels) {
        return {.type = type,
                .shape = {height, width, channels},
                .meaning = Meaning::of(type, Bands::usual(channels))};
    }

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

// How a JPEG is coded, which decides how fast and how faithfully it can be read at a smaller size.
struct DctCoding {
    double bits_per_pixel;
    double quantiser; // The mean step between the values that a coefficient of brightness can have.
    // When it is shrunk, colour is at most this many times as coarse as brightness.
    int colour_coarseness;
    bool is_one_scan; // Rows then come as the file is read, and can be skipped without being made.
};

class Decoder {
public:
    Decoder() = default;
    Decoder(const Decoder &) = delete;
    Decoder &operator=(const Decoder &) = delete;
    virtual ~Decoder() = default;

    Header header;

    virtual void read_row(std::byte *row) = 0;
    // Passes over up to `count` rows, if it has a faster way than to read them. Returns how many.
    virtual int64_t skip_rows(int64_t /*count*/) { return 0; }
    // After the last row, refuses a file that does not end as it should.
    virtual void finish() {}
    // In a format that holds pages, goes on to the next one and its header.
    virtual void next_page() {}

    // Only a JPEG has these two. Before any row is read, the first makes the file readable by
    // several decoders at once, and rows must then come from those that the second gives. Each of
    // their pixels is the mean of `shrink` x `shrink`, which is 1, 2, 4 or 8. This must outlive
    // them.
    virtual std::optional<DctCoding> share() { return std::nullopt; }
    [[nodiscard]] virtual std::unique_ptr<Decoder> reopened(int /*shrink*/) const {
        return nullptr;
    }
};

class Encoder {
public:
    Encoder() = default;
    Encoder(const Encoder &) = delete;
    Encoder &operator=(const Encoder &) = delete;
    virtual ~Encoder() = default;

    virtual void write_row(const std::byte *row) = 0;
    // In a format that holds pages, ends one and begins the next.
    virtual void next_page(const Header & /*header*/) {}
    virtual void finish() {}
};

struct Reading {
    int64_t max_pixels = kDefaultMaxPixels;
    std::optional<int64_t> page{}; // Or frame, or view, from 0.

    // A decoder calls this before it allocates.
    void require_within_limit(int64_t height, int64_t width) const {
        require_supported(Size(height) * width <= max_pixels,
                          "it is {} x {}, but the limit is {} pixels, which --max-pixels sets",
                          height, width, max_pixels);
    }

    // The page to read, which must be one of `count`.
    [[nodiscard]] int64_t page_of(int64_t count) const {
        require(page.value_or(0) < count, "--page is {}, but pages count from 0, and it has {}",
                page.value_or(0), count);
        return page.value_or(0);
    }
};

// The file must outlive the codec. An encoder is given a header that its format can hold.
using OpenDecoder = std::unique_ptr<Decoder>(std::FILE *file, const Reading &reading);
using OpenEncoder = std::unique_ptr<Encoder>(std::FILE *file, const Header &header,
                                             std::optional<int> quality);

OpenDecoder flo_decoder, jpeg_decoder, npy_decoder, png_decoder, tiff_decoder, webp_decoder;
OpenEncoder flo_encoder, jpeg_encoder, npy_encoder, png_encoder, tiff_encoder, webp_encoder;

// Of JPEG, and of WebP where it is lossy.
constexpr int kDefaultQuality = 90;

} // namespace sylvite::io
