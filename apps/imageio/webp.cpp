// Samples are u8, RGB or RGBA. libwebp holds the whole picture.
#include "apps/imageio/codec.h"
#include "sylvite/tensor.hpp"

#include <webp/decode.h>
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
    WebpDecoder(std::FILE *file, int64_t max_pixels) : bytes_(read_riff(file)) {
        const WebPData data = data_of(bytes_);
        WebPBitstreamFeatures features;
        require(WebPGetFeatures(data.bytes, data.size, &features) == VP8_STATUS_OK,
                "its WebP header is damaged");
        require_supported(features.has_animation == 0, "it is an animation, not one picture");
        require_within_limit(features.height, features.width, max_pixels);
        header.shape = {features.height, features.width, features.has_alpha != 0 ? 4 : 3};
        const Mux mux(WebPMuxCreate(&data, 0), WebPMuxDelete);
        WebPData chunk;
        if (WebPMuxGetChunk(mux.get(), "ICCP", &chunk) == WEBP_MUX_OK) {
            header.profile.assign(chunk.bytes, chunk.bytes + chunk.size);
        }
        if (WebPMuxGetChunk(mux.get(), "EXIF", &chunk) == WEBP_MUX_OK) {
            header.orientation =
                exif_orientation({reinterpret_cast<const char *>(chunk.bytes), chunk.size});
        }
    }

    void read_row(std::byte *row) override {
        const int64_t bytes = header.row_bytes();
        if (next_row_ == 0) {
            picture_ = Tensor(dtype_of(header.type), header.shape);
            const auto decode = header.shape[2] == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
            require(decode(data_of(bytes_).bytes, bytes_.size(), picture_.data<uint8_t>(),
                           picture_.bytes(), static_cast<int>(bytes)) != nullptr,
                    "its WebP data is damaged");
        }
        std::memcpy(row, picture_.data<uint8_t>() + next_row_++ * bytes, bytes);
    }

private:
    std::string bytes_;
    Tensor picture_;
    int64_t next_row_ = 0;
};

class WebpEncoder : public Encoder {
public:
    WebpEncoder(std::FILE *file, const Header &header, std::optional<int> quality)
        : file_(file), channels_(header.shape[2]), profile_(channels_ < 3 ? "" : header.profile) {
        require_supported(std::max(header.shape[0], header.shape[1]) <= WEBP_MAX_DIMENSION,
                          "the result is {} x {}, but WebP's limit on a side is {}",
                          header.shape[0], header.shape[1], WEBP_MAX_DIMENSION);
        require(WebPConfigInit(&config_) != 0 && WebPPictureInit(&picture_) != 0,
                "libwebp is not the version that it was built with");
        if (quality) {
            config_.quality = static_cast<float>(*quality);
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
        const WebPData profile = data_of(profile_);
        const Mux mux(WebPMuxCreate(&image, 0), WebPMuxDelete);
        WebPData whole{};
        const std::unique_ptr<WebPData, void (*)(WebPData *)> frees(&whole, WebPDataClear);
        require(
            (profile_.empty() || WebPMuxSetChunk(mux.get(), "ICCP", &profile, 0) == WEBP_MUX_OK) &&
                WebPMuxAssemble(mux.get(), &whole) == WEBP_MUX_OK,
            "libwebp could not assemble it");
        write_all(file_, whole.bytes, whole.size);
    }

private:
    std::FILE *file_;
    int64_t channels_;
    std::string profile_;
    WebPConfig config_{};
    WebPPicture picture_{};
    int64_t next_row_ = 0;
};

} // namespace

std::unique_ptr<Decoder> webp_decoder(std::FILE *file, int64_t max_pixels) {
    return std::make_unique<WebpDecoder>(file, max_pixels);
}

std::unique_ptr<Encoder> webp_encoder(std::FILE *file, const Header &header,
                                      std::optional<int> quality) {
    return std::make_unique<WebpEncoder>(file, header, quality);
}

} // namespace sylvite::io
