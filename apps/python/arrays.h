// Python's arrays as DLTensors.
#pragma once

#include "runtime/base/element_type.h"
#include "sylvite/core.h"

#include <nanobind/ndarray.h>

#include <span>
#include <vector>

namespace sylvite::python {

namespace nb = nanobind;

// As NumPy and PyTorch call it.
const char *dtype_name(ElementType type);
ElementType type_named(std::string_view name);

// Keeps the arrays' memory alive. None stands for a null tensor.
class Arrays {
public:
    // `dimension` is "input", or "output" for arrays that must be writable.
    Arrays(const nb::tuple &objects, std::string_view dimension);
    Arrays(const Arrays &) = delete;
    Arrays &operator=(const Arrays &) = delete;

    operator std::span<const DLTensor *const>() const { return pointers_; }

private:
    struct Held {
        nb::ndarray<nb::ro> array;
        std::vector<int64_t> strides;
        DLTensor tensor;
    };
    std::vector<Held> held_;
    std::vector<const DLTensor *> pointers_;
};

// allocate(shape, dtype) for each.
nb::tuple allocate_each(std::span<const sylvite_shape> shapes, nb::handle allocate);

} // namespace sylvite::python
