// Strips of any real type, compressed as the TIFF that they came from was.
#include "apps/imageio/tiff_metadata.h"

namespace sylvite::io {
namespace {

constexpr int64_t kStripBytes = 1 << 18;
// Offsets have 32 bits, and the directory needs some room.
constexpr int64_t kMostClassicBytes = 4'000'000'000;
// A JPEG's strips are whole rows of its blocks.
constexpr int64_t kJpegRows = 16;

// Deflate stands in for a scheme that does not suit the result, or that is rarely read.
uint16_t scheme_for(const Header &header) {
    if (header.compression.is_bilevel_tiff) {
        return COMPRESSION_CCITTFAX4;
    }
    switch (const uint16_t scheme = header.compression.tiff_scheme) {
    case COMPRESSION_NONE:
        return header.compression.is_described_stack ? COMPRESSION_ADOBE_DEFLATE : scheme;
    case COMPRESSION_LZW:
    case COMPRESSION_PACKBITS:
    case COMPRESSION_LZMA:
    case COMPRESSION_ZSTD:
        return scheme;
    case COMPRESSION_JPEG:
    case COMPRESSION_OJPEG:
        return header.type == ElementType::u8 && header.model == ColourModel::plain &&
                       header.shape[2] == header.meaning.bands.value_or(Bands{}).colours &&
                       header.shape[1] <= 65500
                   ? COMPRESSION_JPEG
                   : COMPRESSION_ADOBE_DEFLATE;
    default:
        return COMPRESSION_ADOBE_DEFLATE;
    }
}

class TiffEncoder : public Encoder {
public:
    TiffEncoder(std::FILE *file, const Header &header, int quality)
        : tiff_(file, header.bytes() > kMostClassicBytes / header.sequence.count ? "w8" : "w"),
          quality_(quality) {
        begin_page(header);
    }

    void write_row(const std::byte *row) override {
        if (is_bilevel_) {
            std::ranges::fill(row_, std::byte{});
            for (int64_t x = 0; x < width_; ++x) {
                row_[x / 8] |= (~row[x] & std::byte{0x80}) >> x % 8;
            }
        } else {
            std::copy_n(row, row_.size(), row_.begin());
        }
        std::byte *encoded = row_.empty() ? const_cast<std::byte *>(row) : row_.data();
        TiffHandle::checked([&] { return TIFFWriteScanline(tiff_, encoded, next_row_) > 0; });
        ++next_row_;
    }

    void next_page(const Header &header) override {
        TiffHandle::checked([&] { return TIFFWriteDirectory(tiff_) != 0; });
        begin_page(header);
    }

    void finish() override { tiff_.finish_writing(); }

private:
    void set(uint32_t tag, int64_t value) const {
        TIFFSetField(tiff_, tag, static_cast<uint32_t>(value));
    }

    void begin_page(const Header &header) {
        next_row_ = 0;
        width_ = header.shape[1];
        is_bilevel_ = header.compression.is_bilevel_tiff;
        const uint8_t code = dtype_of(header.type).code;
        set(TIFFTAG_IMAGELENGTH, header.shape[0]);
        set(TIFFTAG_IMAGEWIDTH, width_);
        set(TIFFTAG_SAMPLESPERPIXEL, header.shape[2]);
        set(TIFFTAG_BITSPERSAMPLE, is_bilevel_ ? 1 : 8 * size_of(header.type));
        set(TIFFTAG_SAMPLEFORMAT, code == kDLFloat ? SAMPLEFORMAT_IEEEFP
                                  : code == kDLInt ? SAMPLEFORMAT_INT
                                                   : SAMPLEFORMAT_UINT);
        set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
        set_bands(header);
        set_compression(header);
        write_tiff_metadata(tiff_, header);
    }

    void set_bands(const Header &header) const {
        const Bands bands = header.meaning.bands.value_or(Bands{});
        const int64_t colours = std::max<int64_t>(bands.colours, 1);
        set(TIFFTAG_PHOTOMETRIC, header.model == ColourModel::indexed ? PHOTOMETRIC_PALETTE
                                 : is_bilevel_                        ? PHOTOMETRIC_MINISWHITE
                                 : colours == 3                       ? PHOTOMETRIC_RGB
                                                                      : PHOTOMETRIC_MINISBLACK);
        std::vector<uint16_t> extras(header.shape[2] - colours, EXTRASAMPLE_UNSPECIFIED);
        if (bands.alpha) {
            extras.at(*bands.alpha - colours) = EXTRASAMPLE_UNASSALPHA;
        }
        if (!extras.empty()) {
            TIFFSetField(tiff_, TIFFTAG_EXTRASAMPLES, static_cast<int>(extras.size()),
                         extras.data());
        }
        if (header.model == ColourModel::indexed) {
            std::array<std::array<uint16_t, 256>, 3> ramps{};
            for (size_t i = 0; i < 3 * header.palette.colours.size(); ++i) {
                ramps.at(i % 3).at(i / 3) = header.palette.colours[i / 3].at(i % 3) * 257;
            }
            TIFFSetField(tiff_, TIFFTAG_COLORMAP, ramps[0].data(), ramps[1].data(),
                         ramps[2].data());
        }
    }

    void set_compression(const Header &header) {
        const uint16_t scheme = scheme_for(header);
        const int64_t row_bytes = is_bilevel_ ? (width_ + 7) / 8 : header.row_bytes();
        const int64_t unit = scheme == COMPRESSION_JPEG ? kJpegRows : 1;
        set(TIFFTAG_COMPRESSION, scheme);
        set(TIFFTAG_ROWSPERSTRIP,
            std::clamp<int64_t>(
                kStripBytes / row_bytes / unit, 1,
                (std::min<int64_t>(header.rows(), unit > 1 ? 60000 : INT32_MAX) + unit - 1) /
                    unit) *
                unit);
        if (scheme == COMPRESSION_JPEG) {
            set(TIFFTAG_JPEGQUALITY, quality_);
            if (header.shape[2] == 3) {
                set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_YCBCR);
                set(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
            }
        } else if (header.compression.tiff_predictor != PREDICTOR_NONE && !is_bilevel_ &&
                   scheme != COMPRESSION_NONE && scheme != COMPRESSION_PACKBITS) {
            set(TIFFTAG_PREDICTOR,
                is_integer(header.type) ? PREDICTOR_HORIZONTAL : header.compression.tiff_predictor);
        }
        // What was not compressed before is compressed as quickly as it can be.
        if (scheme == COMPRESSION_ADOBE_DEFLATE &&
            header.compression.tiff_scheme == COMPRESSION_NONE) {
            set(TIFFTAG_ZIPQUALITY, 1);
        }
        // A predictor overwrites the row that it is given, so a compressor gets a copy.
        row_.resize(scheme != COMPRESSION_NONE ? row_bytes : 0);
    }

    TiffHandle tiff_;
    int quality_;
    int64_t width_ = 0;
    bool is_bilevel_ = false;
    std::vector<std::byte> row_;
    uint32_t next_row_ = 0;
};

} // namespace

std::unique_ptr<Encoder> tiff_encoder(std::FILE *file, const Header &header,
                                      std::optional<int> quality) {
    return std::make_unique<TiffEncoder>(file, header, quality.value_or(kDefaultQuality));
}

} // namespace sylvite::io
