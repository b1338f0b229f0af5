// Samples are u8 or u16 as stored, or the indices of a palette. Other transparency becomes alpha.
#include "apps/imageio/png_chunks.h"
#include "apps/imageio/png_state.h"
#include "apps/imageio/profiles.h"
#include "sylvite/tensor.hpp"

#include <charconv>
#include <cmath>
#include <cstring>

namespace sylvite::io {
namespace {

// ImageMagick and GIMP write a block as text: its name, its length, and then lines of hexadecimal.
std::string from_raw_profile(std::string_view text) {
    const size_t length_line = text.find('\n', 1);
    std::string digits(text.substr(std::min(text.find('\n', length_line + 1), text.size())));
    std::erase(digits, '\n');
    std::string bytes;
    for (size_t at = 0; at + 2 <= digits.size(); at += 2) {
        uint8_t byte = 0;
        std::from_chars(&digits[at], &digits[at + 2], byte, 16);
        bytes += static_cast<char>(byte);
    }
    return bytes;
}

class PngDecoder : public Decoder {
public:
    // libpng reads `head`, and then goes on in the file of `rest` from its pixels. With no `rest`,
    // `head` is a frame of an animation.
    PngDecoder(std::string head, std::unique_ptr<PngChunks> rest, const Reading &reading)
        : head_(std::move(head)), rest_(std::move(rest)) {
        const auto [png, info] = std::pair(state_.png, state_.info);
        be_lenient(png);
        if (rest_ != nullptr) {
            require_done(
                fseeko(rest_->file.get(), static_cast<off_t>(rest_->pixels_offset), SEEK_SET) == 0);
        } else {
            png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
        }
        png_set_read_fn(png, this, [](png_structp from, png_bytep to, size_t bytes) {
            static_cast<PngDecoder *>(png_get_io_ptr(from))->read_bytes(to, bytes);
        });
        png_read_info(png, info);
        const int64_t width = png_get_image_width(png, info);
        const int64_t height = png_get_image_height(png, info);
        reading.require_within_limit(height, width);
        const Palette palette = rest_ != nullptr ? read_palette() : Palette{};
        (palette.colours.empty() ? png_set_expand : png_set_packing)(png);
        png_set_swap(png);
        passes_ = png_set_interlace_handling(png);
        png_read_update_info(png, info);
        header = Header::of_picture(png_get_bit_depth(png, info) == 8 ? ElementType::u8
                                                                      : ElementType::u16,
                                    height, width, png_get_channels(png, info));
        header.model = palette.colours.empty() ? ColourModel::plain : ColourModel::indexed;
        header.palette = palette;
        read_colour_space();
        read_metadata();
    }

    void read_row(std::byte *row) override {
        if (passes_ == 1) {
            png_read_row(state_.png, reinterpret_cast<png_bytep>(row), nullptr);
            return;
        }
        const int64_t bytes = header.row_bytes();
        if (next_row_ == 0) {
            interlaced_ = Tensor(dtype_of(header.type), header.shape);
            for (int64_t i = 0; i < passes_ * header.rows(); ++i) {
                png_read_row(state_.png, interlaced_.data<png_byte>() + i % header.rows() * bytes,
                             nullptr);
            }
        }
        std::memcpy(row, interlaced_.data<png_byte>() + next_row_++ * bytes, bytes);
    }

    void finish() override {
        png_read_end(state_.png, nullptr);
        interlaced_ = {};
    }

private:
    void read_bytes(png_bytep to, size_t bytes) {
        const size_t copied = head_.copy(reinterpret_cast<char *>(to), bytes, head_read_);
        head_read_ += copied;
        if (copied < bytes) {
            require(rest_ != nullptr, "it is truncated");
            read_exactly(rest_->file.get(), to + copied, bytes - copied);
        }
    }

    [[nodiscard]] Palette read_palette() const {
        const auto [png, info] = std::pair(state_.png, state_.info);
        png_colorp colours = nullptr;
        int count = 0;
        png_bytep alphas = nullptr;
        int alpha_count = 0;
        if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE) {
            png_get_PLTE(png, info, &colours, &count);
            png_get_tRNS(png, info, &alphas, &alpha_count, nullptr);
        }
        Palette palette{.bits = png_get_bit_depth(png, info),
                        .alpha_count = static_cast<size_t>(alpha_count)};
        for (int i = 0; i < count; ++i) {
            palette.colours.push_back({colours[i].red, colours[i].green, colours[i].blue,
                                       i < alpha_count ? alphas[i] : png_byte{255}});
        }
        return palette;
    }

