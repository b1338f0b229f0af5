#include "kernels/gray.h"
#include "runtime/dispatch/copy.h"
#include "runtime/dispatch/invocation.h"

namespace sylvite {

void run::gray(Invocation &invocation) {
    const ImageView given = invocation.image_of(invocation.inputs[0]);
    if (given.c.extent < 3) {
        copy(invocation.call, given, invocation.image_of(invocation.outputs[0]));
        return;
    }
    invocation.call.run(kernel(kernels::gray, invocation.call, {name_of(given.type)}),
                        invocation.input(0, Storage::any).buffer(),
                        invocation.output(0, Storage::planar).buffer());
}

} // namespace sylvite
