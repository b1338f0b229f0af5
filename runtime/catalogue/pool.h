// Where pooling windows lie.
#pragma once

#include "runtime/catalogue/description/derived_parameters.h"
#include "runtime/catalogue/description/parameter.h"

namespace sylvite {

// Along one axis, tap t of window w reads position w * stride + t * dilation - before.
template <typename Number>
struct WindowAxis {
    Number size;
    Number taps, stride, dilation;
    Number before, after;
    Number windows;

    [[nodiscard]] Number span() const { return (taps - 1) * dilation + 1; }
    [[nodiscard]] std::array<Number, 7> fields() const {
        return {size, taps, stride, dilation, before, after, windows};
    }
};

// What the fields are called as derived parameters: for columns, then for rows.
constexpr std::array<std::array<std::string_view, 2>, 7> kWindowFields{
    {{"column_size", "row_size"},
     {"column_taps", "row_taps"},
     {"column_stride", "row_stride"},
     {"column_dilation", "row_dilation"},
     {"column_before", "row_before"},
     {"column_after", "row_after"},
     {"column_windows", "row_windows"}}};

enum class Pooling : uint8_t { max, average };

// A tile of interleaved pixels has at most this many channels.
constexpr int64_t kPoolTileChannels = 512;

// Kernels whose vectors run along channels take this many at a time, for elements of `bytes`. That
// is a cache line, or half of one for bytes.
constexpr int pool_block_channels(int bytes) {
    return 64 / std::max(bytes, 2);
}

// `axis` is 0 for rows and 1 for columns. Refuses windows that do not fit.
WindowAxis<Size> window_axis(Pooling pooling, const Arguments &arguments, int axis, Size size);

struct ImageType;

// These choose among the kernels of pooling and of its gradient alike.
void add_pool_conditions(DerivedParameters &derived, const WindowAxis<Size> &columns,
                         const WindowAxis<Size> &rows, const ImageType &image);
DerivedParameters pool_parameters(const WindowAxis<Size> &columns, const WindowAxis<Size> &rows,
                                  const ImageType &image);
DerivedParameters pool_grad_parameters(const WindowAxis<Size> &columns,
                                       const WindowAxis<Size> &rows);

} // namespace sylvite
