#include "schedules/cpu/orient.h"
#include "generators/implementations/implementation.h"

namespace sylvite::aot {
namespace {

using enum ElementType;

std::array<Expr, 2> mirrored(Site &site, const Image &image, const Expr &column, const Expr &row) {
    // As a start and a step, the position stays linear when the flag is not a literal.
    const auto along = [&](std::string_view flag, const Expr &position, const Expr &size) {
        return select(site.flag(flag), size - 1, 0) + select(site.flag(flag), -1, 1) * position;
    };
    return {along("mirrors_x", column, image.width), along("mirrors_y", row, image.height)};
}

std::array<Expr, 2> transposed(Site &site, const std::array<Expr, 2> &place) {
    const Expr swaps = site.flag("transposes");
    return {select(swaps, place[1], place[0]), select(swaps, place[0], place[1])};
}

Func gathered(Site &site) {
    const auto [column, row] = transposed(site, mirrored(site, site.result, x, y));
    return site.finish(Expr(site.inputs[0].at(column, row, c, n)));
}

Func gathered_adjoint(Site &site) {
    const std::array place = transposed(site, {x, y});
    const auto [column, row] = mirrored(site, site.upstream(), place[0], place[1]);
    return site.finish(Expr(site.upstream().at(column, row, c, n)));
}

// As `gathered`, for loops that stay within the result.
Func moved(Site &site) {
    const Image &image = site.inputs[0];
    const auto [column, row] = transposed(site, mirrored(site, site.result, x, y));
    return define("moved", image.at(unsafe_promise_clamped(column, 0, image.width - 1),
                                    unsafe_promise_clamped(row, 0, image.height - 1), c, n));
}

Func by_rows(Site &site) {
    const Func result = moved(site);
    cpu::schedule_row_moves(result, site.result, site.target);
    return result;
}

Func by_pixels(Site &site) {
    const Func result = moved(site);
    cpu::schedule_pixel_moves(result, site.result, site.flag("transposes"), site.flag("mirrors_x"),
                              site.is_planar, site.target);
    return result;
}

// A turn is made in blocks that stay in the cache, where the general one gathers columns.
double cost_of_pixel_moves(const CostedCall &call) {
    return std::min(call.general, 1.1);
}

Implementations reorienting() {
    const Variants planar = moving_bits(VectorAxis::planes, Storage::planar);
    Variants shallow;
    for (const ElementType type : {u8, u16, u32}) {
        for (const int channels : {2, 3, 4}) {
            const TensorLayout tensor{type, Storage::interleaved, channels};
            shallow.push_back({.vector_axis = VectorAxis::channels,
                               .tensors = {tensor, tensor},
                               .moves_bits = true});
        }
    }
    const auto rows = [](ElementType type) { return aligned_rows(type, type); };
    const auto planes = [](ElementType type) { return aligned_rows(type, type, 1); };
    const auto pixels = [](ElementType type) {
        return aligned_pixels({{type, Storage::packed, 3}, {type, Storage::packed, 3}});
    };
    const Variants aligned = each_with(
        each_with(moving_vectors({u8, u32}, rows), {{"mirrors_x", 0}}) +
            each_with(moving_vectors({u8, u32}, planes) + moving_vectors({u8, u32}, pixels),
                      {{"mirrors_x", 1}}),
        {{"transposes", 0}});
    return {
        {.name = "rows",
         .condition = {{"transposes", 0}},
         .loops = Loops::own,
         .forward = by_rows,
         .on_cpu = each_with(moving_bits(VectorAxis::flat, Storage::planar), {{"mirrors_x", 0}}) +
                   each_with(planar, {{"mirrors_x", 1}})},
        {.name = "pixels",
         .loops = Loops::own,
         .forward = by_pixels,
         .cost = cost_of_pixel_moves,
         .on_cpu = shallow + moving_bits(VectorAxis::channels, Storage::interleaved) +
                   each_with(planar, {{"transposes", 1}})},
        {.name = "gather",
         .forward = gathered,
         .adjoint = gathered_adjoint,
         .on_device = aligned + moving_bits()}};
}

} // namespace

Implementations implement::flip() {
    Implementations list = reorienting();
    // A flip never transposes.
    std::erase_if(list[1].on_cpu, [](const Variant &variant) { return !variant.folded.empty(); });
    return list;
}

Implementations implement::rotate() {
    return reorienting();
}

} // namespace sylvite::aot
