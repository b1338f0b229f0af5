#include "runtime/catalogue/tone.h"
#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

constexpr double kMaxSample = 1e30;

Parameter exponent_parameter() {
    return Parameter::real("gamma", 0.01, 100, "Above 1 brightens the middle tones.").run_time();
}

Parameter sample_parameter(std::string_view name, std::string_view doc) {
    return Parameter::real(name, -kMaxSample, kMaxSample, doc).run_time();
}

Size is_given(const Arguments &arguments, std::string_view name) {
    return arguments.has(name) ? 1 : 0;
}

Traits curve_traits(InputTypes /*inputs*/, const Arguments & /*arguments*/) {
    return {.gradient = Gradient::general};
}

OutputTypes counted_images(InputTypes inputs, const Arguments &arguments) {
    // A band of a histogram counts in 32 bits.
    constexpr int64_t kMostPixels = int64_t{1} << 36;
    const ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    require_supported(image.h * image.w <= kMostPixels, "x is {}, but the limit is {} pixels",
                      inputs[0], kMostPixels);
    return {image.tensor()};
}

template <ColourSpace colour>
PictureEffect curve_picture(const PictureCall & /*call*/) {
    return {.alpha = AlphaUse::kept, .range = Range::normalized, .colour = colour};
}

PictureEffect inverted_picture(const PictureCall & /*call*/) {
    return {.alpha = AlphaUse::kept, .samples = Samples::two_level, .range = Range::relative};
}

PictureEffect gamma_picture(const PictureCall & /*call*/) {
    return {.alpha = AlphaUse::kept, .range = Range::relative};
}

// Floats come out from 0 to 1, unless output_white says that they keep their units.
PictureEffect levels_picture(const PictureCall &call) {
    return {.alpha = AlphaUse::kept,
            .range = call.arguments.real("output_white") > 1 ? Range::kept : Range::stated,
            .white_argument = "white"};
}

PictureEffect equalized_picture(const PictureCall & /*call*/) {
    return {.alpha = AlphaUse::kept, .range = Range::normalized};
}

PictureEffect threshold_picture(const PictureCall &call) {
    return {.alpha = AlphaUse::kept,
            .samples = Samples::binary,
            .range = Range::stated,
            .white_argument = call.arguments.word("method") == "fixed" ? "value" : "",
            .white_share = 0.5};
}

template <ColourSpace colour>
Operator srgb_curve(std::string_view name, std::string_view summary) {
    return {.name = name,
            .summary = summary,
            .details = "The curve is that of IEC 61966-2-1, mirrored for negative values. Integers "
                       "count as fractions of white, and the result runs from 0 to 1.",
            .inputs = {images_input()},
            .outputs = {{"y", "f32 of the same shape, or f64 for f64."}},
            .parameters = {kept_alpha(), layout_parameter()},
            .picture = curve_picture<colour>,
            .rule = same_images_as_reals,
            .traits = curve_traits};
}

} // namespace

const Operator &describe::invert() {
    static const Operator description{
        .name = "invert",
        .summary = "The negative: white less each sample.",
        .details = "White is an integer type's largest value, and 1 for floats.",
        .inputs = {images_input()},
        .outputs = {same_images_output()},
        .parameters = {kept_alpha(), layout_parameter()},
        .picture = inverted_picture,
        .rule = same_images,
        .traits = [](InputTypes, const Arguments &) {
            return Traits{.gradient = Gradient::linear};
        }};
    return description;
}

const Operator &describe::gamma() {
    static const Operator description{
        .name = "gamma",
        .summary = "Brightens or darkens the middle tones.",
        .details = "white * (x / white) ^ (1 / gamma), mirrored for negative values. For a gamma "
                   "above 1, the slope at 0 is infinite.",
        .inputs = {images_input()},
        .outputs = {same_images_output()},
        .parameters = {exponent_parameter(), kept_alpha(), layout_parameter()},
        .picture = gamma_picture,
        .rule = same_images,
        .traits = curve_traits};
    return description;
}

