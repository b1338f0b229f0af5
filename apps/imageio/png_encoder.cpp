// Samples are u8 or u16, or the indices of a palette.
#include "apps/imageio/png_state.h"

#include <cmath>

namespace sylvite::io {
namespace {

class PngEncoder : public Encoder {
public:
    PngEncoder(std::FILE *file, const Header &header) {
        constexpr std::array kColorTypes{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                         PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
        const auto [png, info] = std::pair(state_.png, state_.info);
        be_lenient(png);
        png_set_write_fn(
            png, file,
            [](png_structp to, png_bytep from, size_t bytes) {
                write_all(static_cast<std::FILE *>(png_get_io_ptr(to)), from, bytes);
            },
            [](png_structp) {});
        const bool is_indexed = header.model == ColourModel::indexed;
        png_set_IHDR(png, info, header.shape[1], header.shape[0],
                     is_indexed ? header.palette.bits : 8 * size_of(header.type),
                     is_indexed ? PNG_COLOR_TYPE_PALETTE : kColorTypes.at(header.shape[2] - 1),
                     PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
        if (is_indexed) {
            set_palette(header.palette);
        }
        set_meaning(header.meaning);
        set_metadata(header.metadata);
        // Higher levels take several times as long to save a few per cent of a photograph.
        png_set_compression_level(png, 2);
        png_write_info_before_PLTE(png, info);
        if (const std::string &cicp = header.metadata.cicp;
            !cicp.empty() && (is_indexed || header.shape[2] >= 3)) {
            png_write_chunk(png, bytes_of("cICP"), bytes_of(cicp), cicp.size());
        }
        png_write_info(png, info);
        // libpng would write an eXIf chunk both before the pixels and after them.
        if (const std::string exif = exif_block(header.metadata); !exif.empty()) {
            const std::string_view block = std::string_view(exif).substr(kExifPrefix.size());
            png_write_chunk(png, bytes_of("eXIf"), bytes_of(block), block.size());
        }
        png_set_packing(png);
        png_set_swap(png);
    }

    void write_row(const std::byte *row) override {
        png_write_row(state_.png, reinterpret_cast<png_const_bytep>(row));
    }

    void finish() override { png_write_end(state_.png, nullptr); }

private:
    static png_const_bytep bytes_of(std::string_view text) {
        return reinterpret_cast<png_const_bytep>(text.data());
    }

    void set_palette(const Palette &palette) const {
        std::vector<png_color> colours;
        std::vector<png_byte> alphas;
        for (const Palette::Colour &colour : palette.colours) {
            colours.push_back({colour[0], colour[1], colour[2]});
            alphas.push_back(colour[3]);
        }
        png_set_PLTE(state_.png, state_.info, colours.data(), static_cast<int>(colours.size()));
        if (palette.has_alpha()) {
            png_set_tRNS(state_.png, state_.info, alphas.data(),
                         static_cast<int>(palette.alpha_count), nullptr);
        }
    }

    void set_meaning(const Meaning &meaning) const {
        if (!meaning.profile.empty()) {
            png_set_iCCP(state_.png, state_.info, "ICC profile", PNG_COMPRESSION_TYPE_BASE,
                         bytes_of(meaning.profile), meaning.profile.size());
        }
        if (const std::optional<Density> &density = meaning.density) {
            const auto whole = [&](double pixels) {
                const double scaled = pixels * (density->is_per_inch ? kInchesPerMetre : 1000);
                return static_cast<png_uint_32>(std::lround(std::clamp(scaled, 1.0, 2e9)));
            };
            png_set_pHYs(state_.png, state_.info, whole(density->across), whole(density->down),
                         density->is_per_inch ? PNG_RESOLUTION_METER : PNG_RESOLUTION_UNKNOWN);
        }
    }

    void set_metadata(const Metadata &metadata) const {
        std::vector<Text> texts = metadata.texts;
        if (!metadata.xmp.empty()) {
            texts.push_back({std::string(kPngXmpKey), metadata.xmp, true});
        }
        for (Text &text : texts) {
            // libpng reads a key that has no letter, but will not write one.
            if (std::ranges::any_of(text.key,
                                    [](char letter) { return letter > ' ' && letter <= '~'; })) {
                const png_text entry{.compression = text.is_utf8 ? PNG_ITXT_COMPRESSION_NONE
                                                                 : PNG_TEXT_COMPRESSION_NONE,
                                     .key = text.key.data(),
                                     .text = text.value.data()};
                png_set_text(state_.png, state_.info, &entry, 1);
            }
        }
    }

    PngWriteState state_;
};

} // namespace

std::unique_ptr<Encoder> png_encoder(std::FILE *file, const Header &header,
                                     std::optional<int> /*quality*/) {
    return std::make_unique<PngEncoder>(file, header);
}

} // namespace sylvite::io
