#pragma once

#include "runtime/base/element_type.h"
#include "runtime/base/error.h"
#include "sylvite/tensor.hpp"

#include <CLI/CLI.hpp>

#include <cstring>
#include <random>

namespace sylvite {

// Whole numbers from 1 to 100. `text` is like f32:2x3x4.
inline Tensor random_tensor(const std::string &text) {
    const std::vector<std::string> parts = CLI::detail::split(text, ':');
    const std::optional<ElementType> type = element_type(parts.front());
    if (!type || parts.size() != 2) {
        refuse("a tensor is {}, but must be written like f32:2x3x4", text);
    }
    std::vector<int64_t> shape;
    for (const std::string &extent : CLI::detail::split(parts[1], 'x')) {
        shape.push_back(std::stoll(extent));
    }
    const Tensor tensor(dtype_of(*type), shape);
    std::minstd_rand random(std::random_device{}());
    for (size_t at = 0; at < tensor.bytes(); at += size_of(*type)) {
        const uint64_t bits = encode(static_cast<double>(random() % 100 + 1), *type).value_or(1);
        std::memcpy(tensor.data<char>() + at, &bits, size_of(*type));
    }
    return tensor;
}

} // namespace sylvite
