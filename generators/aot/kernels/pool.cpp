#include "schedules/cpu/pool.h"
#include "generators/aot/family.h"
#include "generators/aot/window_signature.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

void define_pool(Signature &signature, const Target &target, Pooling pooling, ElementType type,
                 Storage storage, const PoolForm &form) {
    const Image image = signature.image("image", type, storage);
    const Window columns = declare_window(signature, "column", form);
    const Window rows = declare_window(signature, "row", form);
    const Dense dense = dense_axis(storage);
    const Pool s =
        pooling == Pooling::max
            ? max_pool(image, columns, rows, dense)
            : avg_pool(image, columns, rows, signature.scalar<bool>("count_padding"), dense);
    signature.output(s.result, storage, kStreamBoth);
    schedule_pool(s, declare_tile(signature), dense, target);
}

} // namespace

Family family() {
    using enum ElementType;
    Family variants;
    for (const Pooling pooling : {Pooling::max, Pooling::average}) {
        const bool is_max = pooling == Pooling::max;
        for (const Storage storage : {Storage::planar, Storage::interleaved}) {
            const auto add = [&](ElementType type, Tier tier, const PoolForm &form) {
                variants.push_back({is_max ? "max_pool" : "avg_pool",
                                    {name_of(type), name_of(storage), form.name},
                                    tier,
                                    bound(define_pool, pooling, type, storage, form)});
            };
            for (const ElementType type : {u8, i8, u16, f32, f64}) {
                if (is_max || !is_integer(type)) {
                    add(type, Tier::general, {});
                }
            }
            for (const PoolForm &form : kPoolForms) {
                add(f32, Tier::fast, form);
            }
        }
    }
    return variants;
}

} // namespace sylvite::aot
