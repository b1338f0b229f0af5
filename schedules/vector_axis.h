// What the lanes of a kernel's vectors run along.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace sylvite {

enum class VectorAxis : uint8_t {
    planes,       // Lanes run along x, and each channel is a task of its own.
    flat,         // Lanes run along whole rows of interleaved pixels, which count as one plane.
    pixels,       // Lanes run along x, and up to four channels are computed together.
    channels,     // Lanes run along c, for deep interleaved pixels.
    whole_planes, // Lanes run along a small plane, which counts as one row.
};

inline std::string_view name_of(VectorAxis axis) {
    constexpr std::array kNames{"planes", "flat rows", "pixels", "channels", "whole planes"};
    return kNames.at(static_cast<size_t>(axis));
}

} // namespace sylvite
