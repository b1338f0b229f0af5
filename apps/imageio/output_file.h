// A file of any format, written whole or a few rows at a time. Its errors name it.
#pragma once

#include "apps/imageio/input_file.h"

#include <set>

namespace sylvite::io {

struct Encoding {
    const Format *format = nullptr; // In place of the one that the extension names.
    std::optional<int> quality{};
    // Left out, it is `all` for a file that replaces its own source, and otherwise `usual`.
    std::optional<MetadataChoice> metadata{};

    // Refuses a path that names no format.
    [[nodiscard]] const Format &format_for(const std::filesystem::path &path) const;
};

// [h, w], [h, w, c] and [1, h, w, c] can be pictures. Samples that the format cannot hold are
// scaled from their white to that of 8 or 16 bits.
class OutputFile {
public:
    // `batch` must outlive this. Nothing is opened before the first page.
    OutputFile(FileBatch &batch, std::filesystem::path path, const Encoding &encoding,
               int64_t pages);

    // Whether it could take the indices of this file's palette.
    [[nodiscard]] bool holds_palette_of(const InputFile &source) const;

    // Whether a result of this type can be written a few rows at a time.
    [[nodiscard]] bool takes_rows_of(const TensorType &type) const;

    // `source` is the file that the page inherits its metadata, palette and compression from.
    void begin_page(const TensorType &type, const Meaning &meaning, const InputFile &source);
    void write_rows(const StripView &rows);
    // Does both, for a tensor in C order.
    void write_page(const Tensor &tensor, const Meaning &meaning, const InputFile &source);

    // Returns a line for the user about each thing that it had to leave out.
    std::string finish();

private:
    void choose_channels(const Meaning &meaning, const InputFile &source);
    void choose_type(const Meaning &meaning);
    void inherit(const Meaning &meaning, const InputFile &source);
    template <typename Real>
    void convert_rows(const StripView &rows);

    FileBatch *batch_;
    std::filesystem::path path_;
    Encoding encoding_;
    const Format *format_;
    int64_t pages_;
    std::unique_ptr<Encoder> encoder_;
    std::set<std::string> omissions_;
    bool is_described_stack_ = false;

    TensorType given_;
    Header stored_;
    std::vector<int64_t> kept_channels_; // Empty for all of them.
    double scale_ = 1;
};

} // namespace sylvite::io
