#include "kernels/flow.h"
#include "runtime/ops/dispatch/invocation.h"

namespace sylvite {

void run::flow(Invocation &invocation) {
    Call &call = invocation.call;
    const int64_t reach = invocation.arguments.integer("max_displacement");
    const ImageView a = invocation.input(0, Storage::any);
    call.set_work(static_cast<double>(invocation.outputs[0].elements()) *
                  static_cast<double>(reach * reach));
    call.run(kernel(kernels::flow, call, {name_of(a.type)}), a.buffer(),
             invocation.input(1, Storage::any).buffer(), reach,
             invocation.arguments.integer("radius"), invocation.output(0, Storage::any).buffer());
}

void run::flow_color(Invocation &invocation) {
    invocation.call.run(kernel(kernels::flow_color, invocation.call, {}),
                        invocation.input(0, Storage::any).buffer(),
                        invocation.arguments.real("max_motion"),
                        invocation.output(0, Storage::any).buffer());
}

} // namespace sylvite
