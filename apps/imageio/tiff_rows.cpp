#include "apps/imageio/tiff_rows.h"

#include <cstring>

namespace sylvite::io {
namespace {

void copy_runs(const std::byte *from, int64_t from_step, std::byte *to, int64_t to_step,
               int64_t count, int64_t bytes) {
    if (from_step == bytes && to_step == bytes) {
        std::memcpy(to, from, count * bytes);
        return;
    }
    for (int64_t byte = 0; byte < bytes; ++byte) {
        for (int64_t i = 0; i < count; ++i) {
            to[i * to_step + byte] = from[i * from_step + byte];
        }
    }
}

// Packed samples start at the high bit of a byte, whatever the file's byte order.
template <typename Sample>
void unpack(const std::byte *from, int bits, Sample *to, int64_t count) {
    uint32_t window = 0;
    int held = 0;
    for (int64_t i = 0; i < count; ++i) {
        for (; held < bits; held += 8) {
            window = window << 8 | std::to_integer<uint32_t>(*from++);
        }
        held -= bits;
        to[i] = window >> held & ((1U << bits) - 1);
    }
}

} // namespace

TiffRows::TiffRows(const TiffHandle &tiff, const TiffPage &page, const Header &header, bool renders,
                   const Reading &reading)
    : tiff_(tiff), page_(page), height_(header.shape[0]), width_(header.shape[1]),
      sample_bytes_(size_of(header.type)), pixel_bytes_(sample_bytes_ * header.shape[2]),
      bits_(tiff.field<uint16_t>(TIFFTAG_BITSPERSAMPLE)), is_tiled_(TIFFIsTiled(tiff) != 0),
      block_width_(width_), block_height_(tiff.field<uint32_t>(TIFFTAG_ROWSPERSTRIP)) {
    if (is_tiled_) {
        block_width_ = tiff.field<uint32_t>(TIFFTAG_TILEWIDTH);
        block_height_ = tiff.field<uint32_t>(TIFFTAG_TILELENGTH);
        block_depth_ = tiff.field<uint32_t>(TIFFTAG_TILEDEPTH);
    } else if (page.slices > 1) {
        // libtiff knows only the first slice's strips, and may have cut them up.
        const TagReader tags = tiff.tags();
        strip_offsets_ = tags.entry(page.directory, TIFFTAG_STRIPOFFSETS);
        strip_bytes_ = tags.entry(page.directory, TIFFTAG_STRIPBYTECOUNTS);
        const double rows = tags.entry(page.directory, TIFFTAG_ROWSPERSTRIP).number();
        block_height_ =
            rows > 0 && rows < static_cast<double>(height_) ? static_cast<int64_t>(rows) : height_;
    } else {
        block_height_ = std::min(block_height_, height_);
    }
    // Small pictures come in tiles larger than themselves.
    const int64_t samples = std::max<int64_t>(header.shape[2] / 4, 1);
    require_supported(block_width_ > 0 && block_height_ > 0 && block_depth_ > 0 &&
                          block_width_ <= std::max<int64_t>(reading.max_pixels, 1 << 20) /
                                              block_height_ / block_depth_ / samples,
                      "its tiles are {} x {}, but the limit is {} pixels", block_height_,
                      block_width_, reading.max_pixels);
    if (renders) {
        require_supported(page.slices == 1, "it is a stack, which is read only as grey or RGB");
        start_renderer();
    } else if (tiff.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {
        planes_ = header.shape[2];
    }
    block_row_bytes_ = (block_width_ * header.shape[2] / planes_ * bits_ + 7) / 8;
}

TiffRows::~TiffRows() {
    if (renderer_ != nullptr && !unpacked_.empty()) {
        TIFFReadBufferSetup(tiff_, nullptr, 1);
    }
}

void TiffRows::start_renderer() {
    std::array<char, 1024> reason{};
    const bool has_begun = TIFFRGBAImageOK(tiff_, reason.data()) != 0 &&
                           TIFFRGBAImageBegin(&rendering_, tiff_, 1, reason.data()) != 0;
    require_supported(has_begun, "{}", std::string_view(reason.data()));
    renderer_.reset(&rendering_);
    rendering_.req_orientation = rendering_.orientation;
    // libtiff rounds its own buffer up, and then refuses a raw tile for not filling it.
    if (is_tiled_ && tiff_.field<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE) {
        unpacked_.resize(std::min<uint64_t>(TIFFTileSize64(tiff_), tiff_.size()));
        TiffHandle::checked([&] {
            return !unpacked_.empty() &&
                   TIFFReadBufferSetup(tiff_, unpacked_.data(), std::ssize(unpacked_)) != 0;
        });
    }
}

void TiffRows::read_row(std::byte *row) {
    const int64_t bytes = width_ * pixel_bytes_;
    if (renderer_ == nullptr && !is_tiled_ && planes_ == 1 && page_.slices == 1) {
        // A row takes no more room packed than it will when it is widened.
        TiffHandle::checked([&] {
            return TIFFScanlineSize(tiff_) <= bytes && TIFFReadScanline(tiff_, row, next_row_) > 0;
        });
        if (const std::byte *samples = unpacked(row, bytes / sample_bytes_); samples != row) {
            std::memcpy(row, samples, bytes);
        }
    } else {
        if (next_row_ % block_height_ == 0) {
            read_band();
        }
        std::memcpy(row, band_.data<std::byte>() + next_row_ % block_height_ * bytes, bytes);
    }
    ++next_row_;
}

const std::byte *TiffRows::unpacked(const std::byte *packed, int64_t samples) {
    if (bits_ % 8 == 0) {
        return packed;
    }
    unpacked_.resize(samples * sample_bytes_);
    if (bits_ < 8) {
        unpack(packed, bits_, reinterpret_cast<uint8_t *>(unpacked_.data()), samples);
    } else {
        unpack(packed, bits_, reinterpret_cast<uint16_t *>(unpacked_.data()), samples);
    }
    return unpacked_.data();
}

// The rows of the next strip, or row of tiles.
void TiffRows::read_band() {
    const int64_t rows = std::min(block_height_, height_ - next_row_);
    if (next_row_ == 0) {
        band_ = Tensor(dtype_of<uint8_t>(), {rows, width_, pixel_bytes_});
        block_ = Tensor(dtype_of<uint8_t>(),
                        {renderer_ != nullptr ? rows * width_ * 4
                                              : block_depth_ * block_height_ * block_row_bytes_});
    }
    auto *band = band_.data<std::byte>();
    if (renderer_ != nullptr) {
        rendering_.row_offset = static_cast<int>(next_row_);
        TiffHandle::checked([&] {
            return TIFFRGBAImageGet(&rendering_, block_.data<uint32_t>(), width_, rows) != 0;
        });
        copy_runs(block_.data<std::byte>(), 4, band, pixel_bytes_, rows * width_, pixel_bytes_);
        return;
    }
    const int64_t run = pixel_bytes_ / planes_;
    for (int64_t left = 0; left < width_; left += block_width_) {
        const int64_t count = std::min(block_width_, width_ - left);
        for (int64_t plane = 0; plane < planes_; ++plane) {
            const std::byte *block = read_block(left, plane);
            for (int64_t y = 0; y < rows; ++y) {
                copy_runs(unpacked(block + y * block_row_bytes_, count * run / sample_bytes_), run,
                          band + (y * width_ + left) * pixel_bytes_ + plane * run, pixel_bytes_,
                          count, run);
            }
        }
    }
}

const std::byte *TiffRows::read_block(int64_t left, int64_t plane) {
    const auto room = static_cast<tmsize_t>(block_.bytes());
    if (is_tiled_) {
        const uint32_t tile = TIFFComputeTile(tiff_, left, next_row_, page_.slice, plane);
        if (block_depth_ > 1) {
            // libtiff's own function gives only a deep tile's first slice.
            decode_block(TIFFGetStrileOffset(tiff_, tile), TIFFGetStrileByteCount(tiff_, tile),
                         room);
        } else {
            TiffHandle::checked(
                [&] { return TIFFReadEncodedTile(tiff_, tile, block_.data(), room) > 0; });
        }
    } else if (page_.slices == 1) {
        const uint32_t strip = TIFFComputeStrip(tiff_, next_row_, plane);
        TiffHandle::checked(
            [&] { return TIFFReadEncodedStrip(tiff_, strip, block_.data(), room) > 0; });
    } else {
        read_slice_strip(plane);
    }
    return block_.data<std::byte>() + page_.slice % block_depth_ * block_height_ * block_row_bytes_;
}

// A volume lists the strips of every slice. A stack lists the first slice's, and the rest follow.
void TiffRows::read_slice_strip(int64_t plane) {
    const int64_t strips = (height_ + block_height_ - 1) / block_height_;
    const bool lists_all =
        static_cast<int64_t>(strip_offsets_.count()) / strips / planes_ >= page_.slices;
    const int64_t index = (lists_all ? plane * page_.slices + page_.slice : plane) * strips +
                          next_row_ / block_height_;
    const int64_t bytes = std::min(block_height_, height_ - next_row_) * block_row_bytes_;
    const bool is_raw = tiff_.field<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
    require(lists_all || is_raw, "it lists fewer strips than its {} slices have", page_.slices);
    const auto within_file = [&](double number) {
        return static_cast<uint64_t>(std::min(number, static_cast<double>(tiff_.size())));
    };
    const Size skipped = Size(lists_all ? 0 : page_.slice) * planes_ * height_ * block_row_bytes_;
    decode_block(within_file(strip_offsets_.number(index)) + skipped.value(),
                 is_raw ? bytes : within_file(strip_bytes_.number(index)), bytes);
}

void TiffRows::decode_block(uint64_t offset, uint64_t stored_bytes, int64_t bytes) {
    std::string stored = tiff_.read(offset, stored_bytes);
    require(stored.size() == stored_bytes, "it is truncated");
    TiffHandle::checked([&] {
        return TIFFReadFromUserBuffer(tiff_, 0, stored.data(), std::ssize(stored), block_.data(),
                                      bytes) != 0;
    });
}

} // namespace sylvite::io
