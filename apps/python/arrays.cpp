#include "apps/python/arrays.h"

#include "runtime/base/error.h"

#include <algorithm>

namespace sylvite::python {
namespace {

// In the order of ElementType.
constexpr std::array kNames{"uint8",   "int8",    "uint16", "int16",    "uint32",
                            "int32",   "uint64",  "int64",  "float16",  "bfloat16",
                            "float32", "float64", "bool",   "complex64"};

// NumPy cannot export the bfloat16 that the package ml_dtypes adds to it.
bool is_numpy_bf16(nb::handle object) {
    const nb::object dtype = nb::getattr(object, "dtype", nb::none());
    return nb::hasattr(object, "__array_interface__") &&
           nb::getattr(dtype, "name", nb::none()).equal(nb::str("bfloat16")) &&
           nb::getattr(dtype, "isnative", nb::none()).is(nb::bool_(true));
}

// It also gives the type of the elements, since an array may have to be imported as their bits.
std::pair<nb::ndarray<nb::ro>, DLDataType> imported(nb::handle object, std::string_view dimension,
                                                    size_t number) {
    const auto typed = [](const nb::ndarray<nb::ro> &array) {
        const nb::dlpack::dtype dtype = array.dtype();
        return std::pair(array, DLDataType{dtype.code, dtype.bits, dtype.lanes});
    };
    nb::ndarray<nb::ro> array;
    if (nb::ndarray<> writable; dimension == "output" && nb::try_cast(object, writable, false)) {
        return typed(nb::ndarray<nb::ro>(writable));
    }
    if (nb::try_cast(object, array, false)) {
        require(dimension != "output", "output {} is read-only", number);
        return typed(array);
    }
    if (is_numpy_bf16(object)) {
        return {imported(object.attr("view")("uint16"), dimension, number).first,
                dtype_of(ElementType::bf16)};
    }
    require(!nb::hasattr(object, "__dlpack__"),
            "{} {} has a type, byte order or strides that DLPack cannot describe", dimension,
            number);
    throw nb::type_error(message("{} {} is a {}, but must be an array", dimension, number,
                                 nb::inst_name(object).c_str())
                             .c_str());
}

// CuPy divides a stride in bytes by the element's size as unsigned numbers, so a negative one
// arrives huge. Multiplying wraps it round to its bytes again, and changes no stride that is right.
std::vector<int64_t> strides_of(const nb::ndarray<nb::ro> &array) {
    const uint64_t size = std::max<uint64_t>(array.itemsize(), 1);
    std::vector<int64_t> strides(array.ndim());
    for (size_t axis = 0; axis < strides.size(); ++axis) {
        const uint64_t bytes = static_cast<uint64_t>(array.stride(axis)) * size;
        strides[axis] = static_cast<int64_t>(bytes) / static_cast<int64_t>(size);
    }
    return strides;
}

} // namespace

const char *dtype_name(ElementType type) {
    return kNames.at(static_cast<size_t>(type));
}

ElementType type_named(std::string_view name) {
    const auto *const found = std::ranges::find(kNames, name);
    require(found != kNames.end(), "there are no tensors of {}", name);
    return static_cast<ElementType>(found - kNames.begin());
}

Arrays::Arrays(const nb::tuple &objects, std::string_view dimension)
    : held_(objects.size()), pointers_(objects.size()) {
    for (size_t i = 0; i < held_.size(); ++i) {
        if (objects[i].is_none()) {
            continue;
        }
        auto &[array, strides, tensor] = held_[i];
        DLDataType dtype{};
        std::tie(array, dtype) = imported(objects[i], dimension, i + 1);
        strides = strides_of(array);
        tensor = {array.data_handle(),
                  {static_cast<DLDeviceType>(array.device_type()), array.device_id()},
                  static_cast<int>(array.ndim()),
                  dtype,
                  const_cast<int64_t *>(array.shape_ptr()),
                  strides.data(),
                  array.byte_offset()};
        pointers_[i] = &tensor;
    }
}

nb::tuple allocate_each(std::span<const sylvite_shape> shapes, nb::handle allocate) {
    nb::list arrays;
    for (const sylvite_shape &shape : shapes) {
        nb::list extents;
        for (const int64_t extent : std::span(shape.shape, shape.ndim)) {
            extents.append(extent);
        }
        arrays.append(
            allocate(extents, dtype_name(element_type(shape.dtype).value_or(ElementType::u8))));
    }
    return nb::tuple(arrays);
}

} // namespace sylvite::python
