// A file of any format, written whole or a few rows at a time. Its errors name it.
#pragma once

#include "apps/imageio/formats.h"
#include "apps/imageio/strip_view.h"
#include "sylvite/tensor.hpp"

namespace sylvite::io {

struct Encoding {
    const Format *format = nullptr; // In place of the one that the extension names.
    std::optional<int> quality{};

    // Refuses a path that names no format.
    [[nodiscard]] const Format &format_for(const std::filesystem::path &path) const;
};

// [h, w], [h, w, c] and [1, h, w, c] can be pictures. Samples that the format cannot hold are
// scaled to 8 bits, with 1 as a float's white.
class OutputFile {
public:
    // `batch` must outlive this. `profile` is left out unless it is for pixels like these.
    OutputFile(FileBatch &batch, const std::filesystem::path &path, const TensorType &type,
               const Encoding &encoding = {}, const std::string &profile = "");

    // The tensor is in C order.
    void write_all(const Tensor &tensor, sylvite_context *context = nullptr);

    void write_rows(const StripView &rows, sylvite_context *context);
    void finish();

private:
    std::filesystem::path path_;
    ElementType given_;
    Header stored_;
    std::unique_ptr<Encoder> encoder_;
    Tensor scaled_;
};

} // namespace sylvite::io
