// The bytes of a JPEG, for one decoder or for several that read it side by side.
#pragma once

#include "apps/imageio/files.h"

#include <optional>

namespace sylvite::io {

class JpegSource {
public:
    // `file` must outlive this, and its content begins where it stands.
    explicit JpegSource(std::FILE *file);

    // The next bytes, which are valid until the next call. There are none at the end.
    std::string_view next();

    // Makes `reopened` possible, which for a pipe takes a temporary file. Returns the size in
    // bytes.
    int64_t share();
    // Says that `share` will not be called, so that a pipe's bytes need no longer be remembered.
    void forget_start() { piped_.reset(); }
    // It reads from the start again, and leaves this as it is. This must outlive it.
    [[nodiscard]] JpegSource reopened() const { return {file_, start_}; }

    // These are for one that was reopened, since no other has an offset, which is that of `next`.
    [[nodiscard]] std::optional<int64_t> offset() const { return offset_; }
    void seek(int64_t offset) { offset_ = offset; }
    // Gives as much of `buffer` as it could fill.
    std::string_view read(int64_t offset, std::string &buffer) const;

private:
    JpegSource(std::FILE *file, int64_t start) : file_(file), start_(start), offset_(start) {}

    std::FILE *file_;
    File copy_; // Of a pipe.
    int64_t start_ = 0;
    std::optional<int64_t> offset_;    // With it, the file's own position is not used.
    std::optional<std::string> piped_; // What has been taken from a pipe.
    std::string block_;
};

} // namespace sylvite::io
