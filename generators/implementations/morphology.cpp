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

// Each doubling of the window's width is one more pass over a row.
double scanned_cost(const CostedCall &call) {
    const auto width = static_cast<double>(2 * call.arguments.list("radius")[1] + 1);
    const double slower = is_integer(call.input.type) ? 1 : 1.3;
    return (0.25 + 0.08 * std::log2(width)) * size_of(call.input.type) * slower;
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
             .on_cpu = small,
             .on_device = any_strides_of_samples()},
            {.name = "scanned",
             .loops = Loops::own,
             .forward = scanned<is_greatest>,
             .cost = scanned_cost,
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
