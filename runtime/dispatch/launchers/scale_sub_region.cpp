#include "kernels/scale_sub_region.h"
#include "runtime/catalogue/scale_sub_region.h"
#include "runtime/dispatch/invocation.h"
#include "runtime/dispatch/small_planes.h"

namespace sylvite {
namespace {

Buffer whole_regions(Invocation &invocation, bool columns_first) {
    const View &regions = invocation.inputs[1];
    const int64_t count = regions.axes[0].extent;
    auto *table = reinterpret_cast<int32_t *>(invocation.call.scratch(count * 6 * sizeof(int32_t)));
    for (int64_t i = 0; i < count; ++i) {
        Region region = region_at(regions, i);
        std::ranges::rotate(region, region.begin() + (columns_first ? 4 : 0));
        std::ranges::transform(region, table + 6 * i, [&](double entry) {
            return is_empty(region) ? 0 : static_cast<int32_t>(entry);
        });
    }
    return {table, ElementType::i32, {{6, 1}, {count, 6}}};
}

} // namespace

void run::scale_sub_region(Invocation &invocation) {
    Call &call = invocation.call;
    const FlatRows rows = invocation.flat_rows();
    const bool adds = invocation.inputs.size() == 3;
    const ImageView into = adds ? invocation.input(2, rows.storage).flat(rows.storage) : rows.input;
    // A row of a small plane passes for a pixel, and its columns for channels.
    const bool joins_rows =
        rows.storage == Storage::planar &&
        std::ranges::all_of(std::array{rows.input, into, rows.output}, has_small_planes);
    const auto buffer = [&](const ImageView &image) {
        return (joins_rows ? planes_as_rows(image) : image).buffer();
    };
    const int64_t pixel = joins_rows ? rows.input.x.extent : rows.pixel;
    const Buffer regions = whole_regions(invocation, joins_rows);
    const double value = invocation.arguments.real("value");
    const Tags tags{name_of(rows.input.type)};
    if (adds) {
        call.run(kernel(kernels::scale_add, call, tags), buffer(rows.input), pixel, regions, value,
                 buffer(into), buffer(rows.output));
    } else {
        call.run(kernel(kernels::scale, call, tags), buffer(rows.input), pixel, regions, value,
                 buffer(rows.output));
    }
}

void run::scale_sub_region_grad(Invocation &invocation) {
    scale_sub_region(invocation);
}

} // namespace sylvite
