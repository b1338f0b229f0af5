// A tensor's memory, read as a batch of images.
#pragma once

#include "runtime/core/buffer.h"
#include "runtime/ops/description/image_type.h"
#include "runtime/ops/dispatch/storage.h"

namespace sylvite {

struct ImageView {
    std::byte *data;
    ElementType type;
    Axis x, y, c, n;

    [[nodiscard]] bool is_stored(Storage storage) const {
        const bool interleaved = c.extent == 1 || c.stride == 1;
        switch (storage) {
        case Storage::planar:
            return x.extent == 1 || x.stride == 1;
        case Storage::interleaved:
            return interleaved;
        case Storage::packed:
            return interleaved && (x.extent == 1 || x.stride == c.extent);
        default:
            return true;
        }
    }

    [[nodiscard]] bool channels_are_innermost() const {
        return c.extent > 1 &&
               (x.extent == 1 ? c.stride == 1 : std::abs(c.stride) < std::abs(x.stride));
    }

    [[nodiscard]] std::byte *at(int64_t offset) const { return data + offset * size_of(type); }

    [[nodiscard]] ImageView as_bits() const { return {data, bits_type(type), x, y, c, n}; }

    // Indexed (x, y, c, n).
    [[nodiscard]] Buffer buffer() const { return {data, type, {x, y, c, n}}; }

    // Packed pixels become one plane of long rows, in which neighbours are pixel_size() apart.
    [[nodiscard]] ImageView flat(Storage storage) const {
        return storage == Storage::planar ? *this : ImageView{data, type, {x.extent * c.extent, 1},
                                                              y,    {},   n};
    }
    [[nodiscard]] int64_t pixel_size(Storage storage) const {
        return storage == Storage::planar ? 1 : c.extent;
    }
};

} // namespace sylvite
