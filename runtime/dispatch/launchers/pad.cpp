#include "kernels/pad.h"
#include "runtime/dispatch/copy.h"
#include "runtime/dispatch/invocation.h"

namespace sylvite {
namespace {

int64_t margin_before(const Arguments &arguments, int axis) {
    return (arguments.list("kernel")[axis] - 1) / 2;
}

void copy_from(Invocation &invocation, int64_t top, int64_t left) {
    ImageView inner = invocation.image_of(invocation.inputs[0]);
    inner.data = inner.at(top * inner.y.stride + left * inner.x.stride);
    copy(invocation.call, inner, invocation.image_of(invocation.outputs[0]));
}

} // namespace

void run::pad_same(Invocation &invocation) {
    const Arguments &arguments = invocation.arguments;
    const FlatRows rows = invocation.flat_rows();
    const uint64_t bits = encode(arguments.real("value"), rows.input.type).value_or(0);
    const ImageView input = rows.input.as_bits();
    invocation.call.run(kernel(kernels::pad, invocation.call, {name_of(input.type)}),
                        input.buffer(), margin_before(arguments, 1) * rows.pixel,
                        margin_before(arguments, 0), bits, rows.output.as_bits().buffer());
}

void run::pad_same_grad(Invocation &invocation) {
    copy_from(invocation, margin_before(invocation.arguments, 0),
              margin_before(invocation.arguments, 1));
}

void run::crop(Invocation &invocation) {
    copy_from(invocation, invocation.arguments.integer("top"),
              invocation.arguments.integer("left"));
}

} // namespace sylvite
