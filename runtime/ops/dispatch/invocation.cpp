#include "runtime/ops/dispatch/invocation.h"

#include "runtime/ops/dispatch/copy.h"

namespace sylvite {

ImageView Invocation::image_of(const View &view) const {
    const AxisOrder order = axis_order(view.rank, layout_ ? *layout_ : layout_of(arguments));
    const auto axis = [&](int index) { return index >= 0 ? view.axes[index] : Axis{}; };
    return {view.data, view.type, axis(order.w), axis(order.h), axis(order.c), axis(order.n)};
}

Storage Invocation::storage_like(const View &view, Storage if_interleaved) const {
    return image_of(view).channels_are_innermost() ? if_interleaved : Storage::planar;
}

std::optional<ImageView> Invocation::stand_in_for(const ImageView &image, Storage storage) {
    if (image.is_stored(storage) && is_aligned(image) && fits_kernel(image.x.stride) &&
        fits_kernel(image.y.stride) && fits_kernel(image.c.stride) && fits_kernel(image.n.stride)) {
        return std::nullopt;
    }
    ImageView dense = image;
    const bool planar = storage == Storage::planar || storage == Storage::any;
    int64_t elements = 1;
    for (Axis *axis : planar ? std::array{&dense.x, &dense.y, &dense.c, &dense.n}
                             : std::array{&dense.c, &dense.x, &dense.y, &dense.n}) {
        axis->stride = axis->extent > 1 ? elements : 0;
        require_fits_kernel(axis->stride);
        elements *= axis->extent;
    }
    dense.data = call.scratch(elements * size_of(image.type));
    return dense;
}

ImageView Invocation::input(size_t index, Storage storage) {
    const ImageView image = image_of(inputs[index]);
    const std::optional<ImageView> stand_in = stand_in_for(image, storage);
    if (stand_in) {
        copy(call, image, *stand_in);
    }
    return stand_in.value_or(image);
}

ImageView Invocation::output(size_t index, Storage storage) {
    const ImageView image = image_of(outputs[index]);
    stand_ins_[index] = stand_in_for(image, storage);
    return stand_ins_[index].value_or(image);
}

FlatRows Invocation::flat_rows(Storage storage) {
    const ImageView image = input(0, storage);
    return {storage, image.flat(storage), output(0, storage).flat(storage),
            image.pixel_size(storage)};
}

void Invocation::finish() {
    for (size_t i = 0; i < outputs.size(); ++i) {
        if (const std::optional<ImageView> &stand_in = stand_ins_[i]) {
            copy(call, *stand_in, image_of(outputs[i]));
        }
    }
}

} // namespace sylvite
