#include "generators/implementations/implementation.h"

namespace sylvite::aot {
namespace {

Expr shifted(Site &site, const Func &source, int sign) {
    return source(x + sign * site.integer("left") * site.pixel, y + sign * site.integer("top"), c,
                  n);
}

Func padded(Site &site, const Expr &border) {
    const Edges edges{border, site.integer("halo"), site.pixel};
    return site.finish(shifted(site, with_border(site.inputs[0], edges, site.sample("value")), -1));
}

Func cropped(Site &site) {
    return site.finish(shifted(site, site.inputs[0].at, 1));
}

Func with_zeros(Site &site, int sign) {
    const Edges edges{static_cast<int>(Border::constant), 0, site.pixel};
    return define("placed", shifted(site, with_border(site.upstream(), edges), sign));
}

Func uncropped(Site &site) {
    return with_zeros(site, -1);
}

} // namespace

Recipe recipe::pad_same() {
    return {[](Site &site) { return padded(site, static_cast<int>(Border::constant)); },
            cropped,
            {},
            moving_bits()};
}

Recipe recipe::pad_same_grad() {
    return {cropped, uncropped, {}, moving_bits()};
}

Recipe recipe::crop() {
    return {cropped, uncropped, {}, moving_bits()};
}

Recipe recipe::pad() {
    Recipe recipe{[](Site &site) { return padded(site, site.integer("border")); },
                  [](Site &site) {
                      return fold_border(with_zeros(site, 1), site.result,
                                         site.edges(site.integer("halo")));
                  }};
    recipe.on_device = moving_bits();
    for (const ElementType type : kBitTypes) {
        Prebuilt kernel = flat_rows(type, type);
        kernel.moves_bits = true;
        recipe.prebuilt.push_back(
            kernel.with({{"border", static_cast<int>(Border::constant)}}, TargetSet::common));
        recipe.prebuilt.push_back(kernel);
    }
    return recipe;
}

} // namespace sylvite::aot
