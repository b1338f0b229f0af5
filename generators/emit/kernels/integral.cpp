#include "schedules/cpu/integral.h"
#include "generators/emit/family.h"
#include "runtime/catalogue/integral.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

void define_forward(Signature &signature, const Target &target, ElementType from, ElementType to) {
    const Image image = signature.image("image", from, Storage::planar);
    const Expr pixel = signature.scalar("pixel");
    const Expr shift = signature.scalar("shift");
    const Integral s = banded_sums(integral_image(image, pixel, shift, halide_type(to),
                                                  signature.scalar<bool>("squared"), Dense::x));
    signature.output(s.result.at, Storage::planar, kStreamBoth);
    schedule_integral(s, target);
}

void define_backward(Signature &signature, const Target &target, ElementType type) {
    const Image upstream = signature.image("upstream", type, Storage::planar);
    const Integral s =
        banded_sums(integral_image_grad(upstream, signature.scalar("pixel"), Dense::x));
    // It goes up the image.
    signature.output(s.result.at, Storage::planar, {.rows = -1});
    schedule_integral(s, target);
}

} // namespace

Family family() {
    using enum ElementType;
    const auto targets = [](ElementType sum) {
        return size_of(sum) == 4 ? TargetSet::common : TargetSet::general;
    };
    Family variants;
    for (const auto &[from, to] : kIntegralTypes) {
        variants.push_back({"integral",
                            {name_of(from), name_of(to)},
                            targets(to),
                            bound(define_forward, from, to)});
    }
    for (const ElementType type : {f32, f64}) {
        variants.push_back(
            {"integral_grad", {name_of(type)}, targets(type), bound(define_backward, type)});
    }
    return variants;
}

} // namespace sylvite::aot
