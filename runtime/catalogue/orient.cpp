#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

// The result is the input, perhaps transposed, and then mirrored along either of its axes.
Traits moved(bool transposes, bool mirrors_x, bool mirrors_y) {
    const auto along = [&](bool mirrors) {
        return transposes || mirrors ? AxisFootprint::anywhere() : AxisFootprint{};
    };
    return {.footprints = Footprint{Access::gather, along(mirrors_y), along(mirrors_x)},
            .flat = FlatUse::never,
            .gradient = Gradient::linear,
            .derived = {{"transposes", transposes ? 1 : 0},
                        {"mirrors_x", mirrors_x ? 1 : 0},
                        {"mirrors_y", mirrors_y ? 1 : 0}}};
}

PictureEffect rotated_picture(const PictureCall &call) {
    const int64_t turns = call.arguments.integer("turns");
    return {.samples = Samples::copied,
            .placement = {.has_moved = turns % 4 != 0, .is_transposed = turns % 2 != 0}};
}

} // namespace

const Operator &describe::flip() {
    static const Choices axes{"flip_axis", {"horizontal", "vertical", "both"}};
    static const Operator description{
        .name = "flip",
        .summary = "The mirror image.",
        .details = "A horizontal flip swaps left and right.",
        .inputs = {{"x", "Images of any type."}},
        .outputs = {same_images_output()},
        .parameters = {Parameter::choice("axis", axes, "The direction that is reversed."),
                       layout_parameter()},
        .picture = picture::moves_pixels,
        .rule = same_images,
        .traits = [](InputTypes, const Arguments &arguments) {
            return moved(false, arguments.word("axis") != "vertical",
                         arguments.word("axis") != "horizontal");
        }};
    return description;
}

const Operator &describe::rotate() {
    static const Operator description{
        .name = "rotate",
        .summary = "Rotates by quarter turns.",
        .details = "Positive turns are anticlockwise, as in NumPy's rot90. For other angles, see "
                   "warp_affine.",
        .inputs = {{"x", "Images of any type."}},
        .outputs = {{"y", "The same type. An odd number of turns swaps height and width."}},
        .parameters = {Parameter::integer("turns", -4, 4, "Of 90 degrees each.").defaults_to(1),
                       layout_parameter()},
        .picture = rotated_picture,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                ImageType image = image_type(inputs[0], "x", layout_of(arguments));
                if (arguments.integer("turns") % 2 != 0) {
                    std::swap(image.h, image.w);
                }
                return OutputTypes{image.tensor()};
            },
        .traits =
            [](InputTypes, const Arguments &arguments) {
                const int64_t turns = (arguments.integer("turns") + 4) % 4;
                return moved(turns % 2 == 1, turns >= 2, turns == 1 || turns == 2);
            }};
    return description;
}

} // namespace sylvite