const Operator &describe::levels() {
    static const Operator description{
        .name = "levels",
        .summary = "Stretches a range of samples over the whole range.",
        .details =
            "Samples are clipped to the range from black to white, which becomes 0 to 1. That "
            "is raised to 1 / gamma, and spread from output_black to output_white. All four "
            "are in the image's own units: up to 255 for u8. In a pipeline, a sample that is "
            "clipped has no slope, but one that equals black or white has.",
        .inputs = {images_input()},
        .outputs = {same_images_output()},
        .parameters = {sample_parameter("black", "The sample that becomes black.").defaults_to(0),
                       sample_parameter("white",
                                        "The one that becomes white; the type's if left out.")
                           .optional(),
                       exponent_parameter().defaults_to(1),
                       sample_parameter("output_black", "The darkest result.").defaults_to(0),
                       sample_parameter("output_white",
                                        "The brightest; the type's white if left out.")
                           .optional(),
                       kept_alpha(), layout_parameter()},
        .picture = levels_picture,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                using enum ElementType;
                const double top = inputs[0].type == u8 ? 255 : inputs[0].type == u16 ? 65535 : 1;
                const double white = arguments.has("white") ? arguments.real("white") : top;
                require(arguments.real("black") < white || arguments["black"].is_run_time ||
                            arguments["white"].is_run_time,
                        "black is {}, but must be less than white, which is {}",
                        arguments.real("black"), white);
                return same_images(inputs, arguments);
            },
        .traits =
            [](InputTypes, const Arguments &arguments) {
                const bool is_straight =
                    arguments.real("gamma") == 1 && !arguments["gamma"].is_run_time;
                return Traits{
                    .gradient = Gradient::general,
                    .derived = {{"is_straight", is_straight ? 1 : 0},
                                {"has_white", is_given(arguments, "white")},
                                {"has_output_white", is_given(arguments, "output_white")}}};
            }};
    return description;
}

const Operator &describe::srgb_to_linear() {
    static const Operator description = srgb_curve<ColourSpace::to_linear>(
        "srgb_to_linear", "Decodes sRGB samples to amounts of light.");
    return description;
}

const Operator &describe::linear_to_srgb() {
    static const Operator description = srgb_curve<ColourSpace::from_linear>(
        "linear_to_srgb", "Encodes amounts of light as sRGB samples.");
    return description;
}

const Operator &describe::equalize() {
    static const Operator description{
        .name = "equalize",
        .summary = "Histogram equalisation.",
        .details =
            "Each channel of each image is treated alone, as OpenCV's equalizeHist treats one: "
            "its darkest sample becomes 0, and a uniform channel is unchanged. Floats may "
            "have any range, and come out from 0 to 1. They are ranked in steps of at most 1/32767 "
            "of the range of the channel's finite samples. Others are not counted: +infinity "
            "becomes 1, and NaN and -infinity 0.",
        .inputs = {images_input()},
        .outputs = {same_images_output()},
        .parameters = {kept_alpha(), layout_parameter()},
        .picture = equalized_picture,
        .rule = counted_images,
        .traits = [](InputTypes, const Arguments &) {
            return Traits{.footprints = Footprint::whole(), .flat = FlatUse::never};
        }};
    return description;
}

const Operator &describe::threshold() {
    static const Choices methods{"threshold_method", {"fixed", "otsu"}};
    static const Operator description{
        .name = "threshold",
        .summary = "White where a sample exceeds a value, and 0 elsewhere.",
        .details =
            "Otsu's method finds the value for each channel of each image, and takes 0 for a "
            "uniform one. Floats may have any range: the finite ones are counted in 65536 "
            "equal bins that span them. Put gray first for a colour scan.",
        .inputs = {images_input()},
        .outputs = {same_images_output()},
        .parameters = {sample_parameter("value",
                                        "In the image's own units; half of white if left out.")
                           .optional(),
                       Parameter::choice("method", methods, "Where the value comes from."),
                       kept_alpha(), layout_parameter()},
        .picture = threshold_picture,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                require(arguments.word("method") == "fixed" || !arguments.has("value"),
                        "value is given, but method=otsu finds its own");
                return counted_images(inputs, arguments);
            },
        .traits =
            [](InputTypes, const Arguments &arguments) {
                return Traits{.footprints = arguments.word("method") == "otsu" ? Footprint::whole()
                                                                               : Footprint{},
                              .derived = {{"has_value", is_given(arguments, "value")}}};
            }};
    return description;
}

} // namespace sylvite
