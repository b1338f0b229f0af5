// Which pixels of an input each part of an operator's result depends on. Fusion, the halos of
// pipelines, Dask's chunks and sylvite-filter's strips all follow from this.
#pragma once

#include "runtime/base/size.h"

#include <algorithm>
#include <array>

namespace sylvite {

constexpr size_t kMaxInputs = 3;

// How a kernel reads an input. Each allows less fusion than the one before.
enum class Access : uint8_t {
    stencil, // A tile of the result reads the same tile and its halo.
    scaled,  // It reads dense rows somewhere else. Only pointwise work is fused into the reads.
    distant, // It reads dense rows from anywhere, so the input must be in memory.
    gather,  // It reads single elements from memory.
    whole,   // The kernel has a schedule of its own, and fuses with nothing.
};

// Rows or columns from `begin` up to, but not including, `end`.
struct IndexRange {
    int64_t begin, end;

    [[nodiscard]] int64_t count() const { return end - begin; }
};

// A footprint along the rows or along the columns. It may hold more than is read, but never less.
struct AxisFootprint {
    enum class Kind : uint8_t {
        // Index i of the result reads `taps` indices from i * stride + first. What falls outside
        // the input is a constant, the edge pixel or a mirror image.
        window,
        wrapped_window, // This is a window too, but what falls outside comes from the far side.
        // Both images cover the same length, and each index reads `taps` indices about its centre.
        resampled,
        anywhere,
    };

    Kind kind = Kind::window;
    int32_t stride = 1;
    int32_t first = 0;
    int32_t taps = 1;

    static AxisFootprint window(int64_t first, int64_t taps, int64_t stride = 1) {
        return {Kind::window, static_cast<int32_t>(stride), static_cast<int32_t>(first),
                static_cast<int32_t>(taps)};
    }
    static AxisFootprint around(int64_t radius, int64_t stride = 1) {
        return window(-radius, 2 * radius + 1, stride);
    }
    static AxisFootprint anywhere() { return {.kind = Kind::anywhere}; }
    // In a pipeline, the number of taps may not be known before the call.
    static AxisFootprint resampled(const Size &taps) {
        return taps.is_known() ? AxisFootprint{.kind = Kind::resampled,
                                               .taps = static_cast<int32_t>(taps.value())}
                               : anywhere();
    }

    // How far a window extends from i * stride on either side. The other kinds have no halo.
    [[nodiscard]] int64_t halo() const {
        return kind <= Kind::wrapped_window ? std::max(-first, first + (taps - 1)) : 0;
    }

    // The indices of the input that these indices of the result depend on.
    [[nodiscard]] IndexRange needs(IndexRange wanted, int64_t input_size,
                                   int64_t result_size) const;
};

// The default is pointwise: each pixel of the result reads the input's pixel at the same place.
struct Footprint {
    Access access = Access::stencil;
    AxisFootprint rows{}, columns{};
    bool is_slice = false; // The result is a rectangle of this input, so a view can stand for it.

    static Footprint stencil(int64_t row_radius, int64_t column_radius) {
        return {.rows = AxisFootprint::around(row_radius),
                .columns = AxisFootprint::around(column_radius)};
    }
    static Footprint stencil(int64_t radius) { return stencil(radius, radius); }
    static Footprint anywhere(Access access) {
        return {access, AxisFootprint::anywhere(), AxisFootprint::anywhere()};
    }
    static Footprint whole() { return anywhere(Access::whole); }

    // The margin that a tile needs. An input that is read whole is not cut into tiles.
    [[nodiscard]] int64_t halo() const {
        return access == Access::whole ? 0 : std::max(rows.halo(), columns.halo());
    }
};

// One footprint for each input of a call.
class Footprints {
public:
    Footprints(const Footprint &of_every_input = {})
        : each_{of_every_input, of_every_input, of_every_input} {}
    Footprints(const Footprint &first, const Footprint &second, const Footprint &third = {})
        : each_{first, second, third} {}

    const Footprint &operator[](size_t input) const { return each_.at(input); }

    [[nodiscard]] int64_t widest_halo() const {
        return std::ranges::max(each_, {}, &Footprint::halo).halo();
    }

private:
    std::array<Footprint, kMaxInputs> each_;
};

// The access for a result that is its input moved by up to `distance` pixels.
inline Access access_of_shift(const Size &distance) {
    return (distance <= 16).is_certain() ? Access::stencil : Access::scaled;
}

} // namespace sylvite
