// An ImageView reads a tensor's memory as a batch of images.
#pragma once

#include "runtime/base/storage.h"
#include "runtime/core/buffer.h"

namespace sylvite {

struct ImageView {
    std::byte *data;
    ElementType type;
    Axis x, y, c, n;
    std::byte *allocation = nullptr; // This means the same as in a View.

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

    [[nodiscard]] bool is_aligned() const {
        return (reinterpret_cast<uintptr_t>(data) & (size_of(type) - 1)) == 0;
    }

    // Says whether a kernel that needs `storage` can use this memory as it is.
    [[nodiscard]] bool suits(Storage storage) const {
        return is_stored(storage) && is_aligned() && fits_kernel(x.stride) &&
               fits_kernel(y.stride) && fits_kernel(c.stride) && fits_kernel(n.stride);
    }

    [[nodiscard]] bool channels_are_innermost() const {
        return c.extent > 1 &&
               (x.extent == 1 ? c.stride == 1 : std::abs(c.stride) < std::abs(x.stride));
    }

    [[nodiscard]] std::byte *at(int64_t offset) const { return data + offset * size_of(type); }

    // The buffer is indexed (x, y, c, n).
    [[nodiscard]] Buffer buffer(Storage storage = Storage::any) const {
        const Buffer result(data, type, {x, y, c, n});
        result.raw()->device = reinterpret_cast<uintptr_t>(allocation);
        if (storage == Storage::packed) {
            // The kernel checks this stride even for one column.
            result.raw()->dim[0].stride = static_cast<int32_t>(c.extent);
        }
        return result;
    }

    [[nodiscard]] bool has_dense_planes() const {
        return is_stored(Storage::planar) && (y.extent == 1 || y.stride == x.extent);
    }

    // `rows` says whether flat rows are made of a planar or of a packed tensor.
    void reshape(Reshape into, Storage rows) {
        if (into == Reshape::whole_planes) {
            x = {x.extent * y.extent, 1};
            y = c;
            c = {};
        } else if (into == Reshape::flat_rows && rows != Storage::planar) {
            x = {x.extent * c.extent, 1};
            c = {};
        }
    }
    [[nodiscard]] int64_t pixel_size(Storage storage) const {
        return storage == Storage::planar ? 1 : c.extent;
    }
};

} // namespace sylvite
