#include "runtime/catalogue/box.h"
#include "runtime/catalogue/description/alpha.h"
#include "runtime/catalogue/description/border.h"

namespace sylvite {
namespace {

using enum ElementType;

// At the limit a window of u8 still sums within 31 bits.
Parameter radius_parameter() {
    return Parameter::integer("radius", 0, 1024, "The window's side is 2 * radius + 1.");
}

DerivedParameters derived(ElementType type, const Arguments &arguments) {
    const int64_t radius = arguments.integer("radius");
    return {{"is_small", radius <= kSmallBoxRadius ? 1 : 0},
            {"has_short_sums", type == u8 && radius <= kShortSumRadius ? 1 : 0}};
}

int64_t row_period(bool sums_floats, const Arguments &arguments) {
    return sums_floats ? scanned_block_rows(2 * arguments.integer("radius") + 1) : 1;
}

PictureEffect threshold_picture(const PictureCall & /*call*/) {
    return {
        .alpha = AlphaUse::kept_over_white, .samples = Samples::binary, .range = Range::normalized};
}

} // namespace

const Operator &describe::box_blur() {
    static const Operator description{
        .name = "box_blur",
        .summary = "The mean of the square around each pixel.",
        .details = "Each channel is filtered alone. Integer results are exact, rounded to nearest.",
        .inputs = {{"x", "The images.", {u8, u16, f32, f64}}},
        .outputs = {{"y", "The same type and shape."}},
        .parameters = {radius_parameter(), border_parameter(), layout_parameter(),
                       alpha_parameter()},
        .picture = picture::averages_neighbours,
        .rule = same_images_with_alpha,
        .traits =
            [](InputTypes inputs, const Arguments &arguments) {
                const bool sums_floats = !is_integer(inputs[0].type) || arguments.flag("alpha");
                return with_alpha({.footprints = bordered(
                                       Footprint::stencil(arguments.integer("radius")), arguments),
                                   .gradient = Gradient::linear,
                                   .derived = derived(inputs[0].type, arguments),
                                   .row_period = row_period(sums_floats, arguments)},
                                  arguments.flag("alpha"));
            },
        .subgraph = alpha_subgraph<box_blur>};
    return description;
}

const Operator &describe::adaptive_threshold() {
    static const Operator description{
        .name = "adaptive_threshold",
        .summary = "Sauvola's threshold: black text on white, however uneven the light.",
        .details =
            "A sample becomes 255 where it exceeds m * (1 + k * (s / R - 1)), and 0 elsewhere. "
            "m and s are the mean and standard deviation of its window, reflected at the "
            "border, and R is half of white (floats run from 0 to 1). Each channel is "
            "thresholded alone, so put gray first for a colour scan.",
        .inputs = {{"x", "The images.", {u8, u16, f32, f64}}},
        .outputs = {{"y", "u8, of the same shape."}},
        .parameters = {radius_parameter().defaults_to(12),
                       Parameter::real("k", -10, 10, "Higher values give less black.")
                           .defaults_to(0.2)
                           .run_time(),
                       layout_parameter()},
        .picture = threshold_picture,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                ImageType image = image_type(inputs[0], "x", layout_of(arguments));
                image.type = u8;
                return OutputTypes{image.tensor()};
            },
        .traits =
            [](InputTypes inputs, const Arguments &arguments) {
                return Traits{.footprints = Footprint::stencil(arguments.integer("radius")),
                              .derived = derived(inputs[0].type, arguments),
                              .row_period = row_period(!is_integer(inputs[0].type), arguments)};
            }};
    return description;
}

} // namespace sylvite
