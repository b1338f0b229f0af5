#include "generators/algorithms/morphology.h"
#include "generators/implementations/implementation.h"
#include "schedules/cpu/scanned_window.h"

namespace sylvite::aot {
namespace {

Rectangle window_of(Site &site) {
    return Rectangle::centred(site.integer("column_radius"), site.integer("row_radius"),
                              site.pixel);
}

template <bool is_greatest>
Func folded(Site &site) {
    return window_extreme(site.inputs[0], window_of(site), extreme(site.type, is_greatest));
}

template <bool is_greatest>
Func scanned(Site &site) {
    const ScannedWindow s = scanned_extreme(site.overreadable_input(0), window_of(site),
                                            extreme(site.type, is_greatest));
    cpu::schedule_scanned_windows(s.result, {s}, site.target);
    return s.result;
}

double folded_cost(const TensorType & /*input*/, const Arguments &arguments) {
    const std::span<const int64_t> radius = arguments.list("radius");
    return 1 + static_cast<double>(radius[0] + radius[1]) / 4;
}

template <bool is_greatest>
Implementations extremes() {
    Variants small;
    for (const int radius : {1, 2}) {
        small.push_back(flat_rows(ElementType::u8, ElementType::u8)
                            .with({{"row_radius", radius}, {"column_radius", radius}}));
    }
    return {{.name = "folded",
             .forward = folded<is_greatest>,
             .cost = folded_cost,
             .on_cpu = small,
             .on_device = any_strides_of_samples()},
            {.name = "scanned",
             .loops = Loops::own,
             .forward = scanned<is_greatest>,
             .cost = costs<24>,
             .on_cpu = flat_rows_of_samples()}};
}

Implementations two_passes() {
    return {{.name = "two_passes", .parts = {&describe::erode(), &describe::dilate()}}};
}

} // namespace

Implementations implement::erode() {
    return extremes<false>();
}

Implementations implement::dilate() {
    return extremes<true>();
}

Implementations implement::open() {
    return two_passes();
}

Implementations implement::close() {
    return two_passes();
}

} // namespace sylvite::aot
