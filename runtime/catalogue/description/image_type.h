// Tensors read as batches of images.
#pragma once

#include "runtime/catalogue/description/operator.h"

namespace sylvite {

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

// The shape rule of an operator whose result is like its input, x.
OutputTypes same_images(InputTypes inputs, const Arguments &arguments);

// Likewise, but of its real_result.
OutputTypes same_images_as_reals(InputTypes inputs, const Arguments &arguments);

// The usual x: u8, u16, f32 or f64.
Input images_input();
Output same_images_output();

// The layout in which a call with these traits reads a tensor of `rank`.
Layout layout_of(const Traits &traits, const Arguments &arguments, int rank);

// What pads an image, and the refusal of one that `type` cannot hold.
Parameter padding_parameter();
void require_padding_fits(const Arguments &arguments, ElementType type);
// What is true of copied pixels once that padding lies among them.
inline Samples samples_with_padding(const Arguments &arguments) {
    const Value &value = arguments["value"];
    const bool is_black_or_white = !value.is_run_time && (value.number == 0 || value.number == 255);
    return is_black_or_white ? Samples::two_level : Samples::mixed;
}

// f64 for f64, and otherwise f32.
inline ElementType real_result(ElementType type) {
    return type == ElementType::f64 ? type : ElementType::f32;
}

// Planes with rows so short that a kernel would spend its time between them. One that takes each
// plane as a single row tabulates its positions, which pays only if several planes share the table.
inline Condition has_small_planes(const ImageType &image) {
    return image.w <= 128 && image.w * image.h <= 8192 && image.c * image.n >= 16;
}

// An image_type of grey or RGB pixels, with or without alpha.
ImageType picture_type(const TensorType &tensor, std::string_view name, Layout layout);

} // namespace sylvite
