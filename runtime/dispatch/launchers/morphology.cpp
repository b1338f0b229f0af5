#include "runtime/core/transfer.h"
#include "runtime/dispatch/invocation.h"

namespace sylvite {
namespace {

// Both take the arguments of `whole`.
void one_after_another(Invocation &whole, void (*first)(Invocation &),
                       void (*second)(Invocation &)) {
    Call &call = whole.call;
    const View dense = whole.outputs[0].in_c_order();
    const View between = placed_in(call, call.scratch(dense.bytes()), dense);
    Invocation before(describe::erode(), call, whole.arguments, whole.inputs, {&between, 1});
    first(before);
    before.finish();
    Invocation after(describe::erode(), call, whole.arguments, {&between, 1}, whole.outputs);
    second(after);
    after.finish();
}

} // namespace

void run::open(Invocation &invocation) {
    one_after_another(invocation, erode, dilate);
}

void run::close(Invocation &invocation) {
    one_after_another(invocation, dilate, erode);
}

void run_on_device::open(Invocation &invocation) {
    one_after_another(invocation, erode, dilate);
}

void run_on_device::close(Invocation &invocation) {
    one_after_another(invocation, dilate, erode);
}

} // namespace sylvite
