#include "apps/imageio/input_file.h"

#include "apps/imageio/naming_file.h"
#include "apps/imageio/orientation.h"

namespace sylvite::io {
namespace {

Tensor in_fortran_order(const Tensor &tensor) {
    std::vector<int64_t> strides;
    Size elements = 1;
    for (const int64_t extent : tensor.shape()) {
        strides.push_back(elements.value());
        elements = elements * extent;
    }
    return tensor.as_strided(tensor.shape(), strides);
}

} // namespace

InputFile::InputFile(const std::filesystem::path &path, const Reading &reading) : path_(path) {
    naming_file("read", path, [&] {
        file_ = open_for_reading(path);
        format_ = &format_by_content(file_.get());
        decoder_ = format_->decoder(file_.get(), reading);
        begin_page();
    });
}

InputFile::InputFile(const InputFile &shared, int shrink)
    : path_(shared.path_), format_(shared.format_) {
    naming_file("read", path_, [&] {
        decoder_ = shared.decoder_->reopened(shrink);
        begin_page();
    });
}

std::optional<DctCoding> InputFile::share() {
    return naming_file("read", path_, [&] { return decoder_->share(); });
}

void InputFile::begin_page() {
    Header &stored = decoder_->header;
    if (format_->content != Format::Content::picture) {
        stored.meaning = Meaning::of(stored.type);
    } else if (stored.meaning.profile.empty() && stored.metadata.marks_adobe_rgb()) {
        stored.meaning.profile = adobe_rgb_profile();
    }
    converter_.reset();
    if (stored.model != ColourModel::plain) {
        converter_.emplace(stored);
    }
    next_row_ = 0;
}

void InputFile::next_page() {
    naming_file("read", path_, [&] {
        decoder_->next_page();
        begin_page();
    });
}

bool InputFile::is_at(const std::filesystem::path &other) const {
    return is_same_file(file_.get(), other);
}

TensorType InputFile::stored_type() const {
    const Header &header = this->header();
    TensorType type{.type = header.type, .rank = static_cast<int>(header.shape.size())};
    std::ranges::copy(header.shape, type.extents.begin());
    return type;
}

TensorType InputFile::type() const {
    TensorType type = stored_type();
    if (is_transposed(header().orientation)) {
        std::swap(type.extents[0], type.extents[1]);
    }
    return type;
}

Meaning InputFile::meaning() const {
    const int orientation = header().orientation;
    return header().meaning.placed(
        {.has_moved = orientation != 1, .is_transposed = is_transposed(orientation)});
}

const Palette &InputFile::stored_palette() const {
    static const Palette none;
    const Header &stored = decoder_->header;
    return stored.model == ColourModel::indexed && stored.type == ElementType::u8 &&
                   stored.shape[2] == 1
               ? stored.palette
               : none;
}

Tensor InputFile::read_all(sylvite_context *context) {
    const Header &header = this->header();
    Tensor stored(dtype_of(header.type), header.shape);
    read_rows(0, {stored.data<std::byte>(), ElementType::u8, header.rows(), header.row_bytes(), 1});
    finish();
    if (header.orientation != 1) {
        return upright(stored, header.orientation, context);
    }
    return header.is_fortran_order ? in_fortran_order(stored) : stored;
}

bool InputFile::has_rows_in_order() const {
    const Header &header = this->header();
    return header.rows() > 1 && header.orientation == 1 && !header.is_fortran_order;
}

void InputFile::read_row(std::byte *row) {
    if (converter_) {
        converter_->read_row(*decoder_, row);
    } else {
        decoder_->read_row(row);
    }
}

void InputFile::skip_to(int64_t row) {
    if (next_row_ < row) {
        next_row_ += decoder_->skip_rows(row - next_row_);
        const Tensor unwanted(dtype_of<uint8_t>(), {header().row_bytes()});
        for (; next_row_ < row; ++next_row_) {
            read_row(unwanted.data<std::byte>());
        }
    }
}

void InputFile::read_rows(int64_t top, const StripView &to) {
    naming_file("read", path_, [&] {
        skip_to(top);
        for (int64_t y = 0; y < to.rows(); ++y, ++next_row_) {
            read_row(to.row(y));
        }
    });
}

void InputFile::finish() {
    naming_file("read", path_, [&] {
        skip_to(header().rows());
        decoder_->finish();
    });
}

} // namespace sylvite::io
