#include "apps/imageio/output_file.h"

#include "apps/imageio/naming_file.h"
#include "apps/imageio/profiles.h"
#include "apps/imageio/stack_description.h"
#include "apps/picture/samples.h"
#include "runtime/dispatch/by_name.h"

namespace sylvite::io {
namespace {

using enum ElementType;

std::vector<int64_t> shape_as_stored(const TensorType &type, const Format &format, bool has_bands) {
    std::vector<int64_t> shape;
    std::ranges::transform(type.shape(), std::back_inserter(shape), &Size::value);
    if (format.content == Format::Content::array) {
        return shape;
    }
    if (shape.size() == 4 && shape[0] == 1) {
        shape.erase(shape.begin());
    } else if (shape.size() == 2) {
        shape.push_back(1);
    }
    require(shape.size() == 3 && shape[2] <= (has_bands ? UINT16_MAX : 4) &&
                std::ranges::count(shape, 0) == 0,
            "the result is {}, which is not one picture of 1 to 4 channels: save it as .npy", type);
    return shape;
}

} // namespace

const Format &Encoding::format_for(const std::filesystem::path &path) const {
    const Format *chosen = format != nullptr ? format : format_by_extension(path);
    if (chosen == nullptr) {
        std::vector<std::string> extensions = format_names(false);
        for (std::string &name : extensions) {
            name.insert(0, ".");
        }
        refuse("cannot write {}: its name must end in {}", path.native(), join(extensions, " or "));
    }
    return *chosen;
}

OutputFile::OutputFile(FileBatch &batch, std::filesystem::path path, const Encoding &encoding,
                       int64_t pages)
    : batch_(&batch), path_(std::move(path)), encoding_(encoding),
      format_(&encoding.format_for(path_)), pages_(pages) {}

bool OutputFile::holds_palette_of(const InputFile &source) const {
    const Palette &palette = source.stored_palette();
    return !palette.colours.empty() &&
           format_->palettes >=
               (palette.has_alpha() ? Format::Palettes::any : Format::Palettes::opaque);
}

bool OutputFile::takes_rows_of(const TensorType &type) const {
    return type.rank == 2 || type.rank == 3 ||
           (type.rank == 4 && type.extents[0].is(1) && format_->content != Format::Content::array);
}

void OutputFile::choose_channels(const Meaning &meaning, const InputFile &source) {
    const int64_t channels = stored_.shape[2];
    Bands bands = meaning.bands.value_or(Bands::usual(channels));
    if (!format_->holds_data) {
        require(
            bands.colours > 0,
            "the result is {}, which holds measurements and is no picture: save it as .npy or .tif",
            given_);
        // A TIFF often leaves it unsaid that its first three bands are RGB.
        const int64_t colours = bands.alpha.value_or(channels) >= 3 ? 3 : 1;
        const int64_t shown = colours + (bands.alpha ? 1 : 0);
        if (shown < channels) {
            require(!source.is_at(path_), "its bands of data would be lost: write another file");
            omissions_.insert(
                message("{} of {} channels, which are data that only TIFF and .npy hold",
                        channels - shown, channels));
            kept_channels_ = colours == 3 ? std::vector<int64_t>{0, 1, 2} : std::vector<int64_t>{0};
            if (bands.alpha) {
                kept_channels_.push_back(*bands.alpha);
            }
        }
        stored_.shape[2] = shown;
        bands = Bands::usual(shown);
    }
    stored_.meaning.bands = bands;
}

void OutputFile::choose_type(const Meaning &meaning) {
    const ElementType type = given_.type;
    require(is_real_sample(type) &&
                (format_->holds_data || !is_integer(type) || type == u8 || type == u16),
            "the result is {}, but a picture holds u8, u16 or floats: save it as .npy{}, or end "
            "the chain with u8",
            given_, std::string_view(is_real_sample(type) ? " or .tif" : ""));
    const bool is_deep = type == u16 || (!is_integer(type) && meaning.depth == u16);
    if (type == boolean || !format_->holds_data) {
        stored_.type = is_deep && format_->holds_16_bits ? u16 : u8;
    } else if (is_deep && meaning.has_passing_floats && meaning.keeps_colour_space()) {
        stored_.type = u16;
    }
    if (stored_.type != type) {
        scale_ = white_of(stored_.type) / (is_integer(type) ? white_of(type) : meaning.white);
    }
}

void OutputFile::inherit(const Meaning &meaning, const InputFile &source) {
    const Header &from = source.header();
    const bool replaces_source = source.is_at(path_);
    const MetadataChoice choice =
        encoding_.metadata.value_or(replaces_source ? MetadataChoice::all : MetadataChoice::usual);
    if (meaning.is_copy && from.model == ColourModel::indexed && stored_.shape[2] == 1 &&
        holds_palette_of(source)) {
        stored_.model = from.model;
        stored_.palette = from.palette;
    }
    stored_.sequence.count = pages_;
    stored_.compression = from.compression;
    stored_.compression.is_bilevel_tiff =
        (from.compression.is_bilevel_tiff || given_.type == boolean) && meaning.is_two_level &&
        stored_.type == u8 && stored_.shape[2] == 1;

    const bool is_rgb = stored_.model == ColourModel::indexed ||
                        stored_.meaning.bands.value_or(Bands{}).colours == 3;
    std::string &profile = stored_.meaning.profile;
    profile =
        meaning.keeps_colour_space() ? profile_with_colours(meaning.profile, is_rgb ? 3 : 1) : "";
    profile = format_->is_always_rgb ? profile_with_colours(profile, 3) : profile;
    stored_.metadata =
        inherited(from.metadata, choice, meaning, stored_.shape[0], stored_.shape[1]);
    if (choice != MetadataChoice::none) {
        stored_.meaning.density = meaning.density;
    }
    const bool has_all_pages = format_->holds_pages && pages_ == from.sequence.count;
    const bool has_same_samples =
        stored_.shape == from.shape && stored_.type == from.type && from.orientation == 1;
    is_described_stack_ |=
        revise_stack_description(stored_.metadata, has_all_pages, has_same_samples) && pages_ > 1;
    stored_.compression.is_described_stack = is_described_stack_;
    if (replaces_source && meaning.has_moved && is_on_a_map(from.metadata)) {
        omissions_.insert("its place on the map, since its pixels have moved");
    }
}

void OutputFile::begin_page(const TensorType &type, const Meaning &meaning,
                            const InputFile &source) {
    given_ = type;
    kept_channels_.clear();
    scale_ = 1;
    naming_file("write", path_, [&] {
        stored_ = {type.type, shape_as_stored(type, *format_, meaning.bands.has_value())};
        if (format_->content == Format::Content::picture) {
            choose_channels(meaning, source);
            choose_type(meaning);
            inherit(meaning, source);
        }
    });
    std::FILE *file = encoder_ == nullptr ? batch_->open(path_) : nullptr;
    naming_file("write", path_, [&] {
        if (encoder_ == nullptr) {
            encoder_ = format_->encoder(file, stored_, encoding_.quality);
        } else {
            encoder_->next_page(stored_);
        }
    });
}

void OutputFile::write_page(const Tensor &tensor, const Meaning &meaning, const InputFile &source) {
    begin_page(type_of(tensor), meaning, source);
    const bool is_picture = format_->content == Format::Content::picture;
    const int64_t samples = static_cast<int64_t>(tensor.size()) / stored_.rows();
    const int64_t width = is_picture ? stored_.shape[1] : 1;
    write_rows({tensor.data<std::byte>(), given_.type, stored_.rows(), width, samples / width});
}

template <typename Real>
void OutputFile::convert_rows(const StripView &rows) {
    std::vector<Real> samples(rows.width() * rows.channels());
    std::vector<Real> kept(rows.width() * kept_channels_.size());
    std::vector<std::byte> row(stored_.row_bytes());
    for (int64_t y = 0; y < rows.rows(); ++y) {
        load_samples<Real>(rows.row(y), given_.type, samples);
        for (size_t i = 0; i < kept.size(); ++i) {
            const size_t count = kept_channels_.size();
            kept[i] = samples[i / count * rows.channels() + kept_channels_[i % count]];
        }
        store_samples<Real>(kept.empty() ? samples : kept, scale_, stored_.type, row.data());
        encoder_->write_row(row.data());
    }
}

void OutputFile::write_rows(const StripView &rows) {
    naming_file("write", path_, [&] {
        if (stored_.type == given_.type && kept_channels_.empty()) {
            for (int64_t y = 0; y < rows.rows(); ++y) {
                encoder_->write_row(rows.row(y));
            }
        } else if (needs_doubles(given_.type)) {
            convert_rows<double>(rows);
        } else {
            convert_rows<float>(rows);
        }
    });
}

std::string OutputFile::finish() {
    naming_file("write", path_, [&] { encoder_->finish(); });
    std::string lines;
    for (const std::string &omission : omissions_) {
        lines += message("{} is written without {}\n", path_.native(), omission);
    }
    return lines;
}

} // namespace sylvite::io
