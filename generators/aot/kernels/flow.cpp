#include "schedules/cpu/flow.h"
#include "generators/aot/family.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

void define_flow(Signature &signature, const Target &target, ElementType type) {
    const Image a = signature.image("a", type, Storage::any);
    const Image b = signature.image("b", type, Storage::any);
    const Expr reach = signature.scalar("reach");
    const Flow s = flow(a, b, reach, signature.scalar("radius"));
    signature.output(s.result, Storage::any);
    schedule_flow(s, target);
}

void define_color(Signature &signature, const Target &target) {
    const Image field = signature.image("field", ElementType::f32, Storage::any);
    const FlowColor s = flow_color(field, signature.scalar<double>("max_motion"));
    signature.output(s.result, Storage::any);
    schedule_flow_color(s, field, target);
}

} // namespace

Family family() {
    using enum ElementType;
    Family variants{{"flow_color", {}, Tier::general, define_color}};
    for (const ElementType type : {u8, u16, f32}) {
        variants.push_back({"flow",
                            {name_of(type)},
                            type == u8 ? Tier::common : Tier::general,
                            bound(define_flow, type)});
    }
    return variants;
}

} // namespace sylvite::aot
