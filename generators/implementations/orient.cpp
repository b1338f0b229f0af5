#include "generators/implementations/implementation.h"

namespace sylvite::aot {
namespace {

std::array<Expr, 2> mirrored(Site &site, const Image &image, const Expr &column, const Expr &row) {
    return {select(site.flag("mirrors_x"), image.width - 1 - column, column),
            select(site.flag("mirrors_y"), image.height - 1 - row, row)};
}

std::array<Expr, 2> transposed(Site &site, const std::array<Expr, 2> &place) {
    const Expr swaps = site.flag("transposes");
    return {select(swaps, place[1], place[0]), select(swaps, place[0], place[1])};
}

Recipe reorienting() {
    return {[](Site &site) {
                const auto [column, row] = transposed(site, mirrored(site, site.result, x, y));
                return site.finish(Expr(site.inputs[0].at(column, row, c, n)));
            },
            [](Site &site) {
                const std::array place = transposed(site, {x, y});
                const auto [column, row] = mirrored(site, site.upstream(), place[0], place[1]);
                return site.finish(Expr(site.upstream().at(column, row, c, n)));
            },
            {},
            moving_bits()};
}

} // namespace

Recipe recipe::flip() {
    return reorienting();
}

Recipe recipe::rotate() {
    return reorienting();
}

} // namespace sylvite::aot
