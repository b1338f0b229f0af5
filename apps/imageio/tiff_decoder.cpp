// Grey, RGB, palette, CMYK and Lab samples are read as stored, and packed ones are scaled to 8 or
// 16 bits. libtiff renders YCbCr and LogLuv as 8 bits.
#include "apps/imageio/tiff_metadata.h"
#include "apps/imageio/tiff_rows.h"
#include "apps/picture/samples.h"

namespace sylvite::io {
namespace {

ElementType sample_type(int bits, int format) {
    const uint8_t code = format == SAMPLEFORMAT_IEEEFP ? kDLFloat
                         : format == SAMPLEFORMAT_INT  ? kDLInt
                                                       : kDLUInt;
    const int widened = code != kDLFloat && bits < 16 ? (bits + 7) / 8 * 8 : std::min(bits, 255);
    const std::optional<ElementType> type = element_type({code, static_cast<uint8_t>(widened), 1});
    require_supported(type && format <= SAMPLEFORMAT_VOID,
                      "its samples have {} bits in format {}, which Sylvite has no type for", bits,
                      format);
    return type.value_or(ElementType::u8);
}

// The samples of colour in a pixel, or 0 for what only libtiff's renderer understands.
int64_t colours_of(const TiffHandle &tiff, int photometric) {
    switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_PALETTE:
        return 1;
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
        return 3;
    case PHOTOMETRIC_SEPARATED:
        return tiff.field<uint16_t>(TIFFTAG_INKSET) == INKSET_CMYK ? 4 : 0;
    default:
        return 0;
    }
}

Palette palette_of(const TiffHandle &tiff, int bits) {
    std::array<const uint16_t *, 3> ramps{};
    require(bits <= 16 &&
                TIFFGetField(tiff, TIFFTAG_COLORMAP, ramps.data(), &ramps[1], &ramps[2]) != 0,
            "its palette is missing");
    const size_t count = size_t{1} << bits;
    // Some writers store 8-bit colours in these 16-bit entries.
    const bool is_deep = std::ranges::any_of(
        ramps, [&](const uint16_t *ramp) { return *std::max_element(ramp, ramp + count) > 255; });
    Palette palette{.bits = bits <= 2 ? bits : bits <= 4 ? 4 : 8};
    for (size_t i = 0; i < count; ++i) {
        const auto byte = [&](const uint16_t *ramp) {
            return static_cast<uint8_t>(ramp[i] >> (is_deep ? 8 : 0));
        };
        palette.colours.push_back({byte(ramps[0]), byte(ramps[1]), byte(ramps[2]), 255});
    }
    return palette;
}

class TiffDecoder : public Decoder {
public:
    // Not mapped, so that what has been read takes no memory; and one long strip is cut up.
    TiffDecoder(std::FILE *file, const Reading &reading)
        : tiff_(file, "rmC"), reading_(reading), pages_(tiff_),
          page_(reading.page_of(pages_.count())) {
        require(!pages_.is_cut_short || reading.page,
                "it is damaged or truncated after {} of its pages: choose one with --page",
                pages_.count());
        open_page();
    }

    void read_row(std::byte *row) override {
        rows_->read_row(row);
        if (!mended_bytes_.empty()) {
            std::transform(row, row + header.row_bytes(), row, [&](std::byte stored) {
                return mended_bytes_[std::to_integer<size_t>(stored)];
            });
        } else if (needs_mending_) {
            mend(row, header.shape[1]);
        }
    }

    void next_page() override {
        ++page_;
        open_page();
    }

private:
    void open_page() {
        rows_.reset();
        const TiffPage page = pages_[page_];
        tiff_.go_to(page.directory);
        const int64_t width = tiff_.field<uint32_t>(TIFFTAG_IMAGEWIDTH);
        const int64_t height = tiff_.field<uint32_t>(TIFFTAG_IMAGELENGTH);
        const int64_t samples = tiff_.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
        require(width > 0 && height > 0 && samples > 0, "its header gives a size of {} x {}",
                height, width);
        // Each four bands count as a pixel.
        reading_.require_within_limit(height, width * std::max<int64_t>(samples / 4, 1));
        bits_ = tiff_.field<uint16_t>(TIFFTAG_BITSPERSAMPLE);
        photometric_ = PHOTOMETRIC_MINISBLACK;
        TIFFGetField(tiff_, TIFFTAG_PHOTOMETRIC, &photometric_);
        colours_ = colours_of(tiff_, photometric_);
        const bool renders = colours_ == 0 || colours_ > samples;
        needs_mending_ = is_premultiplied_ = false;
        mended_bytes_.clear();
        if (renders) {
            require_supported(samples <= 3,
                              "it has {} samples in a pixel, of a kind that is read only with 3",
                              samples);
            header = Header::of_picture(ElementType::u8, height, width, samples == 3 ? 3 : 1);
        } else {
            header =
                Header::of_picture(sample_type(bits_, tiff_.field<uint16_t>(TIFFTAG_SAMPLEFORMAT)),
                                   height, width, samples);
            interpret_samples();
        }
        rows_ = std::make_unique<TiffRows>(tiff_, page, header, renders, reading_);
        read_tiff_metadata(tiff_, header);
        header.sequence = {.count = pages_.count(),
                           .unread = pages_.is_cut_short ? "damaged pages" : pages_.unread};
        header.compression = {.tiff_scheme = tiff_.field<uint16_t>(TIFFTAG_COMPRESSION),
                              .is_bilevel_tiff = header.meaning.is_two_level};
        TIFFGetField(tiff_, TIFFTAG_PREDICTOR, &header.compression.tiff_predictor);
    }

