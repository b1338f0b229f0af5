#include "generators/algorithms/batch.h"
#include "generators/emit/family.h"
#include "schedules/cpu/batch.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

Block declare_block(Signature &signature, std::optional<int> width) {
    return {signature.scalar("block_height"), signature.scalar("block_width", width),
            signature.scalar("top"), signature.scalar("left")};
}

Image shape_of(const Halide::OutputImageParam &output) {
    return {Func(), output.width(), output.height(), output.channels()};
}

void define_to_space(Signature &signature, const Target &target, ElementType type, Storage storage,
                     std::optional<int> width) {
    const Image image = signature.image("image", type, storage);
    BatchToSpace s = batch_to_space(image, declare_block(signature, width), false);
    schedule_batch_moves(s.result, shape_of(signature.output(s.result, storage, kStreamBoth)),
                         dense_axis(storage), {}, width.value_or(1), target);
    if (!width) {
        s.source_column.compute_root();
        s.column_phase.compute_root();
    }
}

// The output's batch is split in two: (x, y, c, n, phase).
void define_to_batch(Signature &signature, const Target &target, ElementType type, Storage storage,
                     std::optional<int> width) {
    const Image image = signature.image("image", type, storage);
    const Var phase("phase");
    Func result("dealt");
    result(x, y, c, n, phase) = space_to_batch(image, declare_block(signature, width), phase);
    result.reorder(phase, c, n).never_partition({phase});
    schedule_batch_moves(result, shape_of(signature.output(result, storage, kStreamBoth)),
                         dense_axis(storage), {phase}, 1, target);
}

} // namespace

Family family() {
    Family variants;
    for (const ElementType type : kBitTypes) {
        for (const auto &[name, define] : {std::pair("batch_to_space", &define_to_space),
                                           std::pair("space_to_batch", &define_to_batch)}) {
            for (const Storage storage : {Storage::planar, Storage::interleaved}) {
                variants.push_back({name,
                                    {name_of(type), name_of(storage)},
                                    TargetSet::general,
                                    bound(define, type, storage, std::nullopt)});
                variants.push_back({name,
                                    {name_of(type), name_of(storage), "pairs"},
                                    TargetSet::general,
                                    bound(define, type, storage, 2)});
            }
        }
    }
    return variants;
}

} // namespace sylvite::aot
