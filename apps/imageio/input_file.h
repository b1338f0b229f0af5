// A file of any format, read whole or a few rows at a time. Its errors name it.
#pragma once

#include "apps/imageio/formats.h"
#include "apps/imageio/strip_view.h"
#include "sylvite/tensor.hpp"

namespace sylvite::io {

class InputFile {
public:
    // Reads only the header.
    explicit InputFile(const std::filesystem::path &path, int64_t max_pixels = kDefaultMaxPixels);

    // Of the upright image.
    [[nodiscard]] TensorType type() const;
    [[nodiscard]] const std::string &profile() const { return decoder_->header.profile; }
    [[nodiscard]] Format::Content content() const { return format_->content; }
    [[nodiscard]] bool has_alpha() const;

    // Upright. A Fortran-order file gives a tensor with strides.
    Tensor read_all(sylvite_context *context = nullptr);

    // Whether it stores one image, upright and from the top, as the functions below need.
    [[nodiscard]] bool has_rows_in_order() const;
    // No row may be asked for twice, or before an earlier one.
    void read_rows(int64_t top, const StripView &to);
    // Reads on to the end, which may be damaged.
    void finish();

private:
    void skip_to(int64_t row);

    std::filesystem::path path_;
    File file_;
    const Format *format_ = nullptr;
    std::unique_ptr<Decoder> decoder_;
    int64_t next_row_ = 0;
};

} // namespace sylvite::io
