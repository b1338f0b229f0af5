// The rows of one page of a TIFF, from strips or tiles, with the planes interleaved and packed
// samples widened to 8 or 16 bits. The values are as stored.
#pragma once

#include "apps/imageio/tiff_pages.h"
#include "sylvite/tensor.hpp"

namespace sylvite::io {

class TiffRows {
public:
    // `tiff` is at the page's directory, and must stay there. With `renders`, libtiff makes bytes
    // of grey or RGB from whatever is stored. `header` gives the type and the shape of the rows.
    TiffRows(const TiffHandle &tiff, const TiffPage &page, const Header &header, bool renders,
             const Reading &reading);
    TiffRows(const TiffRows &) = delete;
    TiffRows &operator=(const TiffRows &) = delete;
    ~TiffRows();

    void read_row(std::byte *row);

private:
    void start_renderer();
    void read_band();
    const std::byte *read_block(int64_t left, int64_t plane);
    void read_slice_strip(int64_t plane);
    void decode_block(uint64_t offset, uint64_t stored_bytes, int64_t bytes);
    const std::byte *unpacked(const std::byte *packed, int64_t samples);

    const TiffHandle &tiff_;
    TiffPage page_;
    int64_t height_, width_, sample_bytes_, pixel_bytes_;
    int bits_;
    bool is_tiled_;
    int64_t planes_ = 1;
    int64_t block_width_, block_height_, block_depth_ = 1; // Of a tile or a strip.
    int64_t block_row_bytes_ = 0;
    Tag strip_offsets_{}, strip_bytes_{}; // Of a directory of several slices.
    TIFFRGBAImage rendering_{};
    std::unique_ptr<TIFFRGBAImage, void (*)(TIFFRGBAImage *)> renderer_{nullptr, TIFFRGBAImageEnd};
    Tensor band_, block_;
    std::vector<std::byte> unpacked_; // A row of widened samples, or the renderer's raw tile.
    int64_t next_row_ = 0;
};

} // namespace sylvite::io
