#pragma once

#include "runtime/base/element_type.h"

#include <array>
#include <cstddef>

namespace sylvite {

// Some rows of an image, in memory that belongs to someone else. Each row is dense.
class StripView {
public:
    StripView(std::byte *data, ElementType type, int64_t rows, int64_t width, int64_t channels)
        : data_(data), type_(type), shape_{rows, width, channels},
          strides_{width * channels, channels, 1} {}

    [[nodiscard]] int64_t rows() const { return shape_[0]; }
    [[nodiscard]] int64_t width() const { return shape_[1]; }
    [[nodiscard]] int64_t channels() const { return shape_[2]; }
    [[nodiscard]] ElementType type() const { return type_; }
    [[nodiscard]] std::byte *row(int64_t y) const {
        return data_ + y * strides_[0] * size_of(type_);
    }

    [[nodiscard]] StripView part(int64_t top, int64_t rows) const {
        return part(top, rows, 0, shape_[1]);
    }
    [[nodiscard]] StripView part(int64_t top, int64_t rows, int64_t left, int64_t width) const {
        StripView inner = *this;
        inner.data_ = row(top) + left * strides_[1] * size_of(type_);
        inner.shape_ = {rows, width, shape_[2]};
        return inner;
    }

    // Valid while this lives.
    operator DLTensor() const {
        return {data_,
                {kDLCPU, 0},
                3,
                dtype_of(type_),
                const_cast<int64_t *>(shape_.data()),
                const_cast<int64_t *>(strides_.data()),
                0};
    }

private:
    std::byte *data_;
    ElementType type_;
    std::array<int64_t, 3> shape_, strides_;
};

} // namespace sylvite
