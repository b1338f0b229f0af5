// Tensors that touch an unmapped page, so that a stray read or write is a crash.
#pragma once

#include "runtime/catalogue/description/tensor_type.h"
#include "sylvite/tensor.hpp"
#include "tests/support/random.h"

namespace sylvite::test {

// Calls visit(T{}) with the C++ type of `type`.
template <typename Visit>
void with_type(ElementType type, const Visit &visit) {
    const auto is = [&]<typename T>(T zero) {
        if (element_type(dtype_of<T>()) == type) {
            visit(zero);
        }
    };
    std::apply([&](auto... zeros) { (is(zeros), ...); },
               std::tuple<uint8_t, int8_t, uint16_t, int16_t, uint32_t, int32_t, uint64_t, int64_t,
                          float, double>());
}

class GuardedTensor {
public:
    // In C order, or with `strided` in any order, with gaps, reversed axes and odd alignment.
    GuardedTensor(ElementType type, const std::vector<int64_t> &shape, Random &random,
                  bool strided);

    [[nodiscard]] const Tensor &tensor() const { return tensor_; }

    // Whether every byte that belongs to no element is as it started.
    [[nodiscard]] bool gaps_are_untouched() const;

private:
    std::shared_ptr<std::byte> mapping_;
    std::span<std::byte> usable_;
    Tensor tensor_;
};

// Both go through the elements in the C order of their indices.
void assign(const Tensor &tensor, const std::vector<double> &values);
std::vector<double> values_of(const Tensor &tensor);

Tensor zeros(ElementType type, const std::vector<int64_t> &shape);
Tensor tensor_of(ElementType type, const std::vector<int64_t> &shape,
                 const std::vector<double> &values);

} // namespace sylvite::test
