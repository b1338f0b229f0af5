#include "kernels/integral.h"
#include "runtime/dispatch/invocation.h"

namespace sylvite {
namespace {

void sum_forward(Invocation &invocation, int shift, bool squared) {
    const FlatRows rows = invocation.flat_rows();
    invocation.call.run(kernel(kernels::integral, invocation.call,
                               {name_of(rows.input.type), name_of(rows.output.type)}),
                        rows.input.buffer(), rows.pixel, shift, squared, rows.output.buffer());
}

} // namespace

void run::integral_image(Invocation &invocation) {
    sum_forward(invocation, 1, invocation.arguments.flag("squared"));
}

void run::integral_image_grad(Invocation &invocation) {
    if (invocation.arguments.word("compat") == "caffe2") {
        sum_forward(invocation, 0, false);
        return;
    }
    const FlatRows rows = invocation.flat_rows();
    invocation.call.run(kernel(kernels::integral_grad, invocation.call, {name_of(rows.input.type)}),
                        rows.input.buffer(), rows.pixel, rows.output.buffer());
}

} // namespace sylvite
