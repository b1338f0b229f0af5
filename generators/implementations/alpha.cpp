#include "schedules/cpu/alpha.h"
#include "generators/algorithms/alpha.h"
#include "generators/implementations/implementation.h"
#include "runtime/catalogue/description/alpha.h"

namespace sylvite::aot {
namespace {

Func premultiplied(Site &site) {
    return weighed_by_alpha(site.inputs[0]).at;
}

Func unpremultiplied(Site &site) {
    const Image &image = site.inputs[0];
    const Expr colour = to_type(site.type, divided_by_alpha(image.at, image.channels)(x, y, c, n));
    const Expr is_padding = is_equal(image.here(), constant(image.type(), kPaddingMark));
    return define("value", choose(is_padding, site.sample("value"), colour));
}

template <Body body>
Func by_pixels(Site &site) {
    const Func result = body(site);
    cpu::schedule_alpha_step(result, site.result, site.target);
    return result;
}

// The samples are its input, or with `gives_samples` its result. The other is of floats.
template <Body body>
Implementations alpha_step(bool gives_samples) {
    const auto typed = [&](Variant variant) {
        TensorLayout &floats = variant.tensors[gives_samples ? 0 : 1];
        floats.type = real_result(floats.type);
        return variant;
    };
    Variants general;
    for (const ElementType type : kSampleTypes) {
        general.push_back(typed(any_planes({type, type})));
    }
    return {{.name = "pixels",
             .loops = Loops::own,
             .forward = by_pixels<body>,
             .cost = dearer_than_general,
             .on_cpu = Variants{typed(packed_pixels(ElementType::u8, 4))} + general},
            {.name = "pointwise", .forward = body, .on_device = general}};
}

} // namespace

Implementations implement::premultiply() {
    return alpha_step<premultiplied>(false);
}

Implementations implement::unpremultiply() {
    return alpha_step<unpremultiplied>(true);
}

} // namespace sylvite::aot
