// Grey and RGB samples of whole bytes are read as stored. libtiff renders the rest as 8 bits.
#include "apps/imageio/tiff_handle.h"
#include "sylvite/tensor.hpp"

#include <cmath>
#include <cstring>
#include <functional>

namespace sylvite::io {
namespace {

// Undoes TIFF's "associated alpha", by which colour is stored multiplied.
template <typename Sample>
void divide_by_alpha(std::byte *row, const Header &header) {
    const double white = white_of(header.type);
    const int64_t colours = header.shape[2] - 1;
    auto *pixel = reinterpret_cast<Sample *>(row);
    for (int64_t x = 0; x < header.shape[1]; ++x, pixel += colours + 1) {
        for (int64_t c = 0; c < colours && pixel[colours] > 0; ++c) {
            const double plain = pixel[c] * white / pixel[colours];
            pixel[c] = static_cast<Sample>(
                std::is_integral_v<Sample> ? std::round(std::min(plain, white)) : plain);
        }
    }
}

class TiffDecoder : public Decoder {
public:
    // Not mapped, so that what has been read takes no memory; and one long strip is cut up.
    TiffDecoder(std::FILE *file, int64_t max_pixels) : tiff_(file, "rmC") {
        require_one_page();
        const int64_t width = tiff_.field<uint32_t>(TIFFTAG_IMAGEWIDTH);
        const int64_t height = tiff_.field<uint32_t>(TIFFTAG_IMAGELENGTH);
        const int64_t samples = tiff_.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
        require(width > 0 && height > 0, "its header gives a size of {} x {}", height, width);
        require_within_limit(height, width, max_pixels);
        is_tiled_ = TIFFIsTiled(tiff_) != 0;
        block_width_ = is_tiled_ ? tiff_.field<uint32_t>(TIFFTAG_TILEWIDTH) : width;
        block_height_ =
            is_tiled_ ? tiff_.field<uint32_t>(TIFFTAG_TILELENGTH)
                      : std::min<int64_t>(tiff_.field<uint32_t>(TIFFTAG_ROWSPERSTRIP), height);
        // Small pictures come in tiles larger than themselves.
        require_supported(block_width_ > 0 && block_height_ > 0 &&
                              block_width_ <=
                                  std::max<int64_t>(max_pixels, 1 << 20) / block_height_,
                          "its tiles are {} x {}, but the limit is {} pixels", block_height_,
                          block_width_, max_pixels);
        header.shape = {height, width, samples};
        choose_samples();
        const int orientation = tiff_.field<uint16_t>(TIFFTAG_ORIENTATION);
        header.orientation = orientation >= 1 && orientation <= 8 ? orientation : 1;
        char *profile = nullptr;
        if (uint32_t bytes = 0; TIFFGetField(tiff_, TIFFTAG_ICCPROFILE, &bytes, &profile) != 0) {
            header.profile.assign(profile, bytes);
        }
    }

