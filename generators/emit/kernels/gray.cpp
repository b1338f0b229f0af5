#include "generators/algorithms/gray.h"
#include "generators/emit/family.h"
#include "schedules/cpu/loops.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

void define_gray(Signature &signature, const Target &target, ElementType type) {
    const Halide::ImageParam input = signature.buffer("image", type, 4, Storage::any);
    Func result = gray({input});
    const Halide::OutputImageParam output = signature.output(result, Storage::planar, kStreamBoth);
    schedule_rows(result, output.width(), output.height(), lanes_of(Halide::Float(32), target));
    result.specialize(input.dim(0).stride() == 1);
    for (const int channels : {3, 4}) {
        result.specialize(input.dim(0).stride() == channels && input.dim(2).stride() == 1);
    }
}

} // namespace

Family family() {
    using enum ElementType;
    Family variants;
    for (const ElementType type : {u8, u16, f32, f64}) {
        variants.push_back({"gray",
                            {name_of(type)},
                            type == u8 ? TargetSet::common : TargetSet::general,
                            bound(define_gray, type)});
    }
    return variants;
}

} // namespace sylvite::aot
