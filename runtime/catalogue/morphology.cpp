#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

// Up to this radius the gradient tries each tap, and fuses. Past it, scans are quicker.
constexpr int64_t kWidestFusedGradient = 7;

template <int passes>
Traits morphology_traits(InputTypes /*inputs*/, const Arguments &arguments) {
    const std::span<const int64_t> radius = arguments.list("radius");
    const bool scatters = std::max(radius[0], radius[1]) > kWidestFusedGradient;
    return {.footprints = Footprint::stencil(passes * radius[0], passes * radius[1]),
            .flat = scatters ? FlatUse::forward : FlatUse::always,
            .gradient = scatters ? Gradient::scattered : Gradient::general,
            .derived = {{"row_radius", radius[0]},
                        {"column_radius", radius[1]},
                        {"scatters_gradient", scatters ? 1 : 0}}};
}

template <int passes>
Operator morphology(std::string_view name, std::string_view summary) {
    return {
        .name = name,
        .summary = summary,
        .details = "What lies outside the image is ignored, and NaN spreads. In a pipeline, each "
                   "window's gradient goes to its first extreme in row-major order, or to its "
                   "last NaN.",
        .inputs = {images_input()},
        .outputs = {same_images_output()},
        .parameters = {Parameter::list(
                           "radius", 2, 0, 1024,
                           "The rectangle's side is 2 * radius + 1: one number, or [down, across].")
                           .defaults_to(1),
                       layout_parameter()},
        .picture = picture::picks_a_neighbour,
        .rule = same_images,
        .traits = morphology_traits<passes>};
}

// Both passes take the arguments of the whole.
template <const Operator &(*first)(), const Operator &(*second)()>
Operator two_passes(std::string_view name, std::string_view summary) {
    Operator composite = morphology<2>(name, summary);
    composite.subgraph = [](InputTypes, const Arguments &arguments) {
        return Subgraph{{&first(), {0}, arguments}, {&second(), {1}, arguments}};
    };
    return composite;
}

} // namespace

const Operator &describe::erode() {
    static const Operator description =
        morphology<1>("erode", "The least sample in the rectangle around each pixel.");
    return description;
}

const Operator &describe::dilate() {
    static const Operator description =
        morphology<1>("dilate", "The greatest sample in the rectangle around each pixel.");
    return description;
}

const Operator &describe::open() {
    static const Operator description =
        two_passes<erode, dilate>("open", "Removes bright specks: erode, and then dilate.");
    return description;
}

const Operator &describe::close() {
    static const Operator description =
        two_passes<dilate, erode>("close", "Fills dark gaps: dilate, and then erode.");
    return description;
}

} // namespace sylvite
