#include "generators/algorithms/convert.h"
#include "generators/emit/family.h"
#include "schedules/cpu/loops.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

void define_convert(Signature &signature, const Target &target, ElementType from, ElementType to) {
    const Image image = signature.image("image", from, Storage::planar);
    const Expr rescale = signature.scalar<bool>("rescale");
    const Func result =
        define("converted", convert(image.at(x, y, c, n), halide_type(to), rescale));
    signature.output(result, Storage::planar);
    schedule_rows(result, image.width, image.height, 2 * lanes_of(Halide::Float(32), target));
}

} // namespace

Family family() {
    using enum ElementType;
    Family variants;
    for (const ElementType from : {u8, i8, u16, i16, i32, i64, f32, f64}) {
        for (const ElementType to : {u8, u16, i32, f32, f64}) {
            if (from != to) {
                variants.push_back({"convert",
                                    {name_of(from), name_of(to)},
                                    TargetSet::general,
                                    bound(define_convert, from, to)});
            }
        }
    }
    return variants;
}

} // namespace sylvite::aot
