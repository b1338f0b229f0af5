#pragma once

#include "apps/imageio/codec.h"
#include "tests/fuzz/outcome.h"

namespace sylvite::test {

inline int decode(io::OpenDecoder &open, const uint8_t *data, size_t size) {
    constexpr int64_t kMostPixels = 1 << 16;
    const io::File file(fmemopen(const_cast<uint8_t *>(data), size, "rb"));
    return accept_or_refuse([&] {
        const std::unique_ptr<io::Decoder> decoder = open(file.get(), {kMostPixels});
        std::vector<std::byte> row(decoder->header.row_bytes());
        for (int64_t y = 0; y < decoder->header.rows(); ++y) {
            decoder->read_row(row.data());
        }
        decoder->finish();
    });
}

} // namespace sylvite::test
