#include "kernels/convert.h"
#include "runtime/dispatch/copy.h"
#include "runtime/dispatch/invocation.h"

namespace sylvite {

void run::convert(Invocation &invocation) {
    invocation.set_layout(Layout::nhwc);
    const View &from = invocation.inputs[0];
    const View &to = invocation.outputs[0];
    if (from.type == to.type) {
        copy(invocation.call, invocation.image_of(from), invocation.image_of(to));
        return;
    }
    const FlatRows rows = invocation.flat_rows();
    invocation.call.run(
        kernel(kernels::convert, invocation.call, {name_of(from.type), name_of(to.type)}),
        rows.input.buffer(), invocation.arguments.flag("rescale"), rows.output.buffer());
}

} // namespace sylvite
