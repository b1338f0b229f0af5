// The work on the host before and after an operator that cannot itself honour a picture's meaning:
// one that knows no alpha, takes a float's white to be 1, or has no kernel for the type.
#pragma once

#include "apps/picture/meaning.h"
#include "apps/picture/strip_view.h"

namespace sylvite {

struct Adapter {
    AlphaUse use = AlphaUse::channel; // What is left to do about alpha.
    Bands bands{0};
    double input_white = 1, result_white = 1;
    // Colour is multiplied by alpha over this. It is white, or else the value that pads the
    // picture, so that padding is the same before and after the weighting.
    double full_weight = 1;
    double gain = 1; // As in PictureEffect.
    // The operator's input is multiplied by the first, and its result by the second.
    double input_scale = 1, result_scale = 1;

    // Whether the functions below do more than change the type.
    [[nodiscard]] bool changes_input() const;
    [[nodiscard]] bool changes_result() const;

    [[nodiscard]] bool is_opaque(const StripView &input) const;

    // Makes what the operator is given. `prepared` has the shape of `input`.
    void prepare(const StripView &input, const StripView &prepared) const;
    // `result` has the shape of `made`, which the operator gave, and may be the same memory.
    // Where alpha is kept, `input` has that shape too.
    void finish(const StripView &input, const StripView &made, const StripView &result) const;
};

} // namespace sylvite
