// ICC profiles, made and applied by Little CMS. A profile is its bytes, and none means sRGB.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace sylvite::io {

// The x and y of white, red, green and blue.
using Chromaticities = std::array<double, 8>;

// For what PNG's gAMA and cHRM say: samples are light to the power of `gamma`. What is left out is
// as in sRGB, and a space that all but is sRGB gets no profile.
std::string profile_for(int64_t colours, std::optional<double> gamma,
                        const std::optional<Chromaticities> &chromaticities);

std::string adobe_rgb_profile();

// `profile`, for a picture of 1 or 3 colours. Between grey and RGB, the tone curve is what is kept.
std::string profile_with_colours(const std::string &profile, int64_t colours);

// Converts pixels of 16-bit samples to sRGB.
class ToSrgb {
public:
    // Lab is in ICC's encoding, with a white point of D50.
    static ToSrgb from_lab();
    // The largest sample is full ink. Without a profile that suits, the inks are multiplied.
    static ToSrgb from_cmyk(const std::string &profile);

    void convert(std::span<const uint16_t> from, std::span<uint16_t> to) const;

private:
    explicit ToSrgb(std::shared_ptr<void> transform) : transform_(std::move(transform)) {}

    std::shared_ptr<void> transform_;
};

} // namespace sylvite::io
