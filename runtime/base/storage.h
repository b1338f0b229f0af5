// How a kernel needs its tensors to lie in memory.
#pragma once

#include "runtime/base/element_type.h"

#include <cstdint>
#include <numeric>

namespace sylvite {

// This says what a kernel needs of a tensor's strides. It follows the memory, not the `layout`
// argument.
enum class Storage : uint8_t {
    any,
    planar,      // Each row of a channel is dense.
    interleaved, // The channels of each pixel are dense.
    packed,      // Pixels are interleaved, with no gap between those of a row.
};

// How a kernel is shown a tensor, so that its rows are long.
enum class Reshape : uint8_t {
    none,
    // Packed pixels become one plane, in whose rows neighbours are a pixel apart. Planar tensors
    // pass as they are, with a pixel of 1.
    flat_rows,
    // Each plane becomes one row, and y counts channels. A row of the plane passes for a pixel.
    whole_planes,
};

// A device's thread moves up to this many bytes in one access.
constexpr int kWidestAccess = 16;

// Returns the bytes in each access of a thread that owns `lanes` neighbouring elements.
inline int access_bytes(ElementType type, int lanes) {
    return std::gcd(lanes * size_of(type), kWidestAccess);
}

// What a kernel takes as one of its tensors.
struct TensorLayout {
    ElementType type;
    Storage storage = Storage::any;
    int channels = 0; // 0 stands for any number.
    // Unless this is 0, a device's thread owns this many neighbouring elements. Every dense run (a
    // row, or an interleaved pixel) must be a whole number of such vectors, aligned for
    // access_bytes. The tensor must span under 2^31 such accesses.
    int lanes = 0;

    friend bool operator==(const TensorLayout &, const TensorLayout &) = default;
};

// What holds for all of a kernel's tensors.
struct TensorNeeds {
    Reshape reshape = Reshape::none; // It applies to those whose storage is planar.
    bool moves_bits = false;         // The kernel takes any type of the same size.
    bool is_worth_copies = false;    // It is preferred even if the tensors must be copied for it.
    int pixel = 0;                   // Flat rows must have this pixel size, unless it is 0.

    [[nodiscard]] constexpr Reshape reshape_of(const TensorLayout &tensor) const {
        return tensor.storage == Storage::planar ? reshape : Reshape::none;
    }
};

} // namespace sylvite
