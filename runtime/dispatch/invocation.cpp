#include "runtime/dispatch/invocation.h"

#include "runtime/dispatch/copy.h"

namespace sylvite {

Invocation::StandIn Invocation::stand_in_for(const ImageView &image, Storage storage) const {
    StandIn stand_in{image.made_dense(nullptr, storage),
                     call.borrow(image.elements() * size_of(image.type))};
    stand_in.image.data = stand_in.memory.get();
    return stand_in;
}

ImageView Invocation::copy_of_input(size_t index, Storage storage) {
    std::optional<StandIn> &held = copies_.at(index);
    if (!held || !held->image.suits(storage)) {
        const ImageView image = image_of(inputs[index]);
        StandIn made = stand_in_for(image, storage);
        copy(call, image, made.image);
        return held.emplace(std::move(made)).image;
    }
    return held->image;
}

ImageView Invocation::stand_in_for_output(size_t index, Storage storage) {
    return pending_.emplace(index, stand_in_for(image_of(outputs[index]), storage)).second.image;
}

void Invocation::finish_output() {
    if (pending_) {
        copy(call, pending_->second.image, image_of(outputs[pending_->first]));
        pending_.reset();
    }
}

} // namespace sylvite
