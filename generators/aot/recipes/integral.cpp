#include "schedules/cpu/integral.h"
#include "generators/aot/recipe.h"

namespace sylvite::aot {
namespace {

Func scheduled(const Integral &s, const Site &site) {
    cpu::schedule_integral(s, site.target);
    return s.result.at;
}

Func sums(Site &site, int shift, const Expr &squared) {
    return scheduled(
        integral_image(site.inputs[0], site.pixel, shift, site.type, squared, Dense::x), site);
}

Func backward(Site &site) {
    const Func spread = scheduled(integral_image_grad(site.upstream(), site.pixel, Dense::x), site);
    if (site.inputs.size() == 1) {
        return spread;
    }
    Func(spread).compute_root();
    const Func result =
        site.finish(2 * cast(spread.type(), site.inputs[0].here()) * spread(x, y, c, n));
    cpu::schedule_rows(result, site.result.width, site.result.height,
                       cpu::lanes_of(site.type, site.target));
    return result;
}

} // namespace

Recipe recipe::integral_image() {
    return {[](Site &site) { return sums(site, 1, site.flag("squared")); }, backward};
}

Recipe recipe::integral_image_grad() {
    return {[](Site &site) {
        return literal(site.integer("compat")) == 0
                   ? backward(site)
                   : sums(site, 0, Halide::Internal::const_false());
    }};
}

} // namespace sylvite::aot
