// Tensors in the C++ layer.
#pragma once

#include "sylvite/context.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

namespace sylvite {

template <typename T>
constexpr DLDataType dtype_of() {
    static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool>);
    constexpr DLDataTypeCode integer = std::is_signed_v<T> ? kDLInt : kDLUInt;
    return {std::is_floating_point_v<T> ? kDLFloat : integer, sizeof(T) * 8, 1};
}

// A handle to memory with a type and a shape. Copies share the elements.
class Tensor {
public:
    Tensor() = default;

    // Allocates uninitialised elements in C order, aligned to a cache line.
    Tensor(DLDataType dtype, std::vector<int64_t> shape) : dtype_(dtype), shape_(std::move(shape)) {
        static constexpr std::align_val_t kCacheLine{64};
        data_.reset(::operator new(bytes(), kCacheLine),
                    [](void *memory) { ::operator delete(memory, kCacheLine); });
    }

    explicit Tensor(const sylvite_shape &shape)
        : Tensor(shape.dtype, {shape.shape, shape.shape + shape.ndim}) {}

    // Likewise, but on the context's device.
    Tensor(sylvite_context *context, DLDataType dtype, std::vector<int64_t> shape)
        : dtype_(dtype), shape_(std::move(shape)), device_(sylvite_context_device(context)) {
        if (device_.device_type == kDLCPU) {
            data_ = Tensor(dtype, shape_).data_;
            return;
        }
        void *memory = nullptr;
        check(sylvite_device_allocate(context, bytes(), &memory));
        data_.reset(memory, sylvite_device_free);
    }

    Tensor(sylvite_context *context, const sylvite_shape &shape)
        : Tensor(context, shape.dtype, {shape.shape, shape.shape + shape.ndim}) {}

    // Copies in C order. `context` gives the stream, and for the first the device.
    [[nodiscard]] Tensor to_device(sylvite_context *context) const {
        return copied_to(context, {context, dtype_, shape_});
    }
    [[nodiscard]] Tensor to_host(sylvite_context *context) const {
        return copied_to(context, {dtype_, shape_});
    }

    // Borrows `data`, which must outlive the handle. Strides count elements; none means C order.
    template <typename T>
    static Tensor view(T *data, std::vector<int64_t> shape, std::vector<int64_t> strides = {}) {
        return view(dtype_of<std::remove_const_t<T>>(), data, std::move(shape), std::move(strides));
    }

    // Likewise, for a type that C++ lacks, such as f16.
    static Tensor view(DLDataType dtype, const void *data, std::vector<int64_t> shape,
                       std::vector<int64_t> strides = {}) {
        Tensor borrowed;
        borrowed.dtype_ = dtype;
        borrowed.data_ = {std::shared_ptr<void>(), const_cast<void *>(data)};
        return borrowed.as_strided(std::move(shape), std::move(strides));
    }

    // The same memory under another shape. The caller keeps it within the elements that exist.
    [[nodiscard]] Tensor as_strided(std::vector<int64_t> shape,
                                    std::vector<int64_t> strides = {}) const {
        if (!strides.empty() && strides.size() != shape.size()) {
            throw Error(SYLVITE_INVALID_ARGUMENT, "a tensor needs one stride for each axis");
        }
        Tensor result = *this;
        result.shape_ = std::move(shape);
        result.strides_ = std::move(strides);
        return result;
    }

    [[nodiscard]] DLDevice device() const { return device_; }
    [[nodiscard]] DLDataType dtype() const { return dtype_; }
    [[nodiscard]] const std::vector<int64_t> &shape() const { return shape_; }
    [[nodiscard]] const std::vector<int64_t> &strides() const { return strides_; }
    [[nodiscard]] size_t size() const { return scaled_size(1); }
    [[nodiscard]] size_t bytes() const { return scaled_size(dtype_.bits / 8); }

    template <typename T = void>
    [[nodiscard]] T *data() const {
        return static_cast<T *>(data_.get());
    }

    // Valid while this handle lives.
    operator DLTensor() const {
        return {data(),
                device_,
                static_cast<int>(shape_.size()),
                dtype_,
                const_cast<int64_t *>(shape_.data()),
                strides_.empty() ? nullptr : const_cast<int64_t *>(strides_.data()),
                0};
    }

private:
    [[nodiscard]] Tensor copied_to(sylvite_context *context, Tensor copy) const {
        const DLTensor from = *this;
        DLTensor to = copy;
        check(sylvite_tensor_copy(context, &from, &to));
        return copy;
    }

    [[nodiscard]] size_t scaled_size(int64_t product) const {
        if (std::find(shape_.begin(), shape_.end(), 0) != shape_.end()) {
            return 0;
        }
        for (const int64_t extent : shape_) {
            if (extent < 0 || __builtin_mul_overflow(product, extent, &product)) {
                throw Error(SYLVITE_INVALID_ARGUMENT,
                            "a tensor's extent of " + std::to_string(extent) +
                                " is negative or makes it too large to address");
            }
        }
        return static_cast<size_t>(product);
    }

    DLDataType dtype_{};
    std::vector<int64_t> shape_;
    std::vector<int64_t> strides_;
    DLDevice device_{kDLCPU, 0};
    std::shared_ptr<void> data_;
};

} // namespace sylvite
