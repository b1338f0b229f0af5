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
Func one_pass(Site &site) {
    if (!site.schedules_itself) {
        return window_extreme(site.inputs[0], window_of(site), extreme(site.type, is_greatest));
    }
    const ScannedWindow s = scanned_extreme(site.overreadable_input(0), window_of(site),
                                            extreme(site.type, is_greatest));
    cpu::schedule_scanned_windows(s.result, {s}, site.target);
    return s.result;
}

template <bool greatest_first>
Func two_passes(Site &site) {
    const Image between = site.inputs[0].with(one_pass<greatest_first>(site));
    return window_extreme(between, window_of(site), extreme(site.type, !greatest_first));
}

Recipe prebuilt(Func (*forward)(Site &)) {
    Recipe recipe{forward, nullptr, {}, any_strides_of_samples()};
    for (const Prebuilt &kernel : flat_rows_of_samples()) {
        for (const int radius : {1, 2}) {
            if (kernel.tensors[0].type == ElementType::u8) {
                recipe.prebuilt.push_back(
                    kernel.with({{"row_radius", radius}, {"column_radius", radius}}));
            }
        }
        recipe.prebuilt.push_back(kernel.scheduling_itself());
    }
    return recipe;
}

} // namespace

Recipe recipe::erode() {
    return prebuilt(one_pass<false>);
}

Recipe recipe::dilate() {
    return prebuilt(one_pass<true>);
}

Recipe recipe::open() {
    return {two_passes<false>};
}

Recipe recipe::close() {
    return {two_passes<true>};
}

} // namespace sylvite::aot
