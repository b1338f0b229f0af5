#include "kernels/batch.h"
#include "runtime/catalogue/batch.h"
#include "runtime/dispatch/copy.h"
#include "runtime/dispatch/invocation.h"

namespace sylvite {
namespace {

struct Moves {
    ImageView from, to;
    Tags tags;
};

Moves plan_moves(Invocation &invocation, const Blocks &blocks) {
    const Storage storage = invocation.storage_like(invocation.outputs[0], Storage::interleaved);
    const ImageView from = invocation.input(0, storage).as_bits();
    return {from,
            invocation.output(0, storage).as_bits(),
            {name_of(from.type), name_of(storage), blocks.width == 2 ? "pairs" : ""}};
}

Blocks read_blocks(Invocation &invocation, std::string_view margins) {
    const Blocks blocks = blocks_of(invocation.arguments, margins, invocation.inputs[0].rank);
    invocation.set_layout(blocks.layout);
    return blocks;
}

} // namespace

void run::batch_to_space(Invocation &invocation) {
    const Blocks blocks = read_blocks(invocation, "crops");
    const Moves moves = plan_moves(invocation, blocks);
    invocation.call.run(kernel(kernels::batch_to_space, invocation.call, moves.tags),
                        moves.from.buffer(), blocks.height, blocks.width, blocks.top, blocks.left,
                        moves.to.buffer());
}

void run::space_to_batch(Invocation &invocation) {
    const Blocks blocks = read_blocks(invocation, "pads");
    if (invocation.inputs[0].elements() == 0) {
        clear(invocation.call, invocation.image_of(invocation.outputs[0]));
        return;
    }
    const auto [from, to, tags] = plan_moves(invocation, blocks);
    const Axis phases{blocks.height * blocks.width, from.n.extent * to.n.stride};
    // The step between phases spans many images. If a kernel cannot take it, each has its own call.
    const int64_t together = fits_kernel(phases.stride) ? phases.extent : 1;
    for (int64_t phase = 0; phase < phases.extent; phase += together) {
        invocation.call.run(
            kernel(kernels::space_to_batch, invocation.call, tags), from.buffer(), blocks.height,
            blocks.width, blocks.top - phase / blocks.width, blocks.left - phase % blocks.width,
            Buffer(to.at(phase * phases.stride), to.type,
                   {to.x, to.y, to.c, {from.n.extent, to.n.stride}, {together, phases.stride}}));
    }
}

} // namespace sylvite
