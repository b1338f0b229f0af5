#include "runtime/catalogue/correlation.h"
#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

using enum ElementType;

OutputTypes samples_rule(InputTypes inputs, const Arguments &arguments) {
    ImageType image = image_type(inputs[0], "volume", layout_of(arguments));
    ImageType places = image;
    places.type = is_half(image.type) && inputs[1].type == f32 ? f32 : image.type;
    places.c = 1;
    require_type(inputs[1], "coords", places.tensor(), "to give x for each pixel");
    image.c = arguments.integer("levels") * (2 * arguments.integer("radius") + 1);
    return {image.tensor()};
}

OutputTypes samples_grad_rule(InputTypes inputs, const Arguments &arguments) {
    require_type(inputs[2], "dy", samples_rule(inputs, arguments)[0],
                 "like stereo_lookup's result");
    return {inputs[0]};
}

// Each pixel reads only its own channels.
template <Gradient gradient>
Traits samples_traits(InputTypes inputs, const Arguments & /*arguments*/) {
    return {.footprints = Footprint{.access = Access::whole},
            .flat = FlatUse::never,
            .gradient = gradient,
            .derived = {{"is_bf16", inputs[0].type == bf16 ? 1 : 0}}};
}

} // namespace

const Operator &describe::stereo_lookup() {
    static const Operator description{
        .name = "stereo_lookup",
        .summary = "RAFT-Stereo's samples of a cost volume, at every level of its pyramid.",
        .details = "A pixel's channels are its costs for each column of the other image. Level l "
                   "has the means of their whole runs of 2^l, and zeros outside. It is never "
                   "stored. With r = radius, channel l * (2r + 1) + i + r is a linear sample of "
                   "level l at x / 2^l + i. A coordinate that is not finite gives NaN, and adds "
                   "nothing to the volume's gradient. It is fastest where the volume's channels "
                   "are adjacent in memory, as a matrix product of two rows leaves them.",
        .inputs = {{"volume", "The costs.", {f32, f64, f16, bf16}},
                   {"coords",
                    "One channel: x, the column that each pixel looks at. It has the type of the "
                    "volume, or may be f32 beside f16 or bf16.",
                    {f32, f64, f16, bf16}}},
        .outputs = {{"y", "The samples."}},
        .parameters = {Parameter::integer("radius", 0, 32,
                                          "How far samples reach each way, at every level.")
                           .defaults_to(4),
                       Parameter::integer("levels", 1, kMaxLookupLevels,
                                          "Of the pyramid, the volume itself included.")
                           .defaults_to(4),
                       layout_parameter()},
        .gradient = {.calls = {{"stereo_lookup_grad", {"volume", "coords", kUpstream}, {"volume"}}},
                     .coordinates = "coords"},
        .picture = picture::measures_each_pixel,
        .rule = samples_rule,
        .traits = samples_traits<Gradient::general>};
    return description;
}

const Operator &describe::stereo_lookup_grad() {
    static const Operator description{
        .name = "stereo_lookup_grad",
        .summary = "The gradient of stereo_lookup for its volume.",
        .details = "Takes the inputs and arguments of the forward call.",
        .inputs = {{"volume", "Only its type and shape are read.", {f32, f64, f16, bf16}},
                   stereo_lookup().inputs[1],
                   {"dy", "The gradient for the samples.", {f32, f64, f16, bf16}}},
        .outputs = {{"dx", "The gradient for the volume."}},
        .parameters = stereo_lookup().parameters,
        .picture = picture::measures_each_pixel,
        .rule = samples_grad_rule,
        .traits = samples_traits<Gradient::none>};
    return description;
}

} // namespace sylvite
