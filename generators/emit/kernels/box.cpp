#include "schedules/cpu/box.h"
#include "generators/emit/family.h"
#include "schedules/cpu/scanned_window.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

// With `threshold` this is adaptive_threshold, and otherwise box_blur.
void define_box(Signature &signature, const Target &target, bool threshold, ElementType type,
                ElementType sum_type, bool is_small) {
    const Image image = signature.image("image", type, Storage::planar);
    const Box box{signature.scalar("radius"), signature.scalar("pixel")};
    const Expr border = threshold ? static_cast<int>(Border::reflect) : signature.scalar("border");
    Extended extended = extend(image, box.pixel, border);
    const Expr sample = cast(halide_type(sum_type), extended.at(x, y, c, n));
    std::vector<Func> moments{define("value", sample)};
    if (threshold) {
        moments.push_back(define("square", sample * sample));
    }
    const auto finish = [&](const Func &first, const Func &last) {
        const Expr mean = box_mean(first, box, Halide::Float(is_small ? 32 : 64));
        const Func result =
            define("filtered", threshold ? sauvola(image.at(x, y, c, n), mean, box_mean(last, box),
                                                   signature.scalar<double>("k"))
                                         : to_type(image.type(), mean));
        signature.output(result, Storage::planar, {.rows = is_integer(type) ? 4 : 0});
        return result;
    };
    LoopLevel task;
    if (sum_type == ElementType::u16) {
        const DirectBoxSum sum = direct_box_sum(moments[0], box);
        task = schedule_direct_box_sum(finish(sum.sum, sum.sum), sum, target);
    } else if (is_integer(type)) {
        std::vector<TiledBoxSum> sums;
        for (const Func &moment : moments) {
            sums.push_back(tiled_box_sum(image.with(moment), box, is_small));
        }
        task = schedule_box_sums(finish(sums.front().sum, sums.back().sum), sums, target);
    } else {
        // A difference of totals would lose precision, and spread a NaN.
        std::vector<ScannedWindow> sums;
        for (const Func &moment : moments) {
            sums.push_back(scanned_window(moment, image,
                                          Rectangle::centred(box.radius, box.radius, box.pixel),
                                          summing(sample.type())));
        }
        task =
            schedule_scanned_windows(finish(sums.front().result, sums.back().result), sums, target);
    }
    extended.source_column.compute_root();
    extended.source_row.compute_at(task);
}

} // namespace

Family family() {
    using enum ElementType;
    Family variants;
    for (const bool threshold : {false, true}) {
        const std::string name = threshold ? "adaptive_threshold" : "box_blur";
        for (const ElementType type : {u8, u16, f32, f64}) {
            // A variance is the small difference of two large means, so a threshold sums in f64.
            const bool sums_bytes = type == u8 && !threshold;
            variants.push_back({name,
                                {name_of(type)},
                                sums_bytes ? TargetSet::common : TargetSet::general,
                                bound(define_box, threshold, type,
                                      sums_bytes                  ? u32
                                      : type == f32 && !threshold ? f32
                                                                  : f64,
                                      false)});
        }
        variants.push_back({name,
                            {"u8", "", "small"},
                            TargetSet::fast,
                            bound(define_box, threshold, u8, u32, true)});
    }
    variants.push_back(
        {"box_blur", {"u8", "", "tiny"}, TargetSet::fast, bound(define_box, false, u8, u16, true)});
    return variants;
}

} // namespace sylvite::aot
