#include "runtime/dispatch/invocation.h"

#include "runtime/dispatch/copy.h"

namespace sylvite {

ImageView Invocation::image_of(const View &view) const {
    const Layout layout = layout_ ? *layout_ : layout_of(arguments);
    const AxisOrder order = axis_order(view.rank, view.rank == 2 ? Layout::nhwc : layout);
    const auto axis = [&](int index) { return index >= 0 ? view.axes[index] : Axis{}; };
    return {view.data,     view.type,     axis(order.w),  axis(order.h),
            axis(order.c), axis(order.n), view.allocation};
}

Storage Invocation::storage_like(const View &view, Storage if_interleaved) const {
    return image_of(view).channels_are_innermost() ? if_interleaved : Storage::planar;
}

std::optional<ImageView> Invocation::stand_in_for(const ImageView &image, Storage storage) {
    if (image.suits(storage)) {
        return std::nullopt;
    }
    ImageView dense = densely_stored(image, storage);
    dense.data = call.scratch(bytes_of_dense(image));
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

Storage Invocation::flat_storage(int64_t halo) const {
    // A tile's margins hold whole pixels, so very deep pixels are filtered as planes.
    constexpr int64_t kWidestMargin = 8192;
    const bool too_deep = halo > 0 && (halo + 1) * image_of(inputs[0]).c.extent > kWidestMargin;
    return too_deep ? Storage::planar : storage_like(inputs[0], Storage::packed);
}

FlatRows Invocation::flat_rows(int64_t halo) {
    const Storage storage = flat_storage(halo);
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
