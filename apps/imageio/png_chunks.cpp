#include "apps/imageio/png_chunks.h"

#include "apps/picture/samples.h"

#include <png.h>

namespace sylvite::io {
namespace {

// A chunk's data lies between its length and name, and its checksum.
constexpr uint64_t kBefore = 8;
constexpr uint64_t kAfter = 4;
constexpr uint64_t kSignatureBytes = 8;

int64_t number_at(std::string_view bytes, size_t at) {
    return png_get_uint_32(reinterpret_cast<png_const_bytep>(&bytes.at(at + 3) - 3));
}

std::string chunk_without_checksum(std::string_view name, std::string_view data) {
    std::string chunk(4, '\0');
    png_save_uint_32(reinterpret_cast<png_bytep>(chunk.data()), data.size());
    return chunk.append(name).append(data).append(kAfter, '\0');
}

// What an fcTL chunk says.
struct Frame {
    enum class Disposal : uint8_t { none, clear, restore };
    static constexpr size_t kBytes = 26;

    int64_t width, height, left, top;
    Disposal disposal;
    bool blends;

    explicit Frame(std::string_view data)
        : width(number_at(data, 4)), height(number_at(data, 8)), left(number_at(data, 12)),
          top(number_at(data, 16)), disposal(static_cast<Disposal>(data[24])),
          blends(data[25] != 0) {}
};

class FrameDecoder : public Decoder {
public:
    FrameDecoder(const PngChunks &png, const Reading &reading, const OpenPngFrame &open)
        : png_(png), head_(png.head()) {
        header = open(head_ + chunk_without_checksum("IDAT", ""))->header;
        int64_t frames_before = reading.page_of(png.frames());
        canvas_.resize(header.bytes());
        for (size_t i = 0; frames_before >= 0; ++i) {
            require(i < png.chunks.size(), "it is truncated");
            if (png.chunks[i].name == "fcTL") {
                show(i, open, frames_before-- == 0);
            }
        }
    }

    void read_row(std::byte *row) override {
        std::copy_n(&canvas_.at(next_row_++ * header.row_bytes()), header.row_bytes(), row);
    }

private:
    // The frame whose fcTL is chunk `index`, as a PNG of its own.
    [[nodiscard]] std::string still_of(size_t index, std::string_view control) const {
        constexpr size_t kSizeOffset = kSignatureBytes + kBefore;
        std::string still = head_;
        still.replace(kSizeOffset, 8, control.substr(4, 8));
        for (size_t i = index + 1; i < png_.chunks.size() && png_.chunks[i].name != "fcTL"; ++i) {
            const PngChunks::Chunk &chunk = png_.chunks[i];
            if (chunk.name == "IDAT") {
                const uint64_t end = i + 1 < png_.chunks.size()
                                         ? png_.chunks[i + 1].offset - kBefore
                                         : png_.file.size();
                still += png_.file.read(png_.pixels_offset, end - png_.pixels_offset);
            } else if (chunk.name == "fdAT" && chunk.bytes >= 4) {
                still += chunk_without_checksum("IDAT",
                                                png_.file.read(chunk.offset + 4, chunk.bytes - 4));
            }
        }
        return still + chunk_without_checksum("IEND", "");
    }

    void show(size_t index, const OpenPngFrame &open, bool is_last) {
        const std::string control = png_.data_of(png_.chunks[index]);
        require(control.size() == Frame::kBytes, "a frame's header is damaged");
        const Frame frame(control);
        require(frame.left + frame.width <= header.shape[1] &&
                    frame.top + frame.height <= header.shape[0],
                "a frame lies outside the picture");
        if (!is_last && frame.disposal == Frame::Disposal::restore) {
            return;
        }
        const std::unique_ptr<Decoder> decoder = open(still_of(index, control));
        const int64_t pixel_bytes = header.row_bytes() / header.shape[1];
        std::vector<std::byte> row(frame.width * pixel_bytes);
        for (int64_t y = 0; y < frame.height; ++y) {
            std::byte *shown =
                &canvas_[(frame.top + y) * header.row_bytes() + frame.left * pixel_bytes];
            decoder->read_row(row.data());
            if (!is_last && frame.disposal == Frame::Disposal::clear) {
                std::fill_n(shown, row.size(), std::byte{});
            } else if (frame.blends && header.shape[2] % 2 == 0) {
                lay_over(row.data(), shown, frame.width);
            } else {
                std::ranges::copy(row, shown);
            }
        }
        decoder->finish();
    }

    void lay_over(const std::byte *upper_row, std::byte *lower_row, int64_t width) const {
        const int64_t last = header.shape[2] - 1;
        const auto white = static_cast<float>(header.meaning.white);
        std::vector<float> upper(width * header.shape[2]);
        std::vector<float> lower(upper.size());
        load_samples<float>(upper_row, header.type, upper);
        load_samples<float>(lower_row, header.type, lower);
        for (size_t at = 0; at < upper.size(); at += last + 1) {
            const float above = upper[at + last];
            const float below = lower[at + last] * (1 - above / white);
            for (int64_t c = 0; c < last && above > 0; ++c) {
                lower[at + c] = (upper[at + c] * above + lower[at + c] * below) / (above + below);
            }
            lower[at + last] = above + below;
        }
        store_samples<float>(lower, 1, header.type, lower_row);
    }

    const PngChunks &png_; // It is needed only by the constructor.
    std::string head_;
    std::vector<std::byte> canvas_;
    int64_t next_row_ = 0;
};

} // namespace

PngChunks::PngChunks(std::FILE *source) : file(source), pixels_offset(file.size()) {
    for (uint64_t at = kSignatureBytes; at + kBefore <= file.size();) {
        const std::string start = file.read(at, kBefore);
        const Chunk chunk{start.substr(4), at + kBefore,
                          static_cast<uint64_t>(number_at(start, 0))};
        if (chunk.name != "IDAT" || at < pixels_offset) {
            chunks.push_back(chunk);
        }
        pixels_offset = chunk.name == "IDAT" ? std::min(pixels_offset, at) : pixels_offset;
        at = chunk.name == "IEND" ? file.size() : chunk.offset + chunk.bytes + kAfter;
    }
}

std::string PngChunks::data_of(std::string_view name) const {
    const auto found = std::ranges::find(chunks, name, &Chunk::name);
    return found != chunks.end() ? data_of(*found) : "";
}

std::string PngChunks::head() const {
    std::string bytes = file.read(0, pixels_offset);
    for (const Chunk &chunk : chunks) {
        const bool is_metadata = chunk.name == "eXIf" || chunk.name.ends_with("Xt");
        if (is_metadata && chunk.offset > pixels_offset) {
            bytes += file.read(chunk.offset - kBefore, kBefore + chunk.bytes + kAfter);
        }
    }
    return bytes;
}

int64_t PngChunks::frames() const {
    const std::string control = data_of("acTL");
    return control.size() >= 4 ? number_at(control, 0) : 0;
}

std::unique_ptr<Decoder> png_frame_decoder(const PngChunks &png, const Reading &reading,
                                           const OpenPngFrame &open) {
    return std::make_unique<FrameDecoder>(png, reading, open);
}

} // namespace sylvite::io