    void read_colour_space() {
        const auto [png, info] = std::pair(state_.png, state_.info);
        png_charp name = nullptr;
        int compression = 0;
        png_bytep block = nullptr;
        png_uint_32 bytes = 0;
        if (png_get_iCCP(png, info, &name, &compression, &block, &bytes) != 0) {
            header.meaning.profile.assign(block, block + bytes);
        } else if (png_get_valid(png, info, PNG_INFO_sRGB) == 0) {
            double gamma = 0;
            Chromaticities xy{};
            const bool has_gamma = png_get_gAMA(png, info, &gamma) != 0;
            const bool has_xy = png_get_cHRM(png, info, xy.data(), &xy[1], &xy[2], &xy[3], &xy[4],
                                             &xy[5], &xy[6], &xy[7]) != 0;
            header.meaning.profile =
                profile_for((png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1,
                            has_gamma ? std::optional(gamma) : std::nullopt,
                            has_xy ? std::optional(xy) : std::nullopt);
        }
    }

    void read_metadata() {
        const auto [png, info] = std::pair(state_.png, state_.info);
        Metadata &metadata = header.metadata;
        png_bytep block = nullptr;
        if (png_uint_32 bytes = 0; png_get_eXIf_1(png, info, &bytes, &block) != 0) {
            read_exif({reinterpret_cast<char *>(block), bytes}, metadata);
        }
        header.orientation = metadata.orientation();
        png_textp texts = nullptr;
        const int count = png_get_text(png, info, &texts, nullptr);
        for (const png_text &text : std::span(texts, count)) {
            const std::string_view key = text.key;
            const std::string value = text.text != nullptr ? text.text : "";
            if (key == kPngXmpKey) {
                metadata.xmp = value;
            } else if (key == "Raw profile type xmp") {
                metadata.xmp = from_raw_profile(value);
            } else if ((key == "Raw profile type exif" || key == "Raw profile type APP1") &&
                       metadata.tags.empty()) {
                read_exif(from_raw_profile(value), metadata);
            } else {
                metadata.texts.push_back(
                    {std::string(key), value, text.compression >= PNG_ITXT_COMPRESSION_NONE});
            }
        }
        png_uint_32 across = 0;
        png_uint_32 down = 0;
        int unit = PNG_RESOLUTION_UNKNOWN;
        header.meaning.density = png_get_pHYs(png, info, &across, &down, &unit) != 0
                                     ? density_of(down, across, unit == PNG_RESOLUTION_METER)
                                     : metadata.density();
    }

    // Whole pixels to the metre cannot quite say 300 to the inch, which is what was meant.
    static std::optional<Density> density_of(double down, double across, bool is_per_metre) {
        const auto per_inch = [](double per_metre) {
            const double whole = std::round(per_metre / kInchesPerMetre);
            return std::abs(whole * kInchesPerMetre - per_metre) < 1 ? whole
                                                                     : per_metre / kInchesPerMetre;
        };
        return is_per_metre ? Density::of(per_inch(down), per_inch(across), 1)
                            : Density::of(down, across, 0);
    }

    std::string head_;
    size_t head_read_ = 0;
    std::unique_ptr<PngChunks> rest_;
    PngReadState state_;
    int passes_ = 1;
    Tensor interlaced_;
    int64_t next_row_ = 0;
};

} // namespace

std::unique_ptr<Decoder> png_decoder(std::FILE *file, const Reading &reading) {
    auto png = std::make_unique<PngChunks>(file);
    const int64_t frames = png->frames();
    const std::string cicp = png->data_of("cICP");
    std::unique_ptr<Decoder> decoder;
    if (frames > 0 && reading.page) {
        decoder = png_frame_decoder(*png, reading, [&](std::string frame) {
            return std::make_unique<PngDecoder>(std::move(frame), nullptr, reading);
        });
    } else {
        std::ignore = reading.page_of(1);
        std::string head = png->head();
        decoder = std::make_unique<PngDecoder>(std::move(head), std::move(png), reading);
    }
    decoder->header.sequence = {Sequence::Kind::frames, std::max<int64_t>(frames, 1)};
    decoder->header.metadata.cicp = cicp;
    return decoder;
}

} // namespace sylvite::io
