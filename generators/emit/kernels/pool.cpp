#include "schedules/cpu/pool.h"
#include "generators/emit/family.h"
#include "generators/emit/window_signature.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

// Packed pixels are read as flat rows, and written with a vector for each.
void define_pool(Signature &signature, const Target &target, Pooling pooling, ElementType type,
                 Storage storage, const PoolForm &form) {
    const bool is_packed = storage == Storage::packed;
    const Storage read = is_packed ? Storage::planar : storage;
    const Storage written = is_packed ? Storage::interleaved : storage;
    const Image image = signature.image("image", type, read);
    const Window columns = declare_window(signature, "column", form, storage == Storage::planar);
    const Window rows = declare_window(signature, "row", form);
    const Expr given_pixel = signature.scalar("pixel");
    const Expr pixel = is_packed ? max(given_pixel, 1) : Expr();
    const Pool s = pooling == Pooling::max
                       ? max_pool(image, columns, rows, dense_axis(read), pixel)
                       : avg_pool(image, columns, rows, signature.scalar<bool>("count_padding"),
                                  dense_axis(read), pixel);
    // With a stride of 1, only the last row of a window has not been read before.
    signature.output(s.result, written,
                     form.stride == 1 ? Streaming{2048, 2048, form.taps - 1, true} : kStreamBoth);
    schedule_pool(s, declare_tile(signature), dense_axis(read), dense_axis(written), target);
}

} // namespace

Family family() {
    using enum ElementType;
    Family variants;
    for (const Pooling pooling : {Pooling::max, Pooling::average}) {
        const bool is_max = pooling == Pooling::max;
        for (const Storage storage : {Storage::planar, Storage::interleaved, Storage::packed}) {
            const auto add = [&](ElementType type, TargetSet targets, const PoolForm &form) {
                variants.push_back({is_max ? "max_pool" : "avg_pool",
                                    {name_of(type), name_of(storage), form.name},
                                    targets,
                                    bound(define_pool, pooling, type, storage, form)});
            };
            for (const ElementType type : {u8, i8, u16, f32, f64}) {
                if ((is_max || !is_integer(type)) && (storage != Storage::packed || type == f32)) {
                    add(type, type == f32 ? TargetSet::common : TargetSet::general, {});
                }
            }
            if (storage != Storage::packed) {
                add(f32, TargetSet::fast, kWidePoolForm);
            }
            for (const PoolForm &form : kPoolForms) {
                if (storage != Storage::packed || form.stride > 1) {
                    add(f32, TargetSet::fast, form);
                }
            }
        }
    }
    return variants;
}

} // namespace sylvite::aot
