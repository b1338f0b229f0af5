// Middlebury's flow format: f32 [h, w, 2].
#include "apps/imageio/raw_rows.h"

namespace sylvite::io {
namespace {

struct Preamble {
    std::array<char, 4> magic{'P', 'I', 'E', 'H'};
    int32_t width = 0;
    int32_t height = 0;
};

} // namespace

std::unique_ptr<Decoder> flo_decoder(std::FILE *file, const Reading &reading) {
    std::ignore = reading.page_of(1);
    Preamble size;
    read_exactly(file, &size, sizeof size);
    require(size.width > 0 && size.height > 0, "its header gives a size of {} x {}", size.height,
            size.width);
    reading.require_within_limit(size.height, size.width);
    return std::make_unique<RawDecoder>(file,
                                        Header{ElementType::f32, {size.height, size.width, 2}});
}

std::unique_ptr<Encoder> flo_encoder(std::FILE *file, const Header &header,
                                     std::optional<int> /*quality*/) {
    require(header.type == ElementType::f32 && header.shape[2] == 2,
            "the result is {}[{}], but .flo holds f32[h, w, 2]", header.type, join(header.shape));
    const Preamble size{.width = static_cast<int32_t>(header.shape[1]),
                        .height = static_cast<int32_t>(header.shape[0])};
    return std::make_unique<RawEncoder>(
        file, header, std::string_view(reinterpret_cast<const char *>(&size), sizeof size));
}

} // namespace sylvite::io
