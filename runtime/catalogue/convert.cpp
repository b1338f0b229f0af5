#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

PictureEffect converted_picture(const PictureCall &call) {
    return call.arguments.flag("rescale")
               ? PictureEffect{.samples = Samples::two_level, .range = Range::normalized}
               : PictureEffect{.alpha = AlphaUse::kept};
}

} // namespace

const Operator &describe::convert() {
    using enum ElementType;
    static const Choices types{"convert_type", {"u8", "u16", "i32", "f32", "f64"}};
    static const Operator description{
        .name = "convert",
        .summary = "Changes the type of the elements.",
        .details = "Integer results round to nearest with ties to even, saturate, and take NaN to "
                   "0. In a chain u8, u16, i32, f32 and f64 are short for this with rescale=false.",
        .inputs = {{"x", "The images, in either layout.", {u8, i8, u16, i16, i32, i64, f32, f64}}},
        .outputs = {{"y", "The same shape in the new type."}},
        .parameters = {Parameter::choice("type", types, "The new type.").without_default(),
                       Parameter::flag("rescale", true,
                                       "Takes white to white: 1 in a float, and the largest value "
                                       "of an integer type. With false, values are kept.")},
        .picture = converted_picture,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                ImageType image = image_type(inputs[0], "x", Layout::nhwc);
                image.type = element_type(arguments.word("type")).value_or(image.type);
                return OutputTypes{image.tensor()};
            },
        .traits = [](InputTypes, const Arguments &) { return Traits{.layout = Layout::nhwc}; }};
    return description;
}

} // namespace sylvite
