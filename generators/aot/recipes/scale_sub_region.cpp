#include "generators/ops/scale_sub_region.h"
#include "generators/aot/recipe.h"

namespace sylvite::aot {
namespace {

Func scaled(Site &site) {
    Func regions("regions");
    regions(x, n) = to_type(Halide::Int(32), site.inputs[1].at(x, n, 0, 0));
    const Func result =
        scale_sub_region(site.inputs[0], site.pixel, regions, site.real("value")).result;
    return site.inputs.size() == 2 ? result
                                   : site.finish(result(x, y, c, n) + site.inputs[2].here());
}

} // namespace

Recipe recipe::scale_sub_region() {
    return {scaled, scaled};
}

Recipe recipe::scale_sub_region_grad() {
    return {scaled};
}

} // namespace sylvite::aot
