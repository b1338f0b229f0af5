// Tensors read as batches of images.
#pragma once

#include "runtime/ops/description/operator.h"

namespace sylvite {

// The batch operators read rank 3 as nhc when their block has one entry.
enum class Layout : uint8_t { nhwc, nchw, nhc };

// The limit on padding, crops and blocks along one axis.
constexpr int64_t kMaxMargin = 65536;

Parameter layout_parameter();
Layout layout_of(const Arguments &arguments);

// Where each axis stands in a tensor of a valid rank, or -1 where the tensor leaves it out.
struct AxisOrder {
    int n, h, w, c;
};
AxisOrder axis_order(int rank, Layout layout);

struct ImageType {
    ElementType type;
    Layout layout;
    int rank;
    Size n, h, w, c;

    // Keeps `rank`, unless the batch or the channels need an axis that it lacks.
    [[nodiscard]] TensorType tensor() const;
};

// Only the batch may be empty.
ImageType image_type(const TensorType &tensor, std::string_view name, Layout layout);
ImageType possibly_empty_image_type(const TensorType &tensor, std::string_view name, Layout layout);

// An image_type of grey or RGB pixels, with or without alpha.
ImageType picture_type(const TensorType &tensor, std::string_view name, Layout layout);

} // namespace sylvite
