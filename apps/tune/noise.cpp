#include "apps/tune/noise.h"

#include <array>
#include <cstring>
#include <random>

namespace sylvite::tuning {

Tensor noise(ElementType type, const std::vector<int64_t> &shape, size_t seed) {
    const Tensor tensor(dtype_of(type), shape);
    std::array<uint64_t, 256> levels{};
    for (size_t i = 0; i < levels.size(); ++i) {
        levels.at(i) =
            encode(static_cast<double>(i) / (is_integer(type) ? 1 : 255), type).value_or(0);
    }
    std::minstd_rand random(seed + 1);
    const size_t size = size_of(type);
    const size_t bytes = tensor.bytes();
    for (size_t at = 0; at < bytes; at += size) {
        std::memcpy(tensor.data<char>() + at, &levels.at(random() >> 8 & 255), size);
    }
    return tensor;
}

Tensor ones(ElementType type, const std::vector<int64_t> &shape) {
    const Tensor tensor(dtype_of(type), shape);
    const uint64_t one = encode(1, type).value_or(0);
    const size_t size = size_of(type);
    for (size_t at = 0; at < tensor.bytes(); at += size) {
        std::memcpy(tensor.data<char>() + at, &one, size);
    }
    return tensor;
}

} // namespace sylvite::tuning
