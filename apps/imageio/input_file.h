// A file of any format, read whole or a few rows at a time. Its errors name it.
#pragma once

#include "apps/imageio/colour_model.h"
#include "apps/imageio/formats.h"
#include "apps/picture/strip_view.h"
#include "sylvite/tensor.hpp"

namespace sylvite::io {

// Pictures come as grey or RGB, whatever the file stores.
class InputFile {
public:
    // Reads only the header.
    explicit InputFile(const std::filesystem::path &path, const Reading &reading = {});

    [[nodiscard]] const std::filesystem::path &path() const { return path_; }
    // Whether `other` is a name of this very file.
    [[nodiscard]] bool is_at(const std::filesystem::path &other) const;
    [[nodiscard]] const Format &format() const { return *format_; }
    [[nodiscard]] const Header &header() const {
        return converter_ ? converter_->header : decoder_->header;
    }

    [[nodiscard]] TensorType stored_type() const;
    // Of the upright image.
    [[nodiscard]] TensorType type() const;
    [[nodiscard]] Meaning meaning() const;

    // Whether its colours are computed from what it stores: indices, inks or Lab.
    [[nodiscard]] bool is_converted() const { return converter_.has_value(); }
    // It has no colours unless a pixel is one byte, which is an index.
    [[nodiscard]] const Palette &stored_palette() const;
    // Before this page is read, makes it give those indices as one channel.
    void keep_indices() { converter_.reset(); }

    // Upright. A Fortran-order file gives a tensor with strides.
    Tensor read_all(sylvite_context *context = nullptr);

    // Whether it stores one image, upright and from the top.
    [[nodiscard]] bool has_rows_in_order() const;
    // These are rows as they are stored. No row may be asked for twice, or before an earlier one.
    void read_rows(int64_t top, const StripView &to);
    // Reads on to the end, which may be damaged.
    void finish();

    // In a format that holds pages.
    void next_page();

    // These are as in Decoder.
    std::optional<DctCoding> share();
    [[nodiscard]] InputFile reopened(int shrink) const { return {*this, shrink}; }

private:
    InputFile(const InputFile &shared, int shrink);

    void begin_page();
    void read_row(std::byte *row);
    void skip_to(int64_t row);

    std::filesystem::path path_;
    File file_;
    const Format *format_ = nullptr;
    std::unique_ptr<Decoder> decoder_;
    std::optional<RgbConverter> converter_;
    int64_t next_row_ = 0;
};

} // namespace sylvite::io
