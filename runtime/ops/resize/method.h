#pragma once

#include <cstdint>

namespace sylvite {

enum class ResizeMethod : uint8_t { bilinear, nearest, bicubic, lanczos, area };

} // namespace sylvite
