// The codecs of formats whose rows follow their header as they lie in memory.
#pragma once

#include "apps/imageio/codec.h"

#include <sys/stat.h>

#include <algorithm>

namespace sylvite::io {

class RawDecoder : public Decoder {
public:
    // The bytes of each run of `swapped` are reversed.
    RawDecoder(std::FILE *file, const Header &given, int swapped = 1)
        : file_(file), row_bytes_(given.row_bytes()), swapped_(swapped) {
        header = given;
        if (struct stat status{}; is_regular(file) && fstat(fileno(file), &status) == 0) {
            const int64_t left = status.st_size - ftello(file);
            require(header.bytes() <= left,
                    "it is truncated: its data needs {} bytes, but {} are left", header.bytes(),
                    left);
        }
    }

    void read_row(std::byte *row) override {
        read_exactly(file_, row, row_bytes_);
        for (int64_t at = 0; swapped_ > 1 && at < row_bytes_; at += swapped_) {
            std::reverse(row + at, row + at + swapped_);
        }
    }

private:
    std::FILE *file_;
    int64_t row_bytes_;
    int swapped_;
};

class RawEncoder : public Encoder {
public:
    RawEncoder(std::FILE *file, const Header &header, std::string_view preamble)
        : file_(file), row_bytes_(header.row_bytes()) {
        write_all(file, preamble.data(), preamble.size());
    }

    void write_row(const std::byte *row) override { write_all(file_, row, row_bytes_); }

private:
    std::FILE *file_;
    int64_t row_bytes_;
};

} // namespace sylvite::io
