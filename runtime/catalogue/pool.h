// Where pooling windows lie.
#pragma once

#include "runtime/base/size.h"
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

// What the fields are called as measures: for columns, then for rows.
constexpr std::array<std::array<std::string_view, 2>, 7> kWindowFields{
    {{"column_size", "row_size"},
     {"column_taps", "row_taps"},
     {"column_stride", "row_stride"},
     {"column_dilation", "row_dilation"},
     {"column_before", "row_before"},
     {"column_after", "row_after"},
     {"column_windows", "row_windows"}}};

enum class Pooling : uint8_t { max, average };

// A square window that has kernels of its own.
struct PoolForm {
    std::string_view name;
    int taps = 0;
    int stride = 0;
};

inline constexpr std::array kPoolForms{PoolForm{"3x3s1", 3, 1}, PoolForm{"3x3s2", 3, 2},
                                       PoolForm{"2x2s2", 2, 2}};

// Only a CPU has this one, and only forward.
inline constexpr PoolForm kWidePoolForm{"5x5s1", 5, 1};

// `axis` is 0 for rows and 1 for columns. Refuses windows that do not fit.
WindowAxis<Size> window_axis(Pooling pooling, const Arguments &arguments, int axis, Size size);

} // namespace sylvite
