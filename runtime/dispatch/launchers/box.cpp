#include "kernels/box.h"
#include "runtime/catalogue/box.h"
#include "runtime/catalogue/description/border.h"
#include "runtime/dispatch/alpha.h"

namespace sylvite {
namespace {

template <typename Table, typename Option>
void filter(Invocation &invocation, const Table &table, Option option) {
    const int64_t radius = invocation.arguments.integer("radius");
    const FlatRows rows = invocation.flat_rows(radius);
    Tags tags{name_of(rows.input.type), "", "tiny"};
    if (radius > kTinyBoxRadius || find_kernel(table, invocation.call, tags) == nullptr) {
        tags[2] = radius <= kSmallBoxRadius ? "small" : "";
    }
    invocation.call.run(kernel(table, invocation.call, tags), rows.input.buffer(), radius,
                        rows.pixel, option, rows.output.buffer());
}

} // namespace

void run::box_blur(Invocation &invocation) {
    if (invocation.arguments.flag("alpha")) {
        run_weighing_by_alpha(invocation, run::box_blur);
        return;
    }
    filter(invocation, kernels::box_blur, border_of(invocation.arguments));
}

void run::adaptive_threshold(Invocation &invocation) {
    filter(invocation, kernels::adaptive_threshold, invocation.arguments.real("k"));
}

} // namespace sylvite
