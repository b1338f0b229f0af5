#include "runtime/ops/description/image_type.h"

#include <cmath>

namespace sylvite {
namespace {

Parameter kernel_parameter() {
    return Parameter::list("kernel", 2, 1, 2 * kMaxMargin, "The window's [height, width].");
}

OutputTypes forward_rule(InputTypes inputs, const Arguments &arguments) {
    ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    const double value = arguments.real("value");
    require(encode(value, image.type).has_value(), "value is {}, which {} cannot hold", value,
            image.type);
    const std::span<const int64_t> kernel = arguments.list("kernel");
    image.h = image.h + kernel[0] - 1;
    image.w = image.w + kernel[1] - 1;
    return {image.tensor()};
}

OutputTypes backward_rule(InputTypes inputs, const Arguments &arguments) {
    ImageType image = image_type(inputs[0], "dy", layout_of(arguments));
    const std::span<const int64_t> kernel = arguments.list("kernel");
    image.h = image.h - kernel[0] + 1;
    image.w = image.w - kernel[1] + 1;
    require(min(image.h, image.w) >= 1, "kernel is {}, which is larger than dy, {}", kernel,
            inputs[0]);
    return {image.tensor()};
}

} // namespace

const Operator &describe::pad_same() {
    static const Operator description{
        .name = "pad_same",
        .summary = "Pads so that a window of the given size keeps the image's size.",
        .details = "Adds floor((k - 1) / 2) before and floor(k / 2) after on each axis.",
        .inputs = {{"x", "The images."}},
        .outputs = {{"y", "The padded images."}},
        .parameters = {kernel_parameter(),
                       Parameter::real("value", -HUGE_VAL, HUGE_VAL,
                                       "The padding. An integer type refuses one it cannot hold.")
                           .defaults_to(0),
                       layout_parameter()},
        .rule = forward_rule};
    return description;
}

const Operator &describe::pad_same_grad() {
    static const Operator description{.name = "pad_same_grad",
                                      .summary = "The gradient of pad_same.",
                                      .details = "Crops away what pad_same adds.",
                                      .inputs = {{"dy", "The gradient for the padded images."}},
                                      .outputs = {{"dx", "The gradient for x."}},
                                      .parameters = {kernel_parameter(), layout_parameter()},
                                      .rule = backward_rule};
    return description;
}

} // namespace sylvite
