#include "generators/aot/family.h"
#include "schedules/cpu/loops.h"

namespace sylvite::aot {

Family family() {
    using namespace cpu;
    Family variants;
    for (const ElementType type : kBitTypes) {
        variants.push_back(
            {"copy",
             {name_of(type)},
             Tier::general,
             [=](Signature &signature, const Target &target) {
                 const Halide::ImageParam from = signature.buffer("from", type, 4, Storage::any);
                 Func to = define("to", from(x, y, c, n));
                 const Halide::OutputImageParam output = signature.output(to, Storage::any);
                 const Expr width = output.width();
                 parallel_strips(to, rows_per_task(width, output.height()));
                 const int lanes = lanes_of(to.type(), target);
                 const Expr long_rows = output.dim(0).stride() == 1 && width >= lanes;
                 to.specialize(long_rows && from.dim(0).stride() == 1).vectorize(x, lanes);
             }});
    }
    return variants;
}

} // namespace sylvite::aot
