#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

using enum ElementType;

Parameter per_channel(std::string_view name, double minimum, std::string_view doc) {
    return Parameter::reals(name, 4096, minimum, 1e30, doc);
}

OutputTypes rule(InputTypes inputs, const Arguments &arguments) {
    ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    for (const std::string_view name : {"mean", "std"}) {
        const auto count = static_cast<int64_t>(arguments.reals(name).size());
        if (count > 1) {
            require(image.c == count, "{} has {} entries, but x is {}, with {} channels", name,
                    count, inputs[0], image.c);
        }
    }
    image.type = real_result(image.type);
    return {image.tensor()};
}

// Whoever divides chooses the range, and white is then 1. Subtracting alone keeps the units.
PictureEffect normalized_picture(const PictureCall &call) {
    const bool divides =
        std::ranges::any_of(call.arguments.reals("std"), [](double by) { return by != 1; });
    if (!divides && !call.arguments.flag("rescale")) {
        return {.alpha = AlphaUse::kept};
    }
    return {.alpha = AlphaUse::kept, .range = Range::stated, .white = divides ? 1 : call.white};
}

} // namespace

const Operator &describe::normalize() {
    static const Operator description{
        .name = "normalize",
        .summary = "Subtracts a mean from each channel, and divides by a standard deviation.",
        .details =
            "With its default, this is torchvision's ToTensor scaling followed by Normalize.",
        .inputs = {{"x", "The images.", {u8, u16, f32, f64}}},
        .outputs = {{"y", "f32 of the same shape, or f64 for f64."}},
        .parameters =
            {per_channel("mean", -1e30, "One number, or one for each channel.").defaults_to(0),
             per_channel("std", 1e-30, "Likewise.").defaults_to(1),
             Parameter::flag("rescale", true,
                             "First divides integers by white, so that they run from 0 to 1."),
             layout_parameter()},
        .picture = normalized_picture,
        .rule = rule,
        .traits = [](InputTypes, const Arguments &) {
            return Traits{.gradient = Gradient::linear};
        }};
    return description;
}

} // namespace sylvite
