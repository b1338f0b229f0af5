#include "schedules/cpu/box.h"
#include "generators/aot/family.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

// With `threshold` this is adaptive_threshold, and otherwise box_blur.
void define_box(Signature &signature, const Target &target, bool threshold, ElementType type,
                ElementType sum_type) {
    const Image image = signature.image("image", type, Storage::planar);
    const Box box{signature.scalar("radius"), signature.scalar("pixel")};
    const Expr border = threshold ? static_cast<int>(Border::reflect) : signature.scalar("border");
    Extended extended = extend(image, box.pixel, border);
    const Expr sample = cast(halide_type(sum_type), extended.at(x, y, c, n));
    std::vector<Func> moments{define("value", sample)};
    if (threshold) {
        moments.push_back(define("square", sample * sample));
    }
    const auto finish = [&](const auto &summed, int tile_height) {
        std::vector<decltype(summed(Func()))> sums(moments.size());
        std::ranges::transform(moments, sums.begin(), summed);
        const Expr mean = box_mean(sums.front().sum, box);
        const Func result = define("filtered", threshold ? sauvola(image.at(x, y, c, n), mean,
                                                                   box_mean(sums.back().sum, box),
                                                                   signature.scalar<double>("k"))
                                                         : to_type(image.type(), mean));
        signature.output(result, Storage::planar);
        const BoxLoops loops =
            tile_box_result(result, tile_height, 2 * lanes_of(mean.type(), target));
        for (const auto &sum : sums) {
            schedule_box_sum(sum, loops, target);
        }
    };
    if (is_integer(type)) {
        finish([&](const Func &moment) { return tiled_box_sum(image.with(moment), box); },
               TiledBoxSum::kTileHeight);
    } else {
        finish([&](const Func &moment) { return direct_box_sum(moment, box); }, 32);
    }
    extended.source_column.compute_root();
}

} // namespace

Family family() {
    using enum ElementType;
    Family variants;
    for (const bool threshold : {false, true}) {
        const std::string name = threshold ? "adaptive_threshold" : "box_blur";
        for (const ElementType type : {u8, u16, f32, f64}) {
            variants.push_back({name,
                                {name_of(type)},
                                Tier::general,
                                bound(define_box, threshold, type, type == f32 ? f32 : f64)});
        }
        variants.push_back(
            {name, {"u8", "", "small"}, Tier::fast, bound(define_box, threshold, u8, u32)});
    }
    return variants;
}

} // namespace sylvite::aot
