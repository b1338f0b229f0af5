#include "generators/emit/family.h"
#include "schedules/cpu/pool.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

void define_pool(Signature &signature, const Target &target, Pooling pooling, int radius) {
    const Image planes = signature.image("planes", ElementType::f32, Storage::planar);
    const Expr width = max(signature.scalar("width"), 1);
    const PlanePool s =
        pooling == Pooling::max
            ? plane_max_pool(planes, width, radius)
            : plane_avg_pool(planes, width, radius, signature.scalar<bool>("count_padding"));
    signature.output(s.result, Storage::planar, {2048, 2048, 0, true});
    schedule_plane_pool(s, planes, target);
}

} // namespace

Family family() {
    Family variants;
    for (const PoolForm &form : {kPoolForms[0], kWidePoolForm}) {
        for (const Pooling pooling : {Pooling::max, Pooling::average}) {
            variants.push_back({pooling == Pooling::max ? "plane_max_pool" : "plane_avg_pool",
                                {name_of(ElementType::f32), form.name},
                                TargetSet::fast,
                                bound(define_pool, pooling, form.taps / 2)});
        }
    }
    return variants;
}

} // namespace sylvite::aot
