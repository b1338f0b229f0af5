// The inputs that schedules are timed and checked on.
#pragma once

#include "runtime/base/element_type.h"
#include "sylvite/tensor.hpp"

namespace sylvite::tuning {

// Floats from 0 to 1, or whole numbers up to 255 that the type holds. The same on every run.
Tensor noise(ElementType type, const std::vector<int64_t> &shape, size_t seed);

Tensor ones(ElementType type, const std::vector<int64_t> &shape);

} // namespace sylvite::tuning
