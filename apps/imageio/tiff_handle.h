// libtiff on an open file, with its errors as exceptions.
#pragma once

#include "apps/imageio/codec.h"

#include <tiffio.h>

namespace sylvite::io {

// libtiff seeks, so a temporary file stands in for a pipe.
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

    void finish_writing();

private:
    static void forget_errors();
    static void require_no_errors(bool done);

    std::FILE *file_;
    File stand_in_;
    std::unique_ptr<TIFF, void (*)(TIFF *)> tiff_{nullptr, TIFFCleanup};
};

} // namespace sylvite::io
