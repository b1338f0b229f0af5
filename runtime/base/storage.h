#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace sylvite {

// What a kernel needs of the strides. This follows the memory, not the `layout` argument.
enum class Storage : uint8_t {
    any,
    planar,      // Each row of a channel is dense.
    interleaved, // The channels of each pixel are dense.
    packed,      // Interleaved, with no gap between the pixels of a row.
};

// The tag of the kernels that take it.
inline std::string_view name_of(Storage storage) {
    constexpr std::array<std::string_view, 4> kNames{"strided", "planar", "interleaved", "packed"};
    return kNames.at(static_cast<size_t>(storage));
}

} // namespace sylvite
