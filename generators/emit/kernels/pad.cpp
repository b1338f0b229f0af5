#include "generators/algorithms/pad.h"
#include "generators/emit/family.h"
#include "schedules/cpu/loops.h"

namespace sylvite::aot {

Family family() {
    using namespace cpu;
    Family variants;
    for (const ElementType type : kBitTypes) {
        variants.push_back({"pad",
                            {name_of(type)},
                            TargetSet::common,
                            [=](Signature &signature, const Target &target) {
                                const Image image = signature.image("image", type, Storage::planar);
                                const Expr left = signature.scalar("left");
                                const Expr top = signature.scalar("top");
                                const Expr bits =
                                    cast(image.type(), signature.scalar<uint64_t>("bits"));
                                const Func padded = pad_constant(image, left, top, bits, Dense::x);
                                const Halide::OutputImageParam output =
                                    signature.output(padded, Storage::planar, kStreamBoth);
                                schedule_rows(padded, output.width(), output.height(),
                                              lanes_of(image.type(), target));
                            }});
    }
    return variants;
}

} // namespace sylvite::aot
