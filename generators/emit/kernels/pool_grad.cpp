#include "generators/emit/family.h"
#include "generators/emit/window_signature.h"
#include "schedules/cpu/pool.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

void define_grad(Signature &signature, const Target &target, Pooling pooling, ElementType type,
                 Storage storage, const PoolForm &form) {
    const Image upstream = signature.image("upstream", type, storage);
    const Window columns = declare_window(signature, "column", form);
    const Window rows = declare_window(signature, "row", form);
    const Dense dense = dense_axis(storage);
    const PoolGrad s =
        pooling == Pooling::max
            ? max_pool_grad(signature.image("image", type, storage), upstream, columns, rows, dense)
            : avg_pool_grad(upstream, columns, rows, signature.scalar<bool>("count_padding"),
                            dense);
    signature.output(s.result, storage, kStreamBoth);
    schedule_pool_grad(s, declare_tile(signature), dense, target);
}

} // namespace

Family family() {
    Family variants;
    for (const Pooling pooling : {Pooling::max, Pooling::average}) {
        for (const Storage storage : {Storage::planar, Storage::interleaved}) {
            const auto add = [&](ElementType type, TargetSet targets, const PoolForm &form) {
                variants.push_back({pooling == Pooling::max ? "max_pool_grad" : "avg_pool_grad",
                                    {name_of(type), name_of(storage), form.name},
                                    targets,
                                    bound(define_grad, pooling, type, storage, form)});
            };
            add(ElementType::f32, TargetSet::common, {});
            add(ElementType::f64, TargetSet::general, {});
            for (const PoolForm &form : kPoolForms) {
                add(ElementType::f32, TargetSet::fast, form);
            }
        }
    }
    return variants;
}

} // namespace sylvite::aot
