// libtiff on an open file, with its errors as exceptions.
#pragma once

#include "apps/imageio/codec.h"
#include "apps/imageio/tag_directory.h"

#include <tiffio.h>

namespace sylvite::io {

// libtiff seeks, and reads back what it wrote, so a temporary file stands in for a pipe.
class TiffHandle {
public:
    // `mode` is TIFFOpen's.
    TiffHandle(std::FILE *file, const char *mode);

    operator TIFF *() const { return tiff_.get(); }

    // The tag's value, or else the standard's default, or else 0.
    template <typename T>
    [[nodiscard]] T field(uint32_t tag) const {
        T value = 0;
        TIFFGetFieldDefaulted(*this, tag, &value);
        return value;
    }

    // Refuses with libtiff's reason if it has given one, or if `call` returns false.
    template <typename Call>
    static void checked(const Call &call) {
        forget_errors();
        require_no_errors(call());
    }

    // These are for a file that is being read.
    [[nodiscard]] uint64_t size() const { return input_->size(); }
    [[nodiscard]] std::string read(uint64_t offset, uint64_t bytes) const {
        return input_->read(offset, bytes);
    }
    [[nodiscard]] TagReader tags() const {
        return TagReader(std::bind_front(&TiffHandle::read, this));
    }
    // Makes the directory at `offset` the current one.
    void go_to(uint64_t offset) const;

    void finish_writing();

private:
    static void forget_errors();
    static void require_no_errors(bool done);

    std::FILE *file_;
    std::unique_ptr<SeekableFile> input_;
    File stand_in_; // For an output.
    std::unique_ptr<TIFF, void (*)(TIFF *)> tiff_{nullptr, TIFFCleanup};
};

} // namespace sylvite::io
