#include "apps/imageio/colour_model.h"

#include "apps/picture/samples.h"

namespace sylvite::io {
namespace {

int64_t stored_colours(ColourModel model) {
    return model == ColourModel::cmyk ? 4 : model == ColourModel::lab ? 3 : 1;
}

} // namespace

RgbConverter::RgbConverter(const Header &stored) : header(stored) {
    const int64_t colours = stored.palette.has_alpha() ? 4 : 3;
    const int64_t added = colours - stored_colours(stored.model);
    const std::optional<int64_t> alpha = stored.meaning.bands.value_or(Bands{}).alpha;
    header.shape[2] += added;
    header.meaning.bands = alpha ? Bands{3, *alpha + added} : Bands::usual(colours);
    header.model = ColourModel::plain;
    header.palette = {};
    if (stored.model == ColourModel::indexed) {
        header.type = header.meaning.depth = ElementType::u8;
        header.meaning.white = 255;
        return;
    }
    to_srgb_ = stored.model == ColourModel::lab ? ToSrgb::from_lab()
                                                : ToSrgb::from_cmyk(stored.meaning.profile);
    header.meaning.profile.clear();
}

void RgbConverter::read_row(Decoder &decoder, std::byte *row) {
    const Header &stored = decoder.header;
    const int64_t width = header.shape[1];
    stored_row_.resize(stored.row_bytes());
    stored_.resize(width * stored.shape[2]);
    converted_.resize(width * header.shape[2]);
    decoder.read_row(stored_row_.data());
    load_samples<float>(stored_row_.data(), stored.type, stored_);
    if (to_srgb_) {
        transform(stored);
    } else {
        look_up(stored);
    }
    const int64_t extras = stored.shape[2] - stored_colours(stored.model);
    const auto scale = static_cast<float>(white_of(header.type) / white_of(stored.type));
    for (int64_t x = 1; x <= width; ++x) {
        for (int64_t back = 1; back <= extras; ++back) {
            converted_[x * header.shape[2] - back] = stored_[x * stored.shape[2] - back] * scale;
        }
    }
    store_samples<float>(converted_, 1, header.type, row);
}

void RgbConverter::look_up(const Header &stored) {
    const std::vector<Palette::Colour> &colours = stored.palette.colours;
    const int64_t channels = header.shape[2];
    const int64_t wanted = channels - stored.shape[2] + 1;
    for (int64_t x = 0; x < header.shape[1]; ++x) {
        const auto index = static_cast<size_t>(stored_[x * stored.shape[2]]);
        const Palette::Colour colour =
            index < colours.size() ? colours[index] : Palette::Colour{0, 0, 0, 255};
        std::copy_n(colour.begin(), wanted, &converted_[x * channels]);
    }
}

void RgbConverter::transform(const Header &stored) {
    const int64_t width = header.shape[1];
    const int64_t count = stored_colours(stored.model);
    const auto white = static_cast<float>(white_of(stored.type));
    // TIFF's a and b, once offset, step by 1 or 1/256. ICC's step by 1/257.
    const float chroma = stored.model == ColourModel::lab && white > 255 ? 257.F / 256 : 1;
    samples_.resize(width * count);
    colours_.resize(width * count);
    rgb_.resize(width * 3);
    for (int64_t x = 0; x < width; ++x) {
        for (int64_t c = 0; c < count; ++c) {
            samples_[x * count + c] = stored_[x * stored.shape[2] + c] * (c > 0 ? chroma : 1);
        }
    }
    store_samples<float>(samples_, 65535 / white, ElementType::u16,
                         reinterpret_cast<std::byte *>(colours_.data()));
    if (to_srgb_) {
        to_srgb_->convert(colours_, rgb_);
    }
    for (int64_t x = 0; x < width; ++x) {
        for (int64_t c = 0; c < 3; ++c) {
            converted_[x * header.shape[2] + c] =
                static_cast<float>(rgb_[x * 3 + c]) * (white / 65535);
        }
    }
}

} // namespace sylvite::io
