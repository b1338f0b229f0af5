#include "apps/imageio/formats.h"

#include <png.h>

#include <cstring>

namespace sylvite::io {
namespace {

// libpng is built with unwind tables, so an exception can take the place of its longjmp.
[[noreturn]] void throw_error(png_structp /*png*/, png_const_charp text) {
    refuse("it is not a whole PNG: {}", text);
}

void ignore_warning(png_structp /*png*/, png_const_charp /*text*/) {}

struct Reader {
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_error, ignore_warning);
    png_infop info = png_create_info_struct(png);

    ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
};

struct Writer {
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_error, ignore_warning);
    png_infop info = png_create_info_struct(png);

    ~Writer() { png_destroy_write_struct(&png, &info); }
};

std::vector<png_bytep> rows_of(const Tensor &picture) {
    std::vector<png_bytep> rows(picture.shape()[0]);
    const size_t row_bytes = picture.bytes() / rows.size();
    for (size_t y = 0; y < rows.size(); ++y) {
        rows[y] = picture.data<png_byte>() + y * row_bytes;
    }
    return rows;
}

} // namespace

Tensor decode_png(std::string_view bytes) {
    const Reader reader;
    const auto [png, info] = std::pair(reader.png, reader.info);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_read_fn(png, &bytes, [](png_structp from, png_bytep to, size_t count) {
        auto &rest = *static_cast<std::string_view *>(png_get_io_ptr(from));
        require(count <= rest.size(), "it is truncated");
        std::memcpy(to, rest.data(), count);
        rest.remove_prefix(count);
    });
    png_read_info(png, info);
    const int64_t width = png_get_image_width(png, info);
    const int64_t height = png_get_image_height(png, info);
    require_supported(width * height <= kMaxPixels, "it is {} x {}, but the limit is {} pixels",
                      height, width, kMaxPixels);
    png_set_expand(png);
    png_set_swap(png);
    png_set_interlace_handling(png);
    png_read_update_info(png, info);
    Tensor picture({kDLUInt, png_get_bit_depth(png, info), 1},
                   {height, width, png_get_channels(png, info)});
    png_read_image(png, rows_of(picture).data());
    png_read_end(png, nullptr);
    return picture;
}

std::string encode_png(const Tensor &picture) {
    constexpr std::array kColorTypes{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                     PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    const std::vector<int64_t> &shape = picture.shape();
    const Writer writer;
    const auto [png, info] = std::pair(writer.png, writer.info);
    std::string bytes;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_write_fn(
        png, &bytes,
        [](png_structp to, png_bytep from, size_t count) {
            static_cast<std::string *>(png_get_io_ptr(to))
                ->append(reinterpret_cast<const char *>(from), count);
        },
        [](png_structp) {});
    png_set_IHDR(png, info, shape[1], shape[0], picture.dtype().bits, kColorTypes.at(shape[2] - 1),
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    // Higher levels take several times as long to save a few per cent of a photograph.
    png_set_compression_level(png, 2);
    png_write_info(png, info);
    png_set_swap(png);
    png_write_image(png, rows_of(picture).data());
    png_write_end(png, nullptr);
    return bytes;
}

} // namespace sylvite::io
