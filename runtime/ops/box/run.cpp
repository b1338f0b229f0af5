#include "kernels/box.h"
#include "runtime/ops/description/border.h"
#include "runtime/ops/dispatch/invocation.h"

namespace sylvite {
namespace {

template <typename Table, typename Option>
void filter(Invocation &invocation, const Table &table, Option option) {
    const int64_t radius = invocation.arguments.integer("radius");
    // A tile's margins hold `radius` whole pixels, so very deep pixels are filtered as planes.
    constexpr int64_t kWidestMargin = 8192;
    const int64_t channels = invocation.image_of(invocation.inputs[0]).c.extent;
    const FlatRows rows = (radius + 1) * channels <= kWidestMargin
                              ? invocation.flat_rows()
                              : invocation.flat_rows(Storage::planar);
    // Up to here 32-bit arithmetic rounds every mean of u8 correctly.
    constexpr int64_t kSmallRadius = 50;
    const Tags tags{name_of(rows.input.type), "", radius <= kSmallRadius ? "small" : ""};
    invocation.call.run(kernel(table, invocation.call, tags), rows.input.buffer(), radius,
                        rows.pixel, option, rows.output.buffer());
}

} // namespace

void run::box_blur(Invocation &invocation) {
    filter(invocation, kernels::box_blur, border_of(invocation.arguments));
}

void run::adaptive_threshold(Invocation &invocation) {
    filter(invocation, kernels::adaptive_threshold, invocation.arguments.real("k"));
}

} // namespace sylvite
