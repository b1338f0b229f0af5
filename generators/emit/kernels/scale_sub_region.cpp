#include "generators/algorithms/scale_sub_region.h"
#include "generators/emit/family.h"
#include "schedules/cpu/loops.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

// GuardWithIf writes each element once, so `into` may be the output.
void define_scale(Signature &signature, const Target &target, ElementType type, bool adds) {
    const Image image = signature.image("image", type, Storage::planar);
    const Expr pixel = signature.scalar("pixel");
    const Func regions = signature.buffer("regions", ElementType::i32, 2, Storage::planar);
    ScaleSubRegion s = scale_sub_region(image, pixel, regions, signature.scalar<double>("value"));
    Func result = s.result;
    if (adds) {
        const Image into = signature.image("into", type, Storage::planar);
        result = define("added", s.result(x, y, c, n) + into.at(x, y, c, n));
    }
    signature.output(result, Storage::planar, kStreamBoth);
    schedule_rows(result, image.width, image.height, lanes_of(real_type(image.type()), target));
    result.specialize(pixel == 1);
    s.channel_in_pixel.compute_root();
}

} // namespace

Family family() {
    using enum ElementType;
    Family variants;
    for (const ElementType type : {u8, u16, f32, f64}) {
        const TargetSet targets = type == f32 ? TargetSet::common : TargetSet::general;
        variants.push_back({"scale", {name_of(type)}, targets, bound(define_scale, type, false)});
        if (!is_integer(type)) {
            variants.push_back(
                {"scale_add", {name_of(type)}, targets, bound(define_scale, type, true)});
        }
    }
    return variants;
}

} // namespace sylvite::aot
