// libjpeg's state, with its errors as exceptions, and the names of the segments that hold metadata.
#pragma once

#include "apps/imageio/codec.h"

#include <jpeglib.h>

#include <jerror.h>

namespace sylvite::io {

constexpr int kExifMarker = JPEG_APP0 + 1;    // It holds XMP too.
constexpr int kProfileMarker = JPEG_APP0 + 2; // It holds the index of views too.
constexpr int kPhotoshopMarker = JPEG_APP0 + 13;
constexpr std::string_view kXmpPrefix("http://ns.adobe.com/xap/1.0/\0", 29);
constexpr std::string_view kPhotoshopPrefix("Photoshop 3.0\0", 14);
constexpr std::string_view kIptcResource = "8BIM\4\4";

// As with libpng, an exception takes the place of a longjmp.
[[noreturn]] inline void throw_jpeg_error(j_common_ptr codec) {
    require_done(codec->err->msg_code != JERR_FILE_WRITE);
    std::array<char, JMSG_LENGTH_MAX> text{};
    codec->err->format_message(codec, text.data());
    refuse("{}", std::string_view(text.data()));
}

template <typename Codec>
struct JpegState {
    jpeg_error_mgr errors{};
    Codec codec{};

    JpegState() {
        codec.err = jpeg_std_error(&errors);
        errors.error_exit = throw_jpeg_error;
    }
    ~JpegState() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&codec)); }
};

} // namespace sylvite::io
