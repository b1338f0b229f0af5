#include "runtime/ops/correlation/core.h"
#include "runtime/ops/dispatch/invocation.h"

namespace sylvite {
namespace {

CorrelationCore core_of(const Arguments &arguments, const ImageView &a) {
    const CorrelationAxis<int64_t> axis = correlation_axis(arguments);
    return {axis, axis, 1, 1 / static_cast<double>(axis.taps * axis.taps * a.c.extent)};
}

} // namespace

void run::correlation(Invocation &invocation) {
    const ImageView a = invocation.input(0, Storage::any);
    const ImageView b = invocation.input(1, Storage::any);
    correlate(invocation.call, core_of(invocation.arguments, a), a, b,
              invocation.output(0, Storage::any));
}

void run::correlation_grad(Invocation &invocation) {
    const ImageView a = invocation.input(0, Storage::any);
    const ImageView b = invocation.input(1, Storage::any);
    const ImageView upstream = invocation.input(2, Storage::any);
    const CorrelationCore core = core_of(invocation.arguments, a);
    correlate_grad(invocation.call, core, b, upstream, false, invocation.output(0, Storage::any));
    correlate_grad(invocation.call, core, a, upstream, true, invocation.output(1, Storage::any));
}

} // namespace sylvite
