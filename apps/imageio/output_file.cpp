#include "apps/imageio/output_file.h"

#include "apps/imageio/naming_file.h"
#include "sylvite/operators.hpp"

namespace sylvite::io {
namespace {

constexpr int64_t kScaledBytes = 1 << 18;

// An ICC profile's header names the colour space that it describes.
bool fits(const std::string &profile, int64_t channels) {
    return profile.size() >= 128 && profile.substr(16, 4) == (channels < 3 ? "GRAY" : "RGB ");
}

Header as_stored(const TensorType &type, const Format &format, const std::string &profile) {
    using enum ElementType;
    Header header{type.type};
    std::vector<int64_t> &shape = header.shape;
    std::ranges::transform(type.shape(), std::back_inserter(shape), &Size::value);
    if (format.content == Format::Content::array) {
        return header;
    }
    if (shape.size() == 4 && shape[0] == 1) {
        shape.erase(shape.begin());
    } else if (shape.size() == 2) {
        shape.push_back(1);
    }
    require(shape.size() == 3 && shape[2] <= 4 && header.bytes() > 0,
            "the result is {}, which is not one picture of 1 to 4 channels: save it as .npy", type);
    if (format.content == Format::Content::picture) {
        require(type.type == u8 || type.type == u16 || type.type == f32 || type.type == f64,
                "the result is {}, but a picture holds u8, u16 or floats: save it as .npy, or end "
                "the chain with u8",
                type);
        header.type = size_of(type.type) <= format.sample_bytes ? type.type : u8;
        header.profile = fits(profile, shape[2]) ? profile : "";
    }
    return header;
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

OutputFile::OutputFile(FileBatch &batch, const std::filesystem::path &path, const TensorType &type,
                       const Encoding &encoding, const std::string &profile)
    : path_(path), given_(type.type) {
    const Format &format = encoding.format_for(path);
    stored_ = naming_file("write", path, [&] { return as_stored(type, format, profile); });
    std::FILE *file = batch.open(path);
    encoder_ =
        naming_file("write", path, [&] { return format.encoder(file, stored_, encoding.quality); });
}

void OutputFile::write_all(const Tensor &tensor, sylvite_context *context) {
    const int64_t channels = stored_.type != given_ ? stored_.shape[2] : 1;
    const int64_t width = stored_.row_bytes() / size_of(stored_.type) / channels;
    write_rows({tensor.data<std::byte>(), given_, stored_.rows(), width, channels}, context);
    finish();
}

void OutputFile::write_rows(const StripView &rows, sylvite_context *context) {
    const auto encode = [&](const StripView &stored) {
        naming_file("write", path_, [&] {
            for (int64_t y = 0; y < stored.rows(); ++y) {
                encoder_->write_row(stored.row(y));
            }
        });
    };
    if (stored_.type == given_) {
        encode(rows);
        return;
    }
    const int64_t step = std::max<int64_t>(kScaledBytes / stored_.row_bytes(), 1);
    if (scaled_.data() == nullptr) {
        scaled_ = Tensor(dtype_of<uint8_t>(), {step, stored_.row_bytes()});
    }
    ConvertArgs to_bytes;
    to_bytes.type = SYLVITE_CONVERT_TYPE_U8;
    for (int64_t top = 0; top < rows.rows(); top += step) {
        const StripView bytes(scaled_.data<std::byte>(), stored_.type,
                              std::min(step, rows.rows() - top), stored_.shape[1],
                              stored_.shape[2]);
        convert_into(rows.part(top, bytes.rows()), to_bytes, bytes, context);
        encode(bytes);
    }
}

void OutputFile::finish() {
    naming_file("write", path_, [&] { encoder_->finish(); });
}

} // namespace sylvite::io
