// Samples are u8, grey or RGB. Alpha is written over white.
#include "apps/imageio/jpeg_state.h"

#include <cmath>

namespace sylvite::io {
namespace {

// From here up, colour is kept at full resolution.
constexpr int kFullChromaQuality = 90;
constexpr size_t kMostSegmentBytes = 65533;

JSAMPLE product(int a, int b) {
    return (a * b + 127) / 255;
}

std::string photoshop_segment(const std::string &iptc) {
    // The resource has an empty name, and then a big-endian length.
    const std::string length{
        0, 0, 0, 0, static_cast<char>(iptc.size() >> 8), static_cast<char>(iptc.size())};
    return std::string(kPhotoshopPrefix)
        .append(kIptcResource)
        .append(length)
        .append(iptc)
        .append(iptc.size() % 2, '\0');
}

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
        if (const std::optional<Density> &density = header.meaning.density) {
            const double scale =
                density->is_per_inch ? 1 : 1000 / std::max(density->across, density->down);
            codec.density_unit = density->is_per_inch ? 1 : 0;
            codec.X_density = std::lround(std::clamp(density->across * scale, 1.0, 65535.0));
            codec.Y_density = std::lround(std::clamp(density->down * scale, 1.0, 65535.0));
        }
        jpeg_start_compress(&codec, TRUE);
        write_metadata(header);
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
    void write_segment(int marker, std::string_view content, std::string_view name) {
        require_supported(content.size() <= kMostSegmentBytes,
                          "its {} has {} bytes, but JPEG's limit is {}: write another format, or "
                          "use --metadata none",
                          name, content.size(), kMostSegmentBytes);
        jpeg_write_marker(&state_.codec, marker, reinterpret_cast<const JOCTET *>(content.data()),
                          content.size());
    }

    void write_metadata(const Header &header) {
        Metadata metadata = header.metadata;
        // Other formats have room for descriptions and notes that would alone fill a segment.
        std::erase_if(metadata.tags,
                      [](const Tag &tag) { return tag.bytes.size() > kMostSegmentBytes - 2000; });
        if (header.meaning.density && !metadata.tags.empty()) {
            metadata.set_density(*header.meaning.density);
        }
        if (const std::string exif = exif_block(metadata); !exif.empty()) {
            write_segment(kExifMarker, exif, "EXIF");
        }
        if (!metadata.xmp.empty()) {
            write_segment(kExifMarker, std::string(kXmpPrefix) + metadata.xmp, "XMP");
        }
        if (const std::string &profile = header.meaning.profile; !profile.empty()) {
            jpeg_write_icc_profile(&state_.codec, reinterpret_cast<const JOCTET *>(profile.data()),
                                   profile.size());
        }
        if (!metadata.iptc.empty()) {
            write_segment(kPhotoshopMarker, photoshop_segment(metadata.iptc), "IPTC");
        }
        for (const Text &text : metadata.texts) {
            if (text.key == "Comment") {
                write_segment(JPEG_COM, text.value, "comment");
            }
        }
    }

    JpegState<jpeg_compress_struct> state_;
    std::vector<JSAMPLE> opaque_;
};

} // namespace

std::unique_ptr<Encoder> jpeg_encoder(std::FILE *file, const Header &header,
                                      std::optional<int> quality) {
    return std::make_unique<JpegEncoder>(file, header, quality.value_or(kDefaultQuality));
}

} // namespace sylvite::io
