#include "runtime/catalogue/description/image_type.h"

namespace sylvite {

// runtime/dispatch/copy.cpp orders the axes, and sets the derived parameters. It also converts
// between halves and f32 with these kernels.
const Operator &describe::copy() {
    static const Operator description{
        .name = "copy",
        .summary =
            "Copies a tensor that a kernel cannot use as it lies, or a result back into one.",
        .inputs = {{"x", "Elements of any type, with any strides."}},
        .outputs = {{"y", "The same elements, with other strides."}},
        .picture = picture::moves_pixels,
        .rule = [](InputTypes inputs, const Arguments &) { return OutputTypes{inputs[0]}; },
        .traits =
            [](InputTypes, const Arguments &) {
                return Traits{.derived = {{"transposes", 0}, {"is_bf16", 0}},
                              .layout = Layout::nhwc};
            }};
    return description;
}

} // namespace sylvite
