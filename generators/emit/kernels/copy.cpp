#include "schedules/cpu/copy.h"
#include "generators/emit/family.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

void define_copy(Signature &signature, const Target &target, ElementType type, bool turns) {
    const Halide::ImageParam from = signature.buffer("from", type, 4, Storage::any);
    const Func to = define("to", from(x, y, c, n));
    signature.output(to, turns ? Storage::planar : Storage::any);
    if (turns) {
        schedule_transposed_copy(from, to, target);
    } else {
        schedule_copy(from, to, target);
    }
}

} // namespace

Family family() {
    Family variants;
    for (const ElementType type : kBitTypes) {
        variants.push_back(
            {"copy", {name_of(type)}, TargetSet::general, bound(define_copy, type, false)});
    }
    variants.push_back({"copy",
                        {name_of(ElementType::u32), "", "turned"},
                        TargetSet::general,
                        bound(define_copy, ElementType::u32, true)});
    return variants;
}

} // namespace sylvite::aot
