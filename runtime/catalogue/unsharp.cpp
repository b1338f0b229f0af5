#include "runtime/catalogue/description/border.h"
#include "runtime/catalogue/description/image_type.h"

#include "runtime/catalogue/tone.h"

namespace sylvite {
namespace {

Arguments of_blur(const Arguments &given) {
    Arguments blur(describe::gaussian_blur().parameters);
    for (const std::string_view name : {"sigma", "radius", "border", "layout"}) {
        blur.set(blur.index_of(name), given[name]);
    }
    return blur;
}

PictureEffect sharpened_picture(const PictureCall & /*call*/) {
    return {.alpha = AlphaUse::kept_as_weight};
}

} // namespace

const Operator &describe::unsharp() {
    const std::vector<Parameter> &blur = gaussian_blur().parameters;
    const auto from_blur = [&](std::string_view name) {
        return *std::ranges::find(blur, name, &Parameter::name);
    };
    static const Operator description{
        .name = "unsharp",
        .summary = "Sharpens, by adding back what a blur takes away.",
        .details =
            "x + amount * (x - gaussian_blur(x)). Integer results are rounded once, at the end.",
        .inputs = {images_input()},
        .outputs = {same_images_output()},
        .parameters =
            {from_blur("sigma").defaults_to(1),
             Parameter::real("amount", -1000, 1000, "The strength.").defaults_to(1).run_time(),
             from_blur("radius"), border_parameter(), kept_alpha(), layout_parameter()},
        .picture = sharpened_picture,
        .rule = [](InputTypes inputs,
                   const Arguments &given) { return gaussian_blur().rule(inputs, of_blur(given)); },
        .traits =
            [](InputTypes inputs, const Arguments &given) {
                return gaussian_blur().traits(inputs, of_blur(given));
            }};
    return description;
}

} // namespace sylvite
