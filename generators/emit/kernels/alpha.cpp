#include "generators/algorithms/alpha.h"
#include "generators/emit/family.h"
#include "runtime/catalogue/description/alpha.h"
#include "schedules/cpu/loops.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

Image input_of(Signature &signature, ElementType type, bool is_rgba) {
    return signature.image("image", type, is_rgba ? Storage::packed : Storage::any,
                           is_rgba ? 4 : 0);
}

void finish(Signature &signature, const Target &target, const Image &image, const Expr &value,
            bool is_rgba) {
    Func result = define("result", value);
    signature.output(result, is_rgba ? Storage::packed : Storage::any, {}, is_rgba ? 4 : 0);
    result.reorder(c, x).vectorize(x, lanes_of(Halide::Float(32), target),
                                   TailStrategy::GuardWithIf);
    if (is_rgba) {
        result.bound(c, 0, 4).unroll(c);
    }
    parallel_strips(result, rows_per_task(image.width, image.height), {n});
}

void define_weigh(Signature &signature, const Target &target, ElementType type, bool is_rgba) {
    const Image image = input_of(signature, type, is_rgba);
    finish(signature, target, image, weighed_by_alpha(image).here(), is_rgba);
}

void define_divide(Signature &signature, const Target &target, ElementType type, bool is_rgba) {
    const Image image = input_of(signature, real_result(type), is_rgba);
    const Expr padding = cast(image.type(), signature.scalar<double>("padding"));
    const Expr value = choose(is_equal(image.here(), constant(image.type(), kPaddingMark)), padding,
                              divided_by_alpha(image.at, image.channels)(x, y, c, n));
    finish(signature, target, image, to_type(halide_type(type), value), is_rgba);
}

} // namespace

Family family() {
    using enum ElementType;
    Family variants;
    for (const auto &[name, define] :
         {std::pair{"weigh_by_alpha", &define_weigh}, {"divide_by_alpha", &define_divide}}) {
        for (const ElementType type : {u8, u16, f32, f64}) {
            variants.push_back(
                {name, {name_of(type)}, TargetSet::general, bound(define, type, false)});
        }
        variants.push_back({name, {"u8", "", "rgba"}, TargetSet::fast, bound(define, u8, true)});
    }
    return variants;
}

} // namespace sylvite::aot
