// Uncompressed strips of u8, u16 or floats.
#include "apps/imageio/tiff_handle.h"

#include <algorithm>

namespace sylvite::io {
namespace {

constexpr int64_t kStripBytes = 1 << 18;
// Offsets have 32 bits, and the directory needs some room.
constexpr int64_t kMostClassicBytes = 4'000'000'000;

class TiffEncoder : public Encoder {
public:
    TiffEncoder(std::FILE *file, const Header &header)
        : tiff_(file, header.bytes() > kMostClassicBytes ? "w8" : "w") {
        const int64_t channels = header.shape[2];
        for (const auto &[tag, value] : std::initializer_list<std::pair<uint32_t, int64_t>>{
                 {TIFFTAG_IMAGELENGTH, header.shape[0]},
                 {TIFFTAG_IMAGEWIDTH, header.shape[1]},
                 {TIFFTAG_SAMPLESPERPIXEL, channels},
                 {TIFFTAG_BITSPERSAMPLE, 8 * size_of(header.type)},
                 {TIFFTAG_SAMPLEFORMAT,
                  is_integer(header.type) ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_IEEEFP},
                 {TIFFTAG_PHOTOMETRIC, channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB},
                 {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
                 {TIFFTAG_COMPRESSION, COMPRESSION_NONE},
                 {TIFFTAG_ROWSPERSTRIP,
                  std::clamp<int64_t>(kStripBytes / header.row_bytes(), 1, header.rows())}}) {
            TIFFSetField(tiff_, tag, static_cast<uint32_t>(value));
        }
        if (const uint16_t alpha = EXTRASAMPLE_UNASSALPHA; channels % 2 == 0) {
            TIFFSetField(tiff_, TIFFTAG_EXTRASAMPLES, 1, &alpha);
        }
        if (!header.profile.empty()) {
            TIFFSetField(tiff_, TIFFTAG_ICCPROFILE, static_cast<uint32_t>(header.profile.size()),
                         header.profile.data());
        }
    }

    void write_row(const std::byte *row) override {
        // It changes a row only to swap its bytes or to predict it.
        TiffHandle::checked(
            [&] { return TIFFWriteScanline(tiff_, const_cast<std::byte *>(row), next_row_) > 0; });
        ++next_row_;
    }

    void finish() override { tiff_.finish_writing(); }

private:
    TiffHandle tiff_;
    uint32_t next_row_ = 0;
};

} // namespace

std::unique_ptr<Encoder> tiff_encoder(std::FILE *file, const Header &header,
                                      std::optional<int> /*quality*/) {
    return std::make_unique<TiffEncoder>(file, header);
}

} // namespace sylvite::io
