// Samples are u8, grey or RGB. CMYK is read as RGB, and alpha is written over white.
#include "apps/imageio/codec.h"

#include <jpeglib.h>

#include <jerror.h>

#include <algorithm>
#include <cstdlib>

namespace sylvite::io {
namespace {

constexpr int kDefaultQuality = 90;
// From here up, colour is kept at full resolution.
constexpr int kFullChromaQuality = 90;
// Encoders write about ten. Each is a pass over the whole picture, however few bytes it takes.
constexpr int kMostScans = 500;

// As with libpng, an exception takes the place of a longjmp.
[[noreturn]] void throw_error(j_common_ptr codec) {
    require_done(codec->err->msg_code != JERR_FILE_WRITE);
    require(codec->err->msg_code != JWRN_JPEG_EOF, "it is truncated");
    std::array<char, JMSG_LENGTH_MAX> text{};
    codec->err->format_message(codec, text.data());
    refuse("{}", std::string_view(text.data()));
}

// libjpeg only warns where it makes up pixels. Its other warnings are of habits of real cameras.
void refuse_damage(j_common_ptr codec, int level) {
    constexpr std::array kHarmless{JWRN_ADOBE_XFORM, JWRN_BOGUS_ICC, JWRN_EXTRANEOUS_DATA,
                                   JWRN_JFIF_MAJOR, JWRN_NOT_SEQUENTIAL};
    if (level < 0 && std::ranges::count(kHarmless, codec->err->msg_code) == 0) {
        throw_error(codec);
    }
}

void limit_scans(j_common_ptr codec) {
    require_supported(reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number <= kMostScans,
                      "it has more than the limit of {} scans", kMostScans);
}

template <typename Codec>
struct State {
    jpeg_error_mgr errors{};
    Codec codec{};

    State() {
        codec.err = jpeg_std_error(&errors);
        errors.error_exit = throw_error;
        errors.emit_message = refuse_damage;
    }
    ~State() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&codec)); }
};

JSAMPLE product(int a, int b) {
    return (a * b + 127) / 255;
}

class JpegDecoder : public Decoder {
public:
    JpegDecoder(std::FILE *file, int64_t max_pixels) {
        jpeg_decompress_struct &codec = state_.codec;
        jpeg_create_decompress(&codec);
        codec.progress = &progress_;
        jpeg_stdio_src(&codec, file);
        jpeg_save_markers(&codec, JPEG_APP0 + 1, 0xFFFF);
        jpeg_save_markers(&codec, JPEG_APP0 + 2, 0xFFFF);
        jpeg_read_header(&codec, TRUE);
        require_within_limit(codec.image_height, codec.image_width, max_pixels);
        require(codec.out_color_space != JCS_UNKNOWN,
                "it has {} components, which are not grey, RGB or CMYK", codec.num_components);
        header.shape = {codec.image_height, codec.image_width, std::min(codec.num_components, 3)};
        inks_.resize(codec.out_color_space == JCS_CMYK ? 4 * codec.image_width : 0);
        read_markers();
    }

    void read_row(std::byte *row) override {
        jpeg_decompress_struct &codec = state_.codec;
        if (codec.output_scanline == 0) {
            jpeg_start_decompress(&codec);
        }
        auto *pixel = reinterpret_cast<JSAMPLE *>(row);
        JSAMPROW decoded = inks_.empty() ? pixel : inks_.data();
        jpeg_read_scanlines(&codec, &decoded, 1);
        // Adobe stores the light that each ink lets through, and others the ink.
        const int flip = codec.saw_Adobe_marker != 0 ? 0 : 255;
        for (size_t at = 0; at < inks_.size(); at += 4) {
            for (size_t ink = 0; ink < 3; ++ink) {
                *pixel++ = product(inks_[at + ink] ^ flip, inks_[at + 3] ^ flip);
            }
        }
    }

    void finish() override { jpeg_finish_decompress(&state_.codec); }

private:
    void read_markers() {
        for (const auto *at = state_.codec.marker_list; at != nullptr; at = at->next) {
            const std::string_view block(reinterpret_cast<const char *>(at->data), at->data_length);
            if (at->marker == JPEG_APP0 + 1 && block.starts_with("Exif")) {
                header.orientation = exif_orientation(block);
                break;
            }
        }
        JOCTET *profile = nullptr;
        if (unsigned bytes = 0; jpeg_read_icc_profile(&state_.codec, &profile, &bytes) != 0) {
            const std::unique_ptr<void, void (*)(void *)> owner(profile, std::free);
            header.profile.assign(profile, profile + bytes);
        }
    }

    State<jpeg_decompress_struct> state_;
    jpeg_progress_mgr progress_{.progress_monitor = limit_scans};
    std::vector<JSAMPLE> inks_;
};

class JpegEncoder : public Encoder {
public:
    JpegEncoder(std::FILE *file, const Header &header, int quality) {
        require_supported(std::max(header.shape[0], header.shape[1]) <= JPEG_MAX_DIMENSION,
                          "the result is {} x {}, but JPEG's limit on a side is {}",
                          header.shape[0], header.shape[1], JPEG_MAX_DIMENSION);
        jpeg_compress_struct &codec = state_.codec;
        jpeg_create_compress(&codec);
        jpeg_stdio_dest(&codec, file);
        codec.image_height = header.shape[0];
        codec.image_width = header.shape[1];
        codec.input_components = header.shape[2] < 3 ? 1 : 3;
        codec.in_color_space = header.shape[2] < 3 ? JCS_GRAYSCALE : JCS_RGB;
        opaque_.resize(header.shape[2] % 2 == 0 ? codec.image_width * codec.input_components : 0);
        jpeg_set_defaults(&codec);
        jpeg_set_quality(&codec, quality, TRUE);
        if (quality >= kFullChromaQuality) {
            codec.comp_info[0].h_samp_factor = codec.comp_info[0].v_samp_factor = 1;
        }
        jpeg_start_compress(&codec, TRUE);
        if (!header.profile.empty()) {
            jpeg_write_icc_profile(&codec, reinterpret_cast<const JOCTET *>(header.profile.data()),
                                   header.profile.size());
        }
    }

    void write_row(const std::byte *row) override {
        auto *pixel = reinterpret_cast<JSAMPLE *>(const_cast<std::byte *>(row));
        JSAMPROW encoded = opaque_.empty() ? pixel : opaque_.data();
        const int colours = state_.codec.input_components;
        for (size_t at = 0; at < opaque_.size(); pixel += colours + 1) {
            for (int colour = 0; colour < colours; ++colour) {
                opaque_[at++] = 255 - product(255 - pixel[colour], pixel[colours]);
            }
        }
        jpeg_write_scanlines(&state_.codec, &encoded, 1);
    }

    void finish() override { jpeg_finish_compress(&state_.codec); }

private:
    State<jpeg_compress_struct> state_;
    std::vector<JSAMPLE> opaque_;
};

} // namespace

std::unique_ptr<Decoder> jpeg_decoder(std::FILE *file, int64_t max_pixels) {
    return std::make_unique<JpegDecoder>(file, max_pixels);
}

std::unique_ptr<Encoder> jpeg_encoder(std::FILE *file, const Header &header,
                                      std::optional<int> quality) {
    return std::make_unique<JpegEncoder>(file, header, quality.value_or(kDefaultQuality));
}

} // namespace sylvite::io