    std::optional<int64_t> find_alpha() {
        const int64_t samples = header.shape[2];
        uint16_t extras = 0;
        const uint16_t *kinds = nullptr;
        // OpenCV and others write alpha, and do not mark it.
        if (TIFFGetField(tiff_, TIFFTAG_EXTRASAMPLES, &extras, &kinds) == 0) {
            const bool is_usual = samples == colours_ + 1 || (samples == 4 && colours_ == 1);
            return is_usual ? std::optional(samples - 1) : std::nullopt;
        }
        for (int64_t band = std::max(samples - extras, colours_); band < samples; ++band) {
            if (const uint16_t kind = kinds[band - samples + extras];
                kind != EXTRASAMPLE_UNSPECIFIED) {
                is_premultiplied_ =
                    kind == EXTRASAMPLE_ASSOCALPHA && photometric_ != PHOTOMETRIC_PALETTE;
                return band;
            }
        }
        return std::nullopt;
    }

    void interpret_samples() {
        const bool is_lab =
            photometric_ == PHOTOMETRIC_CIELAB || photometric_ == PHOTOMETRIC_ICCLAB;
        header.model = photometric_ == PHOTOMETRIC_PALETTE ? ColourModel::indexed
                       : colours_ == 4                     ? ColourModel::cmyk
                       : is_lab                            ? ColourModel::lab
                                                           : ColourModel::plain;
        if (is_lab || header.model == ColourModel::indexed) {
            require_supported(
                is_integer(header.type) && bits_ <= 16,
                "its samples are {}, but Lab and palettes are read only from 8 or 16 bits",
                header.type);
            header.type = bits_type(header.type);
        }
        header.meaning = Meaning::of(header.type, Bands{colours_, find_alpha()});
        header.meaning.is_two_level =
            bits_ == 1 && header.shape[2] == 1 && header.model == ColourModel::plain;
        if (header.model == ColourModel::indexed) {
            header.palette = palette_of(tiff_, bits_);
        }
        needs_mending_ = bits_ % 8 != 0 || is_premultiplied_ ||
                         photometric_ == PHOTOMETRIC_MINISWHITE ||
                         photometric_ == PHOTOMETRIC_CIELAB;
        if (needs_mending_ && header.shape[2] * size_of(header.type) == 1) {
            for (int stored = 0; stored < 256; ++stored) {
                mended_bytes_.push_back(static_cast<std::byte>(stored));
            }
            mend(mended_bytes_.data(), 256);
        }
    }

    // Unsigned samples are stretched to their type's white, and signed ones keep their values.
    void widen_packed_samples() {
        const int64_t channels = header.shape[2];
        const double levels = 1 << bits_;
        const double scale = white_of(header.type) / (levels - 1);
        const bool is_signed = dtype_of(header.type).code == kDLInt;
        for (size_t at = 0; at < samples_.size(); at += channels) {
            for (int64_t c = header.model == ColourModel::indexed ? 1 : 0; c < channels; ++c) {
                double &sample = samples_[at + c];
                sample = !is_signed             ? sample * scale
                         : sample >= levels / 2 ? sample - levels
                                                : sample;
            }
        }
    }

    // Brings a row to the form in which every other file gives it.
    void mend(std::byte *row, int64_t width) {
        const int64_t channels = header.shape[2];
        const double white = white_of(header.type);
        samples_.resize(width * channels);
        load_samples<double>(row, header.type, samples_);
        if (bits_ % 8 != 0) {
            widen_packed_samples();
        }
        const int64_t alpha = header.meaning.bands.value_or(Bands{}).alpha.value_or(0);
        const double black_and_white = dtype_of(header.type).code == kDLInt ? -1 : white;
        for (size_t at = 0; at < samples_.size(); at += channels) {
            double *pixel = &samples_[at];
            for (int64_t c = 1; photometric_ == PHOTOMETRIC_CIELAB && c < 3; ++c) {
                pixel[c] += pixel[c] > white / 2 ? -(white + 1) / 2 : (white + 1) / 2;
            }
            for (int64_t c = 0; is_premultiplied_ && c < colours_ && pixel[alpha] > 0; ++c) {
                pixel[c] = pixel[c] * white / pixel[alpha];
            }
            if (photometric_ == PHOTOMETRIC_MINISWHITE) {
                pixel[0] = black_and_white - pixel[0];
            }
        }
        store_samples<double>(samples_, 1, header.type, row);
    }

    TiffHandle tiff_;
    Reading reading_;
    TiffPages pages_;
    int64_t page_;

    // The rest are of the current page.
    std::unique_ptr<TiffRows> rows_;
    int bits_ = 8;
    uint16_t photometric_ = PHOTOMETRIC_MINISBLACK;
    int64_t colours_ = 1;
    bool needs_mending_ = false;
    bool is_premultiplied_ = false; // TIFF's "associated alpha".
    std::vector<double> samples_;
    std::vector<std::byte> mended_bytes_; // For each stored value, where a pixel is one byte.
};

} // namespace

std::unique_ptr<Decoder> tiff_decoder(std::FILE *file, const Reading &reading) {
    return std::make_unique<TiffDecoder>(file, reading);
}

} // namespace sylvite::io
