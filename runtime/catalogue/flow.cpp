#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

using enum ElementType;

Traits traits(InputTypes /*inputs*/, const Arguments & /*arguments*/) {
    return {.footprints = Footprint::whole(), .flat = FlatUse::never};
}

} // namespace

const Operator &describe::flow() {
    static const Operator description{
        .name = "flow",
        .summary = "The motion of each pixel from a to b, by block matching.",
        .details = "Blocks are matched at half size, by the correlation of 3 x 3 patterns of "
                   "brightness at unit length. The match is then refined to a fraction of a pixel, "
                   "at half and at full size, by least squares on local contrast. Where nothing "
                   "tells displacements apart, the shortest wins. Floats run from 0 to 1.",
        .inputs = {{"a", "The first frame: grey or RGB, with or without alpha.", {u8, u16, f32}},
                   {"b", "The second, of the same type and shape.", {u8, u16, f32}}},
        .outputs = {{"y", "f32, with two channels: motion to the right, then down, in pixels."}},
        .parameters = {Parameter::integer("max_displacement", 1, 64,
                                          "The longest motion sought along each axis.")
                           .defaults_to(8),
                       Parameter::integer("radius", 0, 32,
                                          "A block's side is 2 * radius + 1, at half size.")
                           .defaults_to(5),
                       layout_parameter()},
        .picture = picture::measures_each_pixel,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                ImageType image = picture_type(inputs[0], "a", layout_of(arguments));
                require_type(inputs[1], "b", inputs[0], "like a");
                image.type = f32;
                image.c = 2;
                return OutputTypes{image.tensor()};
            },
        .traits = traits};
    return description;
}

const Operator &describe::flow_color() {
    static const Operator description{
        .name = "flow_color",
        .summary = "A picture of a flow field, on a colour wheel.",
        .details = "Hue gives the direction: red is right, yellow-green down, cyan left and violet "
                   "up. White is still, and the colour deepens with speed. Unknown motion (NaN, or "
                   "above 1e9) is black.",
        .inputs = {{"x", "Two channels: motion to the right, then down.", {f32}}},
        .outputs = {{"y", "u8 RGB."}},
        .parameters = {Parameter::real(
                           "max_motion", 0, 1e9,
                           "The speed that gets full colour; 0 for each image's highest.")
                           .defaults_to(0),
                       layout_parameter()},
        .picture = picture::measures_each_pixel,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                ImageType image = image_type(inputs[0], "x", layout_of(arguments));
                require(image.c == 2, "x is {}, but a flow field has 2 channels", inputs[0]);
                image.type = u8;
                image.c = 3;
                return OutputTypes{image.tensor()};
            },
        .traits = traits};
    return description;
}

} // namespace sylvite
