// Samples are u8 or u16 as stored. A palette becomes RGB, and transparency alpha.
#include "apps/imageio/codec.h"
#include "sylvite/tensor.hpp"

#include <png.h>

#include <cstring>

namespace sylvite::io {
namespace {

// libpng is built with unwind tables, so an exception can take the place of its longjmp.
[[noreturn]] void throw_error(png_structp /*png*/, png_const_charp text) {
    refuse("it is not a valid PNG: {}", text);
}

void ignore_warning(png_structp /*png*/, png_const_charp /*text*/) {}

struct ReadState {
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_error, ignore_warning);
    png_infop info = png_create_info_struct(png);

    ~ReadState() { png_destroy_read_struct(&png, &info, nullptr); }
};

struct WriteState {
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_error, ignore_warning);
    png_infop info = png_create_info_struct(png);

    ~WriteState() { png_destroy_write_struct(&png, &info); }
};

// Any size is left to the pixel limit, and a profile that libpng frowns on is no error.
void be_lenient(png_structp png) {
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_benign_errors(png, 1);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
}

std::FILE *file_of(png_structp png) {
    return static_cast<std::FILE *>(png_get_io_ptr(png));
}

class PngDecoder : public Decoder {
public:
    PngDecoder(std::FILE *file, int64_t max_pixels) {
        const auto [png, info] = std::pair(state_.png, state_.info);
        be_lenient(png);
        png_set_read_fn(png, file, [](png_structp from, png_bytep to, size_t bytes) {
            read_exactly(file_of(from), to, bytes);
        });
        png_read_info(png, info);
        const int64_t width = png_get_image_width(png, info);
        const int64_t height = png_get_image_height(png, info);
        require_within_limit(height, width, max_pixels);
        png_set_expand(png);
        png_set_swap(png);
        passes_ = png_set_interlace_handling(png);
        png_read_update_info(png, info);
        header = {png_get_bit_depth(png, info) == 8 ? ElementType::u8 : ElementType::u16,
                  {height, width, png_get_channels(png, info)}};
        png_charp name = nullptr;
        int compression = 0;
        png_bytep block = nullptr;
        png_uint_32 bytes = 0;
        if (png_get_iCCP(png, info, &name, &compression, &block, &bytes) != 0) {
            header.profile.assign(block, block + bytes);
        }
        if (png_get_eXIf_1(png, info, &bytes, &block) != 0) {
            header.orientation = exif_orientation({reinterpret_cast<char *>(block), bytes});
        }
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

    void finish() override { png_read_end(state_.png, nullptr); }

private:
    ReadState state_;
    int passes_ = 1;
    Tensor interlaced_;
    int64_t next_row_ = 0;
};

class PngEncoder : public Encoder {
public:
    PngEncoder(std::FILE *file, const Header &header) {
        constexpr std::array kColorTypes{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                         PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
        const auto [png, info] = std::pair(state_.png, state_.info);
        be_lenient(png);
        png_set_write_fn(
            png, file,
            [](png_structp to, png_bytep from, size_t bytes) {
                write_all(file_of(to), from, bytes);
            },
            [](png_structp) {});
        png_set_IHDR(png, info, header.shape[1], header.shape[0], 8 * size_of(header.type),
                     kColorTypes.at(header.shape[2] - 1), PNG_INTERLACE_NONE,
                     PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
        if (!header.profile.empty()) {
            png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE,
                         reinterpret_cast<png_const_bytep>(header.profile.data()),
                         header.profile.size());
        }
        // Higher levels take several times as long to save a few per cent of a photograph.
        png_set_compression_level(png, 2);
        png_write_info(png, info);
        png_set_swap(png);
    }

    void write_row(const std::byte *row) override {
        png_write_row(state_.png, reinterpret_cast<png_const_bytep>(row));
    }

    void finish() override { png_write_end(state_.png, nullptr); }

private:
    WriteState state_;
};

} // namespace

std::unique_ptr<Decoder> png_decoder(std::FILE *file, int64_t max_pixels) {
    return std::make_unique<PngDecoder>(file, max_pixels);
}

std::unique_ptr<Encoder> png_encoder(std::FILE *file, const Header &header,
                                     std::optional<int> /*quality*/) {
    return std::make_unique<PngEncoder>(file, header);
}

} // namespace sylvite::io
