// Passes memory that the caller already has, with its strides in bytes, to the C++ layer, the C API
// and generated pipelines. It is header-only C++17, and copies no pixel.
#pragma once

#include "sylvite/context.hpp"

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace sylvite {

// A view of host memory, which must outlive it. It converts to a DLTensor and to a pointer to one.
// Those are valid while it lives, so a temporary may be an argument of a call, but no more.
class Strided {
public:
    // An image of [height, width, channels] whose pixels are packed, and whose rows start
    // `row_bytes` apart. That is negative if the rows run upwards in memory.
    template <typename T>
    Strided(const T *top_left, int64_t height, int64_t width, int64_t channels, int64_t row_bytes)
        : Strided(dtype_for<T>(), top_left, height, width, channels, row_bytes) {}

    // Likewise, for a type that is chosen at run time or that C++ lacks, such as f16.
    Strided(DLDataType dtype, const void *top_left, int64_t height, int64_t width, int64_t channels,
            int64_t row_bytes)
        : Strided(dtype, top_left, {height, width, channels},
                  {row_bytes, channels * (dtype.bits / 8), dtype.bits / 8}) {
        // A stride that counts elements or pixels is the usual cause of this.
        require(height <= 1 || width <= 0 || std::abs(strides_[0]) / width >= channels,
                "rows are " + std::to_string(row_bytes) + " bytes apart, but each holds " +
                    std::to_string(width) + " pixels of " +
                    std::to_string(channels * (dtype.bits / 8)) + " bytes");
    }

    // Any tensor, with a stride in bytes for each axis.
    Strided(DLDataType dtype, const void *first, std::vector<int64_t> shape,
            std::vector<int64_t> byte_strides)
        : shape_(std::move(shape)), strides_(std::move(byte_strides)) {
        const int64_t bytes = dtype.bits / 8;
        require(bytes > 0, "an element must have at least 8 bits");
        require(strides_.size() == shape_.size(), "a tensor needs one stride for each axis");
        for (size_t axis = 0; axis < shape_.size(); ++axis) {
            if (shape_[axis] > 1 && strides_[axis] % bytes != 0) {
                require(false, "a stride of " + std::to_string(strides_[axis]) +
                                   " bytes is not a whole number of elements of " +
                                   std::to_string(bytes) + " bytes");
            }
            strides_[axis] /= bytes;
        }
        tensor_.data = const_cast<void *>(first);
        tensor_.device = {kDLCPU, 0};
        tensor_.dtype = dtype;
        point_at_axes();
    }

    Strided(const Strided &other)
        : shape_(other.shape_), strides_(other.strides_), tensor_(other.tensor_) {
        point_at_axes();
    }
    Strided &operator=(Strided other) noexcept {
        shape_.swap(other.shape_);
        strides_.swap(other.strides_);
        std::swap(tensor_, other.tensor_);
        return *this;
    }
    ~Strided() = default;

    // Drops the last axis, which must hold one channel: [h, w, 1] becomes [h, w].
    [[nodiscard]] Strided plane() const {
        require(channels() == 1, "plane() needs 1 channel, but got " + std::to_string(channels()));
        Strided view = *this;
        view.shape_.pop_back();
        view.strides_.pop_back();
        view.point_at_axes();
        return view;
    }

    // Adds a first axis: [h, w, c] becomes [1, h, w, c].
    [[nodiscard]] Strided batch() const {
        Strided view = *this;
        view.shape_.insert(view.shape_.begin(), 1);
        view.strides_.insert(view.strides_.begin(), 0);
        view.point_at_axes();
        return view;
    }

    // Shows pixels that are stored as BGR or BGRA as RGB. A fourth channel is left out.
    [[nodiscard]] Strided bgr_as_rgb() const {
        require(channels() == 3 || channels() == 4,
                "bgr_as_rgb() needs 3 or 4 channels, but got " + std::to_string(channels()));
        Strided view = *this;
        view.tensor_.data =
            static_cast<char *>(tensor_.data) + 2 * strides_.back() * (tensor_.dtype.bits / 8);
        view.shape_.back() = 3;
        view.strides_.back() = -strides_.back();
        return view;
    }

    operator const DLTensor &() const { return tensor_; }
    // A call writes an output's elements, and never its description.
    operator DLTensor *() const { return const_cast<DLTensor *>(&tensor_); }

private:
    template <typename T>
    static constexpr DLDataType dtype_for() {
        static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool>,
                      "give a pointer to the type of one sample, or a DLDataType before it");
        constexpr DLDataTypeCode integer = std::is_signed_v<T> ? kDLInt : kDLUInt;
        return {std::is_floating_point_v<T> ? kDLFloat : integer, sizeof(T) * 8, 1};
    }

    static void require(bool holds, const std::string &otherwise) {
        if (!holds) {
            throw Error(SYLVITE_INVALID_ARGUMENT, otherwise);
        }
    }

    [[nodiscard]] int64_t channels() const { return shape_.empty() ? 0 : shape_.back(); }

    void point_at_axes() {
        tensor_.ndim = static_cast<int>(shape_.size());
        tensor_.shape = shape_.data();
        tensor_.strides = strides_.data();
    }

    std::vector<int64_t> shape_;
    std::vector<int64_t> strides_; // In elements.
    DLTensor tensor_{};
};

} // namespace sylvite
