#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

using enum ElementType;

Traits traits(InputTypes /*inputs*/, const Arguments & /*arguments*/) {
    return {.footprints = Footprint::whole(), .flat = FlatUse::never};
}

PictureEffect disparity_picture(const PictureCall &call) {
    PictureEffect effect = picture::measures_each_pixel(call);
    effect.white = std::max(call.arguments.real("max_disparity"), 1.0);
    return effect;
}

} // namespace

const Operator &describe::match_template() {
    static const Operator description{
        .name = "match_template",
        .summary = "How well a template matches at each place, by normalised correlation.",
        .details =
            "Scores run from -1 to 1, over all channels, and stand at the template's top left "
            "corner. Where the window or the template is uniform the score is 0. The time grows "
            "with the template's area. A window with a sample that is not finite scores NaN.",
        .inputs = {{"x", "The images.", {u8, u16, f32}},
                   {"pattern",
                    "The template, with x's type and channels: one, or one for each image.",
                    {u8, u16, f32}}},
        .outputs = {{"y", "f32 with one channel, smaller than x by the template's size less 1."}},
        .parameters = {Parameter::flag("centered", true,
                                       "Subtracts each channel's mean first, as OpenCV's "
                                       "TM_CCOEFF_NORMED does. With false it is TM_CCORR_NORMED."),
                       layout_parameter()},
        .picture = picture::derived,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                ImageType image = image_type(inputs[0], "x", layout_of(arguments));
                const ImageType pattern = image_type(inputs[1], "pattern", layout_of(arguments));
                constexpr std::string_view kUnfit = "pattern is {} and x is {}, but {}";
                require(pattern.type == image.type, kUnfit, inputs[1], inputs[0],
                        "their types must be equal");
                require(pattern.c == image.c, kUnfit, inputs[1], inputs[0],
                        "their channels must be equal");
                require(pattern.n == image.n || pattern.n == 1, kUnfit, inputs[1], inputs[0],
                        "there must be one pattern, or one for each image");
                require(pattern.h <= image.h && pattern.w <= image.w, kUnfit, inputs[1], inputs[0],
                        "the pattern must fit within x");
                image.type = f32;
                image.h = image.h - pattern.h + 1;
                image.w = image.w - pattern.w + 1;
                image.c = 1;
                return OutputTypes{image.tensor()};
            },
        .traits = traits};
    return description;
}

const Operator &describe::disparity() {
    static const Operator description{
        .name = "disparity",
        .summary = "How far left each pixel of a stereo pair's left view lies in its right view.",
        .details =
            "The views must be rectified. Blocks of 9 x 9 are matched by their census codes, from "
            "each view to the other. Where the two disagree, as behind an edge, the farther of the "
            "nearest sound matches in the row is taken.",
        .inputs = {{"left", "Grey or RGB, with or without alpha.", {u8, u16, f32}},
                   {"right", "Of the same type and shape.", {u8, u16, f32}}},
        .outputs = {{"y", "f32 with one channel, in whole pixels."}},
        .parameters = {Parameter::integer("max_disparity", 0, 1024, "The longest shift sought.")
                           .defaults_to(64),
                       layout_parameter()},
        .picture = disparity_picture,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                ImageType image = picture_type(inputs[0], "left", layout_of(arguments));
                require_type(inputs[1], "right", inputs[0], "like left");
                image.type = f32;
                image.c = 1;
                return OutputTypes{image.tensor()};
            },
        .traits = traits};
    return description;
}

} // namespace sylvite
