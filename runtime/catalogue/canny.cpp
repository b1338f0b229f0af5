#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

Parameter canny_threshold(std::string_view name, std::string_view doc) {
    return Parameter::real(name, 0, 1e9, doc).run_time();
}

PictureEffect canny_picture(const PictureCall & /*call*/) {
    return {.alpha = AlphaUse::over_white, .samples = Samples::binary, .colour = ColourSpace::lost};
}

OutputTypes canny_rule(InputTypes inputs, const Arguments &arguments) {
    ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    require(arguments.integer("aperture") % 2 == 1, "aperture is {}, but must be 3, 5 or 7",
            arguments.integer("aperture"));
    image.c = 1;
    return {image.tensor()};
}

} // namespace

const Operator &describe::canny() {
    static const Operator description{
        .name = "canny",
        .summary = "Canny's edges: thin lines where the gradient peaks.",
        .details =
            "A pixel whose Sobel gradient peaks across the edge and exceeds low is kept if a chain "
            "of such pixels, of any length, joins it to one that exceeds high. The thresholds may "
            "come in either order. Each pixel takes the gradient of its steepest channel. The "
            "result equals that of OpenCV's Canny, which does not blur either: put gaussian_blur "
            "first for a noisy image.",
        .inputs = {{"x", "The images.", {ElementType::u8}}},
        .outputs = {{"y", "One channel of u8: 255 on edges, and 0 elsewhere."}},
        .parameters = {canny_threshold("low", "The gradient that an edge must exceed to go on."),
                       canny_threshold("high", "The gradient that an edge must exceed to start."),
                       Parameter::integer("aperture", 3, 7,
                                          "The side of Sobel's window: 3, 5 or 7.")
                           .defaults_to(3),
                       Parameter::flag("l2_gradient", false,
                                       "The gradient's size is sqrt(dx^2 + dy^2), in place of "
                                       "|dx| + |dy|."),
                       layout_parameter()},
        .picture = canny_picture,
        .rule = canny_rule,
        .traits = [](InputTypes, const Arguments &) {
            return Traits{.footprints = Footprint::whole(), .flat = FlatUse::never, .work = 16};
        }};
    return description;
}

} // namespace sylvite
