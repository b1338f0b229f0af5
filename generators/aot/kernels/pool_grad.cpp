#include "generators/aot/family.h"
#include "generators/aot/window_signature.h"
#include "schedules/cpu/pool.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

void define_grad(Signature &signature, const Target &target, Pooling pooling, ElementType type,
                 Storage storage) {
    const Image upstream = signature.image("upstream", type, storage);
    const Window columns = declare_window(signature, "column", {});
    const Window rows = declare_window(signature, "row", {});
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
            for (const ElementType type : {ElementType::f32, ElementType::f64}) {
                variants.push_back({pooling == Pooling::max ? "max_pool_grad" : "avg_pool_grad",
                                    {name_of(type), name_of(storage)},
                                    type == ElementType::f32 ? Tier::common : Tier::general,
                                    bound(define_grad, pooling, type, storage)});
            }
        }
    }
    return variants;
}

} // namespace sylvite::aot
