#include "kernels/scale_sub_region.h"
#include "runtime/ops/dispatch/invocation.h"
#include "runtime/ops/scale_sub_region/regions.h"

namespace sylvite {
namespace {

Buffer whole_regions(Invocation &invocation) {
    const View &regions = invocation.inputs[1];
    const int64_t count = regions.axes[0].extent;
    auto *table = reinterpret_cast<int32_t *>(invocation.call.scratch(count * 6 * sizeof(int32_t)));
    for (int64_t i = 0; i < count; ++i) {
        const Region region = region_at(regions, i);
        std::ranges::transform(region, table + 6 * i, [&](double entry) {
            return is_empty(region) ? 0 : static_cast<int32_t>(entry);
        });
    }
    return {table, ElementType::i32, {{6, 1}, {count, 6}}};
}

} // namespace

void run::scale_sub_region(Invocation &invocation) {
    Call &call = invocation.call;
    const Buffer regions = whole_regions(invocation);
    const FlatRows rows = invocation.flat_rows();
    const double value = invocation.arguments.real("value");
    const Tags tags{name_of(rows.input.type)};
    if (invocation.inputs.size() == 2) {
        call.run(kernel(kernels::scale, call, tags), rows.input.buffer(), rows.pixel, regions,
                 value, rows.output.buffer());
    } else {
        call.run(kernel(kernels::scale_add, call, tags), rows.input.buffer(), rows.pixel, regions,
                 value, invocation.input(2, rows.storage).flat(rows.storage).buffer(),
                 rows.output.buffer());
    }
}

void run::scale_sub_region_grad(Invocation &invocation) {
    scale_sub_region(invocation);
}

} // namespace sylvite
