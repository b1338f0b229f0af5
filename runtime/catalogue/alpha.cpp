// The steps before and after a filter whose colour is weighted by alpha.
#include "runtime/catalogue/description/alpha.h"

namespace sylvite {
namespace {

Traits across_channels(InputTypes /*inputs*/, const Arguments & /*arguments*/) {
    return {.flat = FlatUse::never};
}

} // namespace

Subgraph weighted_by_alpha(const Operator &filter, InputTypes inputs, const Arguments &arguments) {
    if (!arguments.flag("alpha")) {
        return {};
    }
    Arguments before(describe::premultiply().parameters);
    Arguments plain = arguments;
    Arguments after(describe::unpremultiply().parameters);
    before.set(before.index_of("layout"), arguments["layout"]);
    after.set(after.index_of("layout"), arguments["layout"]);
    after.set(after.index_of("type"), Value::of_number(static_cast<int>(inputs[0].type)));
    plain.set(plain.index_of("alpha"), Value::of_number(0));
    if (std::ranges::count(filter.parameters, "value", &Parameter::name) > 0) {
        after.set(after.index_of("value"), arguments["value"]);
        plain.set(plain.index_of("value"), Value::of_number(kPaddingMark));
    }
    return {{&describe::premultiply(), {0}, before},
            {&filter, {1}, plain},
            {&describe::unpremultiply(), {2}, after}};
}

const Operator &describe::premultiply() {
    static const Operator description{.name = "premultiply",
                                      .summary =
                                          "Multiplies colour by alpha, which is the last channel.",
                                      .inputs = {images_input()},
                                      .outputs = {{"y", "Floats of the same shape."}},
                                      .parameters = {layout_parameter()},
                                      .picture = picture::derived,
                                      .rule = same_images_as_reals,
                                      .traits = across_channels};
    return description;
}

const Operator &describe::unpremultiply() {
    static const Operator description{
        .name = "unpremultiply",
        .summary = "Divides colour by alpha, and puts `value` wherever padding was marked.",
        .inputs = {{"x", "Premultiplied images.", {ElementType::f32, ElementType::f64}}},
        .outputs = {{"y", "The same shape."}},
        .parameters = {Parameter::integer("type", 0, UINT8_MAX, "The result's ElementType."),
                       padding_parameter(), layout_parameter()},
        .picture = picture::derived,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                OutputTypes types = same_images(inputs, arguments);
                types[0].type = static_cast<ElementType>(arguments.integer("type"));
                return types;
            },
        .traits = across_channels};
    return description;
}

} // namespace sylvite
