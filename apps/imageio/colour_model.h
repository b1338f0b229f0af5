// Turns the pixels that a file stores as palette indices, inks or Lab into RGB. Any further
// channels follow the colours unchanged.
#pragma once

#include "apps/imageio/codec.h"
#include "apps/imageio/profiles.h"

namespace sylvite::io {

class RgbConverter {
public:
    // `stored` has a colour model other than plain.
    explicit RgbConverter(const Header &stored);

    Header header; // Of the converted rows.

    // Reads the decoder's next row into `row`.
    void read_row(Decoder &decoder, std::byte *row);

private:
    void look_up(const Header &stored);
    void transform(const Header &stored);

    std::optional<ToSrgb> to_srgb_; // None for a palette.
    std::vector<std::byte> stored_row_;
    std::vector<float> stored_, samples_, converted_;
    std::vector<uint16_t> colours_, rgb_;
};

} // namespace sylvite::io
