#include "generators/algorithms/batch.h"
#include "generators/implementations/implementation.h"
#include "schedules/cpu/batch.h"

namespace sylvite::aot {
namespace {

Block block_of(Site &site) {
    return {site.integer("block_height"), site.integer("block_width"), site.integer("top"),
            site.integer("left")};
}

Func to_space(Site &site) {
    return batch_to_space(site.inputs[0], block_of(site), true).result;
}

Func to_batch(Site &site) {
    const Image &image = site.inputs[0];
    const Block block = block_of(site);
    return define("dealt", space_to_batch(image, block, block_origin(block, image.batch, n),
                                          site.is_on_device()));
}

Dense dense_axis(const Site &site) {
    return site.is_planar ? Dense::x : Dense::c;
}

void prefetch_moves(Site &site) {
    fill_in(site.knobs, {.prefetch = 2048});
    site.streaming = {site.knobs.prefetch, site.knobs.prefetch};
}

Func moves_to_space(Site &site) {
    const Block block = block_of(site);
    prefetch_moves(site);
    const bool in_pairs = literal(block.width) == 2;
    if (!in_pairs && (site.is_planar || literal(site.integer("has_short_pixels")) == 1)) {
        const BatchToSpaceByPhase s =
            batch_to_space_by_phase(site.inputs[0], block, site.result.width);
        cpu::schedule_batch_to_space(s, site.result, dense_axis(site));
        return s.result;
    }
    const BatchToSpace s = batch_to_space(site.inputs[0], block, false);
    cpu::schedule_batch_to_space(s, site.result, dense_axis(site), in_pairs, site.target);
    return s.result;
}

Func moves_to_batch(Site &site) {
    const Image &image = site.inputs[0];
    const Block block = block_of(site);
    // The table spares each row the divisions that say where it comes from.
    const Func origins = block_origins(block, max(image.batch, 1));
    const Func result = define("dealt", space_to_batch(image, block, origins(n)));
    prefetch_moves(site);
    cpu::schedule_space_to_batch(result, origins, site.result, max(site.inputs[0].batch, 1),
                                 dense_axis(site), site.knobs, site.target);
    return result;
}

// Blocks that are two pixels wide have variants of their own, which come before the `special` ones.
Implementations rearranging(Body moves, Body forward, Body adjoint, const Variants &special = {}) {
    const Variants general = moving_bits(VectorAxis::channels, Storage::interleaved) +
                             moving_bits(VectorAxis::planes, Storage::planar);
    Variant pairs = any_strides({ElementType::u32, ElementType::u32});
    pairs.moves_bits = true;
    const auto aligned = [](Storage storage) {
        return moving_vectors({ElementType::u8, ElementType::u16, ElementType::u32},
                              [=](ElementType type) { return aligned_runs(type, storage); });
    };
    const auto rgb = [](ElementType type) {
        Variant pixels = aligned_pixels({{type, Storage::packed, 3}, {type, Storage::packed, 3}});
        pixels.keeps_size = false;
        return pixels;
    };
    return {{.name = "moves",
             .loops = Loops::own,
             .forward = moves,
             .on_cpu = each_with(general, {{"block_width", 2}}) + special + general},
            {.name = "gather",
             .forward = forward,
             .adjoint = adjoint,
             .on_device = aligned(Storage::interleaved) +
                          each_with(aligned(Storage::planar) +
                                        moving_vectors({ElementType::u8, ElementType::u32}, rgb),
                                    {{"block_height", 2}, {"block_width", 2}, {"left", 0}}) +
                          Variants{pairs.with({{"block_height", 2}, {"block_width", 2}})} +
                          moving_bits()}};
}

} // namespace

Implementations implement::batch_to_space() {
    return rearranging(
        moves_to_space, to_space, to_batch,
        each_with(moving_bits(VectorAxis::channels, Storage::interleaved, TargetSet::fast),
                  {{"has_short_pixels", 1}}));
}

Implementations implement::space_to_batch() {
    return rearranging(moves_to_batch, to_batch, to_space);
}

} // namespace sylvite::aot
