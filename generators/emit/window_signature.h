// How pooling kernels are passed their windows.
#pragma once

#include "generators/emit/signature.h"
#include "schedules/cpu/pool.h"

namespace sylvite::aot {

// A form with no name folds nothing in. Others have no dilation, unless it stands for flat rows.
inline algorithm::Window declare_window(Signature &signature, const std::string &axis,
                                        const PoolForm &form, bool may_be_flat = false) {
    const auto known = [&](int value) {
        return form.name.empty() ? std::nullopt : std::optional(value);
    };
    return {signature.scalar(axis + "_size"),
            signature.scalar(axis + "_taps", known(form.taps)),
            signature.scalar(axis + "_stride", known(form.stride)),
            signature.scalar(axis + "_dilation",
                             may_be_flat && form.stride == 1 ? std::nullopt : known(1)),
            signature.scalar(axis + "_before"),
            signature.scalar(axis + "_after"),
            signature.scalar(axis + "_windows")};
}

inline cpu::TileSize declare_tile(Signature &signature) {
    return {signature.scalar("tile_width"), signature.scalar("tile_height")};
}

} // namespace sylvite::aot
