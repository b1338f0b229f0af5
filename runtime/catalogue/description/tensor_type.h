// What a shape rule knows of a tensor.
#pragma once

#include "runtime/base/element_type.h"
#include "runtime/base/size.h"

#include <array>
#include <span>

namespace sylvite {

// The batch operators read rank 3 as nhc when their block has one entry.
enum class Layout : uint8_t { nhwc, nchw, nhc };

struct TensorType {
    ElementType type = ElementType::u8;
    int rank = 0;
    std::array<Size, SYLVITE_MAX_RANK> extents{};

    [[nodiscard]] std::span<const Size> shape() const {
        return {extents.data(), static_cast<size_t>(rank)};
    }
};

// As in "f32[2, 3, 7, 17]".
inline std::string to_text(const TensorType &tensor) {
    return message("{}[{}]", tensor.type, join(tensor.shape()));
}

// `why` completes "NAME is ..., but must be ...".
inline void require_type(const TensorType &tensor, std::string_view name, const TensorType &wanted,
                         std::string_view why) {
    constexpr std::string_view kMismatch = "{} is {}, but must be {} {}";
    require(tensor.type == wanted.type && tensor.rank == wanted.rank, kMismatch, name, tensor,
            wanted, why);
    for (int i = 0; i < tensor.rank; ++i) {
        require(tensor.extents[i] == wanted.extents[i], kMismatch, name, tensor, wanted, why);
    }
}

} // namespace sylvite