    void read_row(std::byte *row) override {
        const int64_t bytes = header.row_bytes();
        if (renderer_ == nullptr && !is_tiled_ && planes_ == 1) {
            TiffHandle::checked([&] { return TIFFReadScanline(tiff_, row, next_row_) > 0; });
        } else {
            if (next_row_ % block_height_ == 0) {
                read_band();
            }
            std::memcpy(row, band_.data<std::byte>() + next_row_ % block_height_ * bytes, bytes);
        }
        ++next_row_;
        if (is_negative_) {
            std::transform(row, row + bytes, row, std::bit_not());
        }
        if (divide_by_alpha_ != nullptr) {
            divide_by_alpha_(row, header);
        }
    }

private:
    // Further directories may hold previews and masks.
    void require_one_page() const {
        if (TIFFLastDirectory(tiff_) != 0) {
            return;
        }
        while (TIFFReadDirectory(tiff_) != 0) {
            require_supported((tiff_.field<uint32_t>(TIFFTAG_SUBFILETYPE) &
                               (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0,
                              "it has several pages, and all but the first would be lost");
        }
        TIFFSetDirectory(tiff_, 0);
    }

    void choose_samples() {
        using enum ElementType;
        const int64_t samples = header.shape[2];
        const int bits = tiff_.field<uint16_t>(TIFFTAG_BITSPERSAMPLE);
        const int format = tiff_.field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
        uint16_t colours = PHOTOMETRIC_MINISBLACK;
        TIFFGetField(tiff_, TIFFTAG_PHOTOMETRIC, &colours);
        uint16_t extras = 0;
        const uint16_t *meanings = nullptr;
        TIFFGetFieldDefaulted(tiff_, TIFFTAG_EXTRASAMPLES, &extras, &meanings);
        require_supported(samples >= 1 && samples <= 4,
                          "it has {} samples in a pixel, but the most is 4", samples);
        const bool is_plain_negative =
            colours == PHOTOMETRIC_MINISWHITE && samples == 1 && format == SAMPLEFORMAT_UINT;
        if (bits < 8 || !(colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_RGB ||
                          is_plain_negative)) {
            require_supported(extras == 0, "it has alpha, which is read only with grey or RGB");
            start_renderer();
            header.shape[2] = colours <= PHOTOMETRIC_MINISBLACK ? 1 : 3;
            return;
        }
        const uint8_t code = format == SAMPLEFORMAT_IEEEFP ? kDLFloat
                             : format == SAMPLEFORMAT_INT  ? kDLInt
                                                           : kDLUInt;
        const std::optional<ElementType> type =
            element_type({code, static_cast<uint8_t>(std::min(bits, 255)), 1});
        require_supported(type && format <= SAMPLEFORMAT_VOID,
                          "its samples have {} bits in format {}, which Sylvite has no type for",
                          bits, format);
        header.type = type.value_or(u8);
        is_negative_ = is_plain_negative;
        planes_ =
            tiff_.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? samples : 1;
        if (extras == 1 && samples % 2 == 0 && meanings[0] == EXTRASAMPLE_ASSOCALPHA) {
            divide_by_alpha_ = type == u8    ? &divide_by_alpha<uint8_t>
                               : type == u16 ? &divide_by_alpha<uint16_t>
                               : type == f32 ? &divide_by_alpha<float>
                               : type == f64 ? &divide_by_alpha<double>
                                             : nullptr;
        }
    }

    void start_renderer() {
        std::array<char, 1024> reason{};
        const bool has_begun = TIFFRGBAImageOK(tiff_, reason.data()) != 0 &&
                               TIFFRGBAImageBegin(&rendering_, tiff_, 1, reason.data()) != 0;
        require_supported(has_begun, "{}", std::string_view(reason.data()));
        renderer_.reset(&rendering_);
        rendering_.req_orientation = rendering_.orientation;
    }

    // The rows of the next strip, or row of tiles.
    void read_band() {
        const int64_t width = header.shape[1];
        const int64_t rows = std::min(block_height_, header.rows() - next_row_);
        const int64_t pixel = header.row_bytes() / width;
        if (next_row_ == 0) {
            band_ = Tensor(dtype_of(header.type), {rows, width, header.shape[2]});
            block_ =
                Tensor(dtype_of<uint8_t>(),
                       {renderer_ != nullptr ? rows * width * 4
                                             : block_height_ * block_width_ * pixel / planes_});
        }
        auto *band = band_.data<std::byte>();
        const auto *block = block_.data<std::byte>();
        if (renderer_ != nullptr) {
            rendering_.row_offset = static_cast<int>(next_row_);
            TiffHandle::checked([&] {
                return TIFFRGBAImageGet(&rendering_, block_.data<uint32_t>(), width, rows) != 0;
            });
            copy_runs(block, 4, band, pixel, rows * width, pixel);
            return;
        }
        const int64_t run = pixel / planes_;
        for (int64_t left = 0; left < width; left += block_width_) {
            for (int64_t plane = 0; plane < planes_; ++plane) {
                read_block(left, plane);
                for (int64_t y = 0; y < rows; ++y) {
                    copy_runs(block + y * block_width_ * run, run,
                              band + (y * width + left) * pixel + plane * run, pixel,
                              std::min(block_width_, width - left), run);
                }
            }
        }
    }

    void read_block(int64_t left, int64_t plane) const {
        const auto room = static_cast<tmsize_t>(block_.bytes());
        TiffHandle::checked([&] {
            return (is_tiled_
                        ? TIFFReadEncodedTile(tiff_,
                                              TIFFComputeTile(tiff_, left, next_row_, 0, plane),
                                              block_.data(), room)
                        : TIFFReadEncodedStrip(tiff_, TIFFComputeStrip(tiff_, next_row_, plane),
                                               block_.data(), room)) > 0;
        });
    }

    static void copy_runs(const std::byte *from, int64_t from_step, std::byte *to, int64_t to_step,
                          int64_t count, int64_t bytes) {
        if (from_step == bytes && to_step == bytes) {
            std::memcpy(to, from, count * bytes);
            return;
        }
        for (int64_t byte = 0; byte < bytes; ++byte) {
            for (int64_t i = 0; i < count; ++i) {
                to[i * to_step + byte] = from[i * from_step + byte];
            }
        }
    }

    TiffHandle tiff_;
    bool is_tiled_ = false, is_negative_ = false;
    int64_t block_width_ = 0, block_height_ = 0; // Of a tile or a strip.
    int64_t planes_ = 1;
    void (*divide_by_alpha_)(std::byte *, const Header &) = nullptr;
    TIFFRGBAImage rendering_{};
    std::unique_ptr<TIFFRGBAImage, void (*)(TIFFRGBAImage *)> renderer_{nullptr, TIFFRGBAImageEnd};
    Tensor band_, block_;
    int64_t next_row_ = 0;
};

} // namespace

std::unique_ptr<Decoder> tiff_decoder(std::FILE *file, int64_t max_pixels) {
    return std::make_unique<TiffDecoder>(file, max_pixels);
}

} // namespace sylvite::io
