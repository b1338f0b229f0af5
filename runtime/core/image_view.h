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

    // Says whether it suits a kernel whose TensorLayout has this storage and these lanes.
    [[nodiscard]] bool holds_vectors(Storage storage, int lanes) const {
        const int64_t bytes = access_bytes(type, lanes);
        const bool is_whole = run(storage) % lanes == 0 && elements() / lanes <= INT32_MAX;
        // An OpenCL allocation is a handle, so the offset within it must be aligned too.
        const auto address =
            reinterpret_cast<uintptr_t>(data) | reinterpret_cast<uintptr_t>(allocation);
        const auto is_step = [&](const Axis &axis) {
            return axis.extent == 1 || axis.stride * size_of(type) % bytes == 0;
        };
        // A kernel counts accesses in 32 bits.
        double span = 0;
        for (const Axis &axis : {x, y, c, n}) {
            span +=
                static_cast<double>(std::abs(axis.stride)) * static_cast<double>(axis.extent - 1);
        }
        const bool is_short =
            span * static_cast<double>(size_of(type)) < static_cast<double>(bytes * INT32_MAX);
        return suits(storage) && is_whole && is_short && elements() > 0 && address % bytes == 0 &&
               is_step(y) && is_step(n) &&
               (storage == Storage::packed || is_step(storage == Storage::planar ? c : x));
    }

    // Returns how many elements lie densely together in a tensor that is stored so.
    [[nodiscard]] int64_t run(Storage storage) const {
        return (storage == Storage::interleaved ? 1 : x.extent) *
               (storage == Storage::planar ? 1 : c.extent);
    }

    [[nodiscard]] bool channels_are_innermost() const {
        return c.extent > 1 &&
               (x.extent == 1 ? c.stride == 1 : std::abs(c.stride) < std::abs(x.stride));
    }

    // Says whether it has a few channels to a pixel, and yet no kernel could load them densely.
    [[nodiscard]] bool has_odd_pixels() const {
        return channels_are_innermost() && c.extent <= 4 && std::abs(c.stride) == 1 &&
               x.stride > 0 && x.stride <= 4 && !is_stored(Storage::packed);
    }

    [[nodiscard]] std::byte *at(int64_t offset) const { return data + offset * size_of(type); }

    [[nodiscard]] ImageView rows(int64_t first, int64_t count) const {
        return {at(first * y.stride), type, x, {count, y.stride}, c, n, allocation};
    }

    // Returns an image of the same size that fills `memory`, and is stored so.
    [[nodiscard]] ImageView made_dense(std::byte *memory, Storage storage) const {
        ImageView dense{memory, type, x, y, c, n};
        const bool planar = storage == Storage::planar || storage == Storage::any;
        int64_t elements = 1;
        for (Axis *axis : planar ? std::array{&dense.x, &dense.y, &dense.c, &dense.n}
                                 : std::array{&dense.c, &dense.x, &dense.y, &dense.n}) {
            axis->stride = axis->extent > 1 ? elements : 0;
            require_fits_kernel(axis->stride);
            elements *= axis->extent;
        }
        return dense;
    }

    [[nodiscard]] int64_t elements() const { return x.extent * y.extent * c.extent * n.extent; }

    // The buffer is indexed (x, y, c, n).
    [[nodiscard]] Buffer buffer(Storage storage = Storage::any, int lanes = 0) const {
        const Buffer result(data, type, {x, y, c, n});
        result.raw()->device = reinterpret_cast<uintptr_t>(allocation);
        // A kernel of vectors checks that every other stride is whole ones, even if it takes no
        // step.
        const int dense = storage == Storage::planar ? 0 : 2;
        for (int axis = 0; axis < 4 && lanes > 0; ++axis) {
            halide_dimension_t &dimension = result.raw()->dim[axis];
            dimension.stride = axis != dense && dimension.extent == 1 ? 0 : dimension.stride;
        }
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
