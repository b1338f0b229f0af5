#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

template <int passes>
Operator morphology(std::string_view name, std::string_view summary) {
    return {
        .name = name,
        .summary = summary,
        .details = "What lies outside the image is ignored, and NaN spreads.",
        .inputs = {images_input()},
        .outputs = {same_images_output()},
        .parameters = {Parameter::list(
                           "radius", 2, 0, 1024,
                           "The rectangle's side is 2 * radius + 1: one number, or [down, across].")
                           .defaults_to(1),
                       layout_parameter()},
        .picture = picture::picks_a_neighbour,
        .rule = same_images,
        .traits = [](InputTypes, const Arguments &arguments) {
            const std::span<const int64_t> radius = arguments.list("radius");
            return Traits{.footprints = Footprint::stencil(passes * radius[0], passes * radius[1]),
                          .derived = {{"row_radius", radius[0]}, {"column_radius", radius[1]}}};
        }};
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
