// Samples are u8, RGB or RGBA. libwebp holds the whole picture.
#include "apps/imageio/codec.h"
#include "sylvite/tensor.hpp"

#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <cstring>

namespace sylvite::io {
namespace {

using Mux = std::unique_ptr<WebPMux, void (*)(WebPMux *)>;

WebPData data_of(std::string_view bytes) {
    return {reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size()};
}

std::string read_riff(std::FILE *file) {
    std::string bytes(12, ' ');
    read_exactly(file, bytes.data(), bytes.size());
    require(bytes.ends_with("WEBP"), "it is a RIFF file, but not WebP");
    uint32_t size = 0;
    std::memcpy(&size, &bytes[4], sizeof size);
    bytes += read_up_to(file, std::max(size, 4U) - 4);
    require(bytes.size() - 8 == size, "it is truncated");
    return bytes;
}

class WebpDecoder : public Decoder {
public:
    WebpDecoder(std::FILE *file, const Reading &reading) : bytes_(read_riff(file)) {
        const WebPData data = data_of(bytes_);
        WebPBitstreamFeatures features;
        require(WebPGetFeatures(data.bytes, data.size, &features) == VP8_STATUS_OK,
                "its WebP header is damaged");
        reading.require_within_limit(features.height, features.width);
        header = Header::of_picture(ElementType::u8, features.height, features.width,
                                    features.has_alpha != 0 ? 4 : 3);
        const Mux mux(WebPMuxCreate(&data, 0), WebPMuxDelete);
        int frames = 1;
        is_animation_ = features.has_animation != 0;
        require(!is_animation_ ||
                    (WebPMuxNumChunks(mux.get(), WEBP_CHUNK_ANMF, &frames) == WEBP_MUX_OK &&
                     frames > 0),
                "its animation is damaged");
        header.sequence = {Sequence::Kind::frames, frames};
        frame_ = reading.page_of(frames);
        WebPMuxFrameInfo frame{};
        if (is_animation_ && WebPMuxGetFrame(mux.get(), frame_ + 1, &frame) == WEBP_MUX_OK) {
            WebPGetFeatures(frame.bitstream.bytes, frame.bitstream.size, &features);
            WebPDataClear(&frame.bitstream);
        }
        header.compression.is_lossy_webp = features.format == 1;
        read_metadata(mux);
    }

    void read_row(std::byte *row) override {
        const int64_t bytes = header.row_bytes();
        if (next_row_ == 0) {
            picture_ = Tensor(dtype_of(header.type), header.shape);
            const auto decode = header.shape[2] == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
            require(is_animation_
                        ? decode_frame()
                        : decode(data_of(bytes_).bytes, bytes_.size(), picture_.data<uint8_t>(),
                                 picture_.bytes(), static_cast<int>(bytes)) != nullptr,
                    "its WebP data is damaged");
        }
        std::memcpy(row, picture_.data<uint8_t>() + next_row_++ * bytes, bytes);
    }

    void finish() override { picture_ = {}; }

private:
    void read_metadata(const Mux &mux) {
        const auto chunk = [&](const char *name) {
            WebPData data{};
            return WebPMuxGetChunk(mux.get(), name, &data) == WEBP_MUX_OK
                       ? std::string(data.bytes, data.bytes + data.size)
                       : "";
        };
        header.meaning.profile = chunk("ICCP");
        header.metadata.xmp = chunk("XMP ");
        if (const std::string exif = chunk("EXIF"); !exif.empty()) {
            read_exif(exif, header.metadata);
        }
        header.orientation = header.metadata.orientation();
        header.meaning.density = header.metadata.density();
    }

    // A frame is drawn over those before it, always in RGBA.
    bool decode_frame() {
        const WebPData data = data_of(bytes_);
        const std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder *)> animation(
            WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
        uint8_t *canvas = nullptr;
        for (int i = 0, time = 0; i <= frame_; ++i) {
            if (WebPAnimDecoderGetNext(animation.get(), &canvas, &time) == 0) {
                return false;
            }
        }
        const int64_t channels = header.shape[2];
        for (int64_t i = 0; i < header.shape[0] * header.shape[1]; ++i) {
            std::copy_n(canvas + 4 * i, channels, picture_.data<uint8_t>() + channels * i);
        }
        return true;
    }

