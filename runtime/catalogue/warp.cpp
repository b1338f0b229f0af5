#include "runtime/catalogue/description/border.h"
#include "runtime/catalogue/description/image_type.h"

#include <cmath>

namespace sylvite {
namespace {

using enum ElementType;

// Leaves room in 32 bits for a position far outside the image.
constexpr int64_t kMaxSide = 1 << 24;

Parameter method_parameter() {
    static const Choices methods{"warp_method", {"bilinear", "nearest"}};
    return Parameter::choice("method", methods, "How a position between pixels is read.");
}

ImageType source(const TensorType &tensor, std::string_view name, const Arguments &arguments) {
    const ImageType image = image_type(tensor, name, layout_of(arguments));
    require_supported(image.h <= kMaxSide && image.w <= kMaxSide,
                      "{} is {}, but the limit on a side is {}", name, tensor, kMaxSide);
    return image;
}

// `reads_pairs` says that the four pixels round any position lie in one 2 x 2 block.
DerivedParameters derived_from(const TensorType &x, const Arguments &arguments) {
    const bool wraps = border_of(arguments) == Border::wrap;
    const ImageType image = source(x, "x", arguments);
    return {{"reads_pairs", wraps ? 0 : is_less(1, min(image.w, image.h))},
            {"has_8_channels", is_less(7, image.c)},
            {"is_bf16", image.type == bf16 ? 1 : 0}};
}

Traits traits(InputTypes inputs, const Arguments &arguments) {
    // warp's flow is pointwise. It is still read from memory, because whatever was fused into it
    // would be computed again for each channel of the image.
    return {.footprints = {Footprint::anywhere(Access::gather), {.access = Access::gather}},
            .flat = FlatUse::never,
            .gradient = Gradient::scattered,
            .derived = derived_from(inputs[0], arguments)};
}

template <size_t rows>
OutputTypes matrix_rule(InputTypes inputs, const Arguments &arguments) {
    const Value &matrix = arguments["matrix"];
    require(matrix.rows == rows && matrix.reals.size() == 3 * rows,
            "matrix is {} x {}, but must be {} x 3", matrix.rows, matrix.reals.size() / matrix.rows,
            rows);
    std::array<double, 9> m{0, 0, 0, 0, 0, 0, 0, 0, 1};
    std::ranges::copy(matrix.reals, m.begin());
    double determinant = 0;
    double size = 0;
    for (size_t i = 0; i < 3; ++i) {
        const double forward = m[i] * m[3 + (i + 1) % 3] * m[6 + (i + 2) % 3];
        const double backward = m[i] * m[3 + (i + 2) % 3] * m[6 + (i + 1) % 3];
        determinant += forward - backward;
        size += std::abs(forward) + std::abs(backward);
    }
    require(arguments.flag("inverse") || std::abs(determinant) > 1e-14 * size,
            "matrix is singular, so it has no inverse");
    ImageType image = source(inputs[0], "x", arguments);
    require_padding_fits(arguments, image.type);
    if (arguments.has("size")) {
        image.h = arguments.size("size", 0);
        image.w = arguments.size("size", 1);
    }
    return {image.tensor()};
}

// An affine map has one zoom for the whole picture, which a homography has not.
PictureEffect matrix_picture(const PictureCall &call) {
    const Arguments &arguments = call.arguments;
    const std::span<const double> m = arguments.reals("matrix");
    const double area = m.size() == 6 ? std::abs(m[0] * m[4] - m[1] * m[3]) : 0;
    const double zoom = area > 0 ? std::pow(area, arguments.flag("inverse") ? -0.5 : 0.5) : 1;
    const PixelPlacement placement{.has_moved = true, .down = zoom, .across = zoom};
    if (arguments.word("method") != "nearest") {
        return {.alpha = AlphaUse::weight, .placement = placement};
    }
    const bool pads = border_of(arguments) == Border::constant;
    return {.samples = pads ? samples_with_padding(arguments) : Samples::copied,
            .placement = placement};
}

template <size_t rows>
Operator by_matrix(std::string_view name, std::string_view summary, std::string_view matrix) {
    return {
        .name = name,
        .summary = summary,
        .details =
            "Pixel centres are at whole coordinates, as in OpenCV. There is no antialiasing, "
            "so resize first to shrink by much. In a pipeline, the gradient for x is summed as "
            "warp_grad sums it.",
        .inputs = {images_input()},
        .outputs = {{"y", "The same type, at the given size."}},
        .parameters = {Parameter::matrix("matrix", 3, -1e15, 1e15, matrix),
                       Parameter::list("size", 2, 1, kMaxSide,
                                       "The result's [height, width]; x's if left out.")
                           .symbolic()
                           .optional(),
                       Parameter::flag("inverse", false, "The matrix goes from the result to x."),
                       method_parameter(), border_parameter("constant"), padding_parameter(),
                       layout_parameter()},
        .picture = matrix_picture,
        .rule = matrix_rule<rows>,
        .traits = traits};
}

OutputTypes warp_rule(InputTypes inputs, const Arguments &arguments) {
    ImageType image = source(inputs[0], "x", arguments);
    const ImageType field = source(inputs[1], "flow", arguments);
    require(field.type == real_result(image.type) || field.type == image.type,
            "flow is {}, but for x of {} it must be {}{}", inputs[1], image.type,
            real_result(image.type), is_half(image.type) ? message(" or {}", image.type) : "");
    require(field.c == 2, "flow is {}, but a flow field has 2 channels", inputs[1]);
    require(field.n == image.n, "flow is {} and x is {}, but their batches must be equal",
            inputs[1], inputs[0]);
    image.h = field.h;
    image.w = field.w;
    return {image.tensor()};
}

Input flow_input() {
    return {"flow",
            "Two channels: motion to the right, then down, in pixels. f32, or f64 for f64. Beside "
            "f16 or bf16 it may also have that type.",
            {f32, f64, f16, bf16}};
}

PictureEffect warped_picture(const PictureCall & /*call*/) {
    return {.alpha = AlphaUse::weight, .placement = {.has_moved = true}};
}

} // namespace

const Operator &describe::warp_affine() {
    static const Operator description = by_matrix<2>(
        "warp_affine", "Rotates, scales, shears and shifts.",
        "[[a, b, c], [d, e, f]] takes column u and row v of x to (a u + b v + c, d u + e v + f).");
    return description;
}

const Operator &describe::warp_perspective() {
    static const Operator description =
        by_matrix<3>("warp_perspective", "Changes the point of view on a plane.",
                     "The 3 x 3 homography that takes (column, row, 1) of x to the result.");
    return description;
}

const Operator &describe::warp() {
    static const Operator description{
        .name = "warp",
        .summary = "Reads each pixel from where a flow field points.",
        .details =
            "The result at p is x at p + flow(p), read bilinearly, so warp(b, flow(a, b)) looks "
            "like a. Motion that is NaN points far outside the image.",
        .inputs = {{"x", images_input().doc, {u8, u16, f32, f64, f16, bf16}}, flow_input()},
        .outputs = {{"y", "x's type and channels, at flow's size."}},
        .parameters = {border_parameter("constant"), layout_parameter()},
        .gradient = {.calls = {{"warp_grad", {"x", "flow", kUpstream}, {"x", "flow"}}}},
        .picture = warped_picture,
        .rule = warp_rule,
        .traits = traits};
    return description;
}

const Operator &describe::warp_grad() {
    static const Operator description{
        .name = "warp_grad",
        .summary = "The gradients of warp.",
        .details = "dx is summed in a fixed order on a CPU. On a GPU it is summed in fixed point, "
                   "which gives the same bits in any order.",
        .inputs = {{"x", "The images.", {f32, f64, f16, bf16}},
                   flow_input(),
                   {"dy", "The gradient of warp's result.", {f32, f64, f16, bf16}}},
        .outputs = {{"dx", "Like x."}, {"dflow", "Like flow."}},
        .parameters = warp().parameters,
        .picture = picture::derived,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                require_type(inputs[2], "dy", warp_rule(inputs, arguments)[0],
                             "like the result of warp");
                return OutputTypes{inputs[0], inputs[1]};
            },
        .traits =
            [](InputTypes inputs, const Arguments &arguments) {
                return Traits{.footprints = Footprint::whole(),
                              .flat = FlatUse::never,
                              .derived = derived_from(inputs[0], arguments)};
            }};
    return description;
}

} // namespace sylvite
