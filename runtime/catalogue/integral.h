#pragma once

#include "runtime/base/element_type.h"

#include <array>
#include <utility>

namespace sylvite {

// Each type of sample, with each type that its sums may have.
inline constexpr auto kIntegralTypes = [] {
    using enum ElementType;
    return std::to_array<std::pair<ElementType, ElementType>>({{u8, i32},
                                                               {u8, i64},
                                                               {u8, f64},
                                                               {u16, i64},
                                                               {u16, f64},
                                                               {f32, f32},
                                                               {f32, f64},
                                                               {f64, f64}});
}();

} // namespace sylvite