    std::string bytes_;
    bool is_animation_ = false;
    int64_t frame_ = 0;
    Tensor picture_;
    int64_t next_row_ = 0;
};

class WebpEncoder : public Encoder {
public:
    WebpEncoder(std::FILE *file, const Header &header, std::optional<int> quality)
        : file_(file), channels_(header.shape[2]), profile_(header.meaning.profile),
          metadata_(header.metadata) {
        if (header.meaning.density) {
            metadata_.set_density(*header.meaning.density);
        }
        require_supported(std::max(header.shape[0], header.shape[1]) <= WEBP_MAX_DIMENSION,
                          "the result is {} x {}, but WebP's limit on a side is {}",
                          header.shape[0], header.shape[1], WEBP_MAX_DIMENSION);
        require(WebPConfigInit(&config_) != 0 && WebPPictureInit(&picture_) != 0,
                "libwebp is not the version that it was built with");
        if (quality || header.compression.is_lossy_webp) {
            config_.quality = static_cast<float>(quality.value_or(kDefaultQuality));
        } else {
            WebPConfigLosslessPreset(&config_, 1);
            config_.exact = 1;
        }
        picture_.use_argb = 1;
        picture_.height = static_cast<int>(header.shape[0]);
        picture_.width = static_cast<int>(header.shape[1]);
        if (WebPPictureAlloc(&picture_) == 0) {
            throw std::bad_alloc();
        }
    }
    ~WebpEncoder() override { WebPPictureFree(&picture_); }

    void write_row(const std::byte *row) override {
        uint32_t *argb = picture_.argb + next_row_++ * picture_.argb_stride;
        const int64_t step = channels_ < 3 ? 0 : 1;
        for (int x = 0; x < picture_.width; ++x, row += channels_) {
            const auto sample = [&](int64_t at) { return std::to_integer<uint32_t>(row[at]); };
            const uint32_t alpha = channels_ % 2 == 0 ? sample(channels_ - 1) : 255;
            argb[x] = alpha << 24 | sample(0) << 16 | sample(step) << 8 | sample(2 * step);
        }
    }

    void finish() override {
        WebPMemoryWriter encoded;
        WebPMemoryWriterInit(&encoded);
        const std::unique_ptr<WebPMemoryWriter, void (*)(WebPMemoryWriter *)> clears(
            &encoded, WebPMemoryWriterClear);
        picture_.writer = WebPMemoryWrite;
        picture_.custom_ptr = &encoded;
        if (WebPEncode(&config_, &picture_) == 0) {
            refuse("libwebp failed with error {}", static_cast<int>(picture_.error_code));
        }
        const WebPData image{encoded.mem, encoded.size};
        const Mux mux(WebPMuxCreate(&image, 0), WebPMuxDelete);
        WebPData whole{};
        const std::unique_ptr<WebPData, void (*)(WebPData *)> frees(&whole, WebPDataClear);
        const auto set_chunk = [&](const char *name, std::string_view content) {
            const WebPData data = data_of(content);
            return content.empty() || WebPMuxSetChunk(mux.get(), name, &data, 1) == WEBP_MUX_OK;
        };
        const std::string exif = exif_block(metadata_).erase(0, kExifPrefix.size());
        require(set_chunk("ICCP", profile_) && set_chunk("EXIF", exif) &&
                    set_chunk("XMP ", metadata_.xmp) &&
                    WebPMuxAssemble(mux.get(), &whole) == WEBP_MUX_OK,
                "libwebp could not assemble it");
        write_all(file_, whole.bytes, whole.size);
    }

private:
    std::FILE *file_;
    int64_t channels_;
    std::string profile_;
    Metadata metadata_;
    WebPConfig config_{};
    WebPPicture picture_{};
    int64_t next_row_ = 0;
};

} // namespace

std::unique_ptr<Decoder> webp_decoder(std::FILE *file, const Reading &reading) {
    return std::make_unique<WebpDecoder>(file, reading);
}

std::unique_ptr<Encoder> webp_encoder(std::FILE *file, const Header &header,
                                      std::optional<int> quality) {
    return std::make_unique<WebpEncoder>(file, header, quality);
}

} // namespace sylvite::io
