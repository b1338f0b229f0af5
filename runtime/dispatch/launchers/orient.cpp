#include "kernels/orient.h"
#include "runtime/dispatch/copy.h"
#include "runtime/dispatch/invocation.h"

namespace sylvite {
namespace {

// The input, read in the order of the result.
ImageView reoriented(const Invocation &invocation) {
    ImageView image = invocation.image_of(invocation.inputs[0]);
    const std::array types{type_of(invocation.inputs[0])};
    const Traits traits = invocation.op.traits(types, invocation.arguments);
    const auto holds = [&](std::string_view name) {
        return std::ranges::find(traits.derived, name, &DerivedParameter::name)->value.is(1);
    };
    if (holds("transposes")) {
        std::swap(image.x, image.y);
    }
    for (const auto &[name, axis] :
         {std::pair("mirrors_x", &image.x), std::pair("mirrors_y", &image.y)}) {
        if (holds(name)) {
            image.data = image.at((axis->extent - 1) * axis->stride);
            axis->stride = -axis->stride;
        }
    }
    return image;
}

void move_pixels(Invocation &invocation) {
    std::array images{reoriented(invocation), invocation.image_of(invocation.outputs[0])};
    const bool is_whole = std::ranges::all_of(
        images, [](const ImageView &image) { return image.suits(Storage::interleaved); });
    const int64_t element = size_of(images[0].type);
    const std::string bytes = to_text(element * (is_whole ? images[0].c.extent : 1));
    auto *moves = find_kernel(kernels::move_pixels, invocation.call, {bytes});
    bool fits = moves != nullptr && images[0].x.stride != images[1].x.stride;
    std::array in_bytes = images;
    for (ImageView &image : in_bytes) {
        image.type = ElementType::u8;
        image.c = is_whole ? Axis() : image.c;
        for (Axis *axis : {&image.x, &image.y, &image.c, &image.n}) {
            axis->stride *= element;
            fits = fits && fits_kernel(axis->stride);
        }
    }
    if (!fits) {
        copy(invocation.call, images[0], images[1]);
        return;
    }
    const auto buffer = [&](const ImageView &image, int64_t index) {
        const Axis pixel{element * (is_whole ? images[0].c.extent : 1), 1};
        return Buffer(image.at(index * image.n.stride), image.type,
                      {pixel, image.x, image.y, image.c});
    };
    for (int64_t index = 0; index < images[0].n.extent; ++index) {
        invocation.call.run(moves, buffer(in_bytes[0], index), buffer(in_bytes[1], index));
    }
}

} // namespace

void run::flip(Invocation &invocation) {
    move_pixels(invocation);
}

void run::rotate(Invocation &invocation) {
    move_pixels(invocation);
}

} // namespace sylvite
