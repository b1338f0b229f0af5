#include "kernels/scale_sub_region.h"
#include "runtime/ops/dispatch/invocation.h"

#include <cmath>

namespace sylvite {
namespace {

using Region = std::array<int32_t, 6>;

double entry(const View &regions, int64_t image, int index) {
    const int64_t offset = image * regions.axes[0].stride + index * regions.axes[1].stride;
    return decode(regions.data + offset * size_of(regions.type), regions.type);
}

Region checked_region(const View &regions, int64_t index, const ImageView &image) {
    std::array<double, 6> entries{};
    bool empty = false;
    for (int i = 0; i < 6; ++i) {
        const double value = entries[i] = entry(regions, index, i);
        require(std::isfinite(value) && value == std::trunc(value),
                "regions[{}, {}] is {}, but must be a whole number", index, i, value);
        empty = empty || (i % 2 == 1 && entries[i - 1] > value);
    }
    Region region{};
    constexpr std::array kAxes{"channel", "row", "column"};
    const std::array extents{image.c.extent, image.y.extent, image.x.extent};
    for (int i = 0; i < 6 && !empty; ++i) {
        require(entries[i] >= 1 && entries[i] <= static_cast<double>(extents[i / 2]),
                "regions[{}, {}] is {}, but a {} must be from 1 to {}", index, i, entries[i],
                kAxes[i / 2], extents[i / 2]);
        region[i] = static_cast<int32_t>(entries[i]);
    }
    return region;
}

Buffer checked_regions(Invocation &invocation) {
    const ImageView image = invocation.image_of(invocation.inputs[0]);
    std::byte *table = invocation.call.scratch(image.n.extent * sizeof(Region));
    for (int64_t i = 0; i < image.n.extent; ++i) {
        new (table + i * sizeof(Region)) Region(checked_region(invocation.inputs[1], i, image));
    }
    return {table, ElementType::i32, {{6, 1}, {image.n.extent, 6}}};
}

} // namespace

void run::scale_sub_region(Invocation &invocation) {
    Call &call = invocation.call;
    const Buffer regions = checked_regions(invocation);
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
