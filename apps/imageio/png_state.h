// libpng's state, with its errors as exceptions.
#pragma once

#include "apps/imageio/codec.h"

#include <png.h>

namespace sylvite::io {

constexpr std::string_view kPngXmpKey = "XML:com.adobe.xmp";
constexpr double kInchesPerMetre = 1 / 0.0254;

// libpng is built with unwind tables, so an exception can take the place of its longjmp.
[[noreturn]] inline void throw_png_error(png_structp /*png*/, png_const_charp text) {
    refuse("it is not a valid PNG: {}", text);
}

inline void ignore_png_warning(png_structp /*png*/, png_const_charp /*text*/) {}

struct PngReadState {
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_png_error, ignore_png_warning);
    png_infop info = png_create_info_struct(png);

    ~PngReadState() { png_destroy_read_struct(&png, &info, nullptr); }
};

struct PngWriteState {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, throw_png_error,
                                              ignore_png_warning);
    png_infop info = png_create_info_struct(png);

    ~PngWriteState() { png_destroy_write_struct(&png, &info); }
};

// Any size is left to the pixel limit, and a profile that libpng frowns on is no error.
inline void be_lenient(png_structp png) {
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_benign_errors(png, 1);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
}

} // namespace sylvite::io
