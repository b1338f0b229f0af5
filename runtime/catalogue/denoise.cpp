#include "runtime/catalogue/box.h"
#include "runtime/catalogue/description/border.h"
#include "runtime/catalogue/description/image_type.h"

#include <cmath>

namespace sylvite {
namespace {

constexpr int kMaxRadius = 100;

Input samples(std::string_view name, std::string_view doc) {
    using enum ElementType;
    return {name, doc, {u8, u16, f32}};
}

Parameter radius_parameter() {
    return Parameter::integer("radius", 0, kMaxRadius, "The window's side is 2 * radius + 1.");
}

Traits median_traits(InputTypes inputs, const Arguments &arguments) {
    const int64_t radius = arguments.integer("radius");
    // Past these radii, histograms are quicker on a CPU than counting each window.
    const bool is_wide = radius > (is_integer(inputs[0].type) ? 5 : 3);
    return {
        .footprints = bordered(Footprint::stencil(radius), arguments),
        .derived = {{"counts_in_bytes", radius <= 7 ? 1 : 0}, {"has_wide_window", is_wide ? 1 : 0}},
        .work = is_wide ? 64 : 0};
}

int64_t bilateral_radius(const Arguments &arguments) {
    return arguments.has("radius")
               ? arguments.integer("radius")
               : std::max<int64_t>(std::lrint(1.5 * arguments.real("sigma_space")), 1);
}

PictureEffect bilateral_picture(const PictureCall & /*call*/) {
    return {.alpha = AlphaUse::weight, .white_argument = "sigma_color", .white_share = 0.1};
}

// Each channel has weights of its own, so alpha's could not be divided out of the colours.
PictureEffect guided_picture(const PictureCall & /*call*/) {
    return {.range = Range::relative};
}

} // namespace

const Operator &describe::median() {
    static const Operator description{
        .name = "median",
        .summary = "The median of the square around each pixel.",
        .details = "Each channel is filtered alone, and NaN counts as the greatest value. On a "
                   "CPU, the time for bytes hardly grows past a radius of 5, and that for other "
                   "types grows with the radius. On a GPU it grows with the window's area.",
        .inputs = {samples("x", "The images.")},
        .outputs = {same_images_output()},
        .parameters = {radius_parameter().defaults_to(1), border_parameter("replicate"),
                       layout_parameter()},
        .picture = picture::picks_a_neighbour,
        .rule = same_images,
        .traits = median_traits};
    return description;
}

const Operator &describe::bilateral() {
    static const Operator description{
        .name = "bilateral",
        .summary = "Smooths without crossing edges.",
        .details =
            "A mean over a disc, weighted by Gaussians of distance and of difference in "
            "colour. The difference is summed over the channels, as in OpenCV's bilateralFilter.",
        .inputs = {samples("x", "Images of up to 4 channels.")},
        .outputs = {same_images_output()},
        .parameters =
            {Parameter::real("sigma_space", 0.01, kMaxRadius / 1.5, "In pixels.").defaults_to(3),
             Parameter::real("sigma_color", 1e-9, 1e9,
                             "In the image's own units; a tenth of white if left out.")
                 .optional()
                 .run_time(),
             Parameter::integer("radius", 0, kMaxRadius,
                                "Of the disc; 1.5 * sigma_space, rounded, if left out.")
                 .optional(),
             border_parameter(), layout_parameter()},
        .picture = bilateral_picture,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                return OutputTypes{picture_type(inputs[0], "x", layout_of(arguments)).tensor()};
            },
        .traits =
            [](InputTypes, const Arguments &arguments) {
                const int64_t radius = bilateral_radius(arguments);
                return Traits{
                    .footprints = bordered(Footprint::stencil(radius), arguments),
                    .flat = FlatUse::never,
                    .derived = {{"radius", radius},
                                {"has_sigma_color", arguments.has("sigma_color") ? 1 : 0}}};
            }};
    return description;
}

const Operator &describe::guided_filter() {
    Input guide = samples("guide", "Like x, or with one channel for all of x's. If left out, x.");
    guide.optional = true;
    static const Operator description{
        .name = "guided_filter",
        .summary = "Smooths, and keeps the edges that a guide has.",
        .details =
            "The filter of He, Sun and Tang: in each window x is fitted as a * guide + b, and "
            "a and b are averaged. Each channel has its own fit, and the border is reflected. In "
            "a pipeline, both x and the guide have gradients.",
        .inputs = {samples("x", "The images."), guide},
        .outputs = {same_images_output()},
        .parameters = {radius_parameter().defaults_to(4),
                       Parameter::real("epsilon", 1e-6, 1e6,
                                       "Variance below this is smoothed away. White counts as 1.")
                           .defaults_to(0.01)
                           .run_time(),
                       layout_parameter()},
        .picture = guided_picture,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                const ImageType image = image_type(inputs[0], "x", layout_of(arguments));
                const ImageType other = image_type(inputs.back(), "guide", layout_of(arguments));
                constexpr std::string_view kUnlike =
                    "guide is {}, but must be like x, which is {}, or like one channel of it";
                require(other.type == image.type, kUnlike, inputs.back(), inputs[0]);
                require(other.n == image.n && other.h == image.h && other.w == image.w &&
                            (other.c == image.c || other.c == 1),
                        kUnlike, inputs.back(), inputs[0]);
                return OutputTypes{image.tensor()};
            },
        .traits =
            [](InputTypes inputs, const Arguments &arguments) {
                // Past this radius, scans of whole rows are quicker than tiles with margins.
                constexpr int kWidestInTiles = 7;
                const int64_t radius = arguments.integer("radius");
                const bool is_wide = radius > kWidestInTiles;
                return Traits{.footprints = Footprint::stencil(2 * radius),
                              .flat = inputs.size() == 1 ? FlatUse::always : FlatUse::never,
                              .gradient = Gradient::general,
                              .derived = {{"is_wide", is_wide ? 1 : 0}},
                              .row_period = is_wide || inputs.size() > 1
                                                ? scanned_block_rows(2 * radius + 1)
                                                : 1};
            }};
    return description;
}

} // namespace sylvite
