#include "generators/algorithms/batch.h"
#include "generators/implementations/implementation.h"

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
    return define("dealt", space_to_batch(image, block_of(site), n / image.batch, n % image.batch));
}

std::vector<Prebuilt> device_kernels() {
    std::vector<Prebuilt> kernels = moving_bits();
    Prebuilt pairs = any_strides({ElementType::u32, ElementType::u32});
    pairs.moves_bits = true;
    kernels.insert(kernels.begin(), pairs.with({{"block_height", 2}, {"block_width", 2}}));
    return kernels;
}

} // namespace

Recipe recipe::batch_to_space() {
    return {to_space, to_batch, {}, device_kernels()};
}

Recipe recipe::space_to_batch() {
    return {to_batch, to_space, {}, device_kernels()};
}

} // namespace sylvite::aot
