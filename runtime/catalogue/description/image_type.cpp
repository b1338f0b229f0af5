#include "runtime/catalogue/description/image_type.h"

#include "runtime/core/view.h"

#include <cmath>

namespace sylvite {
namespace {

void require_within_limits(const ImageType &image, std::string_view name,
                           const TensorType &tensor) {
    for (const Size &extent : {image.n, image.h, image.w, image.c}) {
        require_supported(extent <= kMaxExtent, "{} is {}, but the limit on an extent is {}", name,
                          tensor, kMaxExtent);
    }
    require_supported(image.w * image.c <= kMaxExtent,
                      "{} is {}, but the limit on width times channels is {}", name, tensor,
                      kMaxExtent);
    require_supported(image.n * image.c <= kMaxExtent,
                      "{} is {}, but the limit on batch times channels is {}", name, tensor,
                      kMaxExtent);
}

} // namespace

Parameter layout_parameter() {
    static const Choices layouts{"layout", {"nhwc", "nchw"}};
    return Parameter::choice("layout", layouts, "The order of the axes.");
}

Layout layout_of(const Arguments &arguments) {
    return static_cast<Layout>(arguments.integer("layout"));
}

Layout layout_of(const Traits &traits, const Arguments &arguments, int rank) {
    const Layout layout = traits.layout ? *traits.layout : layout_of(arguments);
    return rank == 2 ? Layout::nhwc : layout;
}

Parameter padding_parameter() {
    return Parameter::real("value", -HUGE_VAL, HUGE_VAL,
                           "The padding. An integer type refuses a literal that it cannot hold.")
        .defaults_to(0)
        .run_time();
}

void require_padding_fits(const Arguments &arguments, ElementType type) {
    const double value = arguments.real("value");
    require(encode(value, type).has_value(), "value is {}, which {} cannot hold", value, type);
}

OutputTypes same_images(InputTypes inputs, const Arguments &arguments) {
    return {image_type(inputs[0], "x", layout_of(arguments)).tensor()};
}

OutputTypes same_images_as_reals(InputTypes inputs, const Arguments &arguments) {
    OutputTypes types = same_images(inputs, arguments);
    types[0].type = real_result(types[0].type);
    return types;
}

Input images_input() {
    using enum ElementType;
    return {"x", "The images.", {u8, u16, f32, f64}};
}

Output same_images_output() {
    return {"y", "The same type and shape."};
}

AxisOrder axis_order(int rank, Layout layout) {
    if (layout == Layout::nchw) {
        return {.n = 0, .h = 2, .w = 3, .c = 1};
    }
    if (layout == Layout::nhc) {
        return {.n = 0, .h = 1, .w = -1, .c = 2};
    }
    if (rank == 4) {
        return {.n = 0, .h = 1, .w = 2, .c = 3};
    }
    return {.n = -1, .h = 0, .w = 1, .c = rank == 3 ? 2 : -1};
}

TensorType ImageType::tensor() const {
    TensorType result{.type = type, .rank = rank};
    if (layout == Layout::nhwc && !(n.is(1) && c.is(1))) {
        result.rank = std::max(rank, n.is(1) ? 3 : 4);
    }
    const auto place = [&](int axis, const Size &extent) {
        if (axis >= 0) {
            result.extents[axis] = extent;
        }
    };
    const AxisOrder order = axis_order(result.rank, layout);
    place(order.n, n);
    place(order.h, h);
    place(order.w, w);
    place(order.c, c);
    require_within_limits(*this, "the result", result);
    return result;
}

ImageType possibly_empty_image_type(const TensorType &tensor, std::string_view name,
                                    Layout layout) {
    require(layout != Layout::nchw || tensor.rank == 4, "{} is {}, but layout=nchw needs rank 4",
            name, tensor);
    require(tensor.rank >= 2 && tensor.rank <= 4, "{} is {}, but must have rank 2, 3 or 4", name,
            tensor);
    const auto extent = [&](int axis) { return axis >= 0 ? tensor.extents[axis] : Size(1); };
    const AxisOrder order = axis_order(tensor.rank, layout);
    const ImageType image{tensor.type,     layout,          tensor.rank,    extent(order.n),
                          extent(order.h), extent(order.w), extent(order.c)};
    require_within_limits(image, name, tensor);
    return image;
}

ImageType image_type(const TensorType &tensor, std::string_view name, Layout layout) {
    const ImageType image = possibly_empty_image_type(tensor, name, layout);
    require(image.h >= 1 && image.w >= 1 && image.c >= 1,
            "{} is {}, but only its batch may be empty", name, tensor);
    return image;
}

ImageType picture_type(const TensorType &tensor, std::string_view name, Layout layout) {
    const ImageType image = image_type(tensor, name, layout);
    require(image.c <= 4, "{} is {}, with {} channels, but a picture has at most 4", name, tensor,
            image.c);
    return image;
}

} // namespace sylvite
