// Images with dense rows: the caller's own where they lie so, and otherwise in scratch.
#pragma once

#include "runtime/dispatch/copy.h"

namespace sylvite {

struct PlanarImages {
    ImageView view;
    ScratchMemory memory{};

    // Always in scratch, and uninitialised.
    static PlanarImages like(Call &call, const ImageView &image) {
        PlanarImages planes{densely_stored(image, Storage::planar)};
        planes.memory = call.borrow(bytes_of_dense(image));
        planes.view.data = planes.memory.get();
        return planes;
    }

    static PlanarImages in_place_of(Call &call, const ImageView &image) {
        return image.is_stored(Storage::planar) ? PlanarImages{image} : like(call, image);
    }

    static PlanarImages copy_of(Call &call, const ImageView &image) {
        PlanarImages planes = in_place_of(call, image);
        planes.load_from(call, image);
        return planes;
    }

    // These two take the image that it is in place of.
    void load_from(Call &call, const ImageView &image) const {
        if (memory != nullptr) {
            copy(call, image, view);
        }
    }
    void store_in(Call &call, const ImageView &image) const {
        if (memory != nullptr) {
            copy(call, view, image);
        }
    }
};

} // namespace sylvite
