#include "generators/implementations/implementation.h"
#include "schedules/cpu/morphology_grad.h"
#include "schedules/cpu/scanned_window.h"
#include "schedules/gpu/morphology_grad.h"

#include <ranges>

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

Extremes extremes_by_scans(const Site &site, const Image &image, const ExtremeSearch &search) {
    const ScannedExtremes scans = scanned_extremes(image, search);
    site.is_on_device() ? gpu::schedule_scanned_extremes(scans)
                        : cpu::schedule_scanned_extremes(scans);
    const auto adjoint = [&site, scans](const Image &upstream) {
        const ScatteredWinnings s = scattered_winnings(scans, upstream);
        site.is_on_device() ? gpu::schedule_scattered_winnings(s)
                            : cpu::schedule_scattered_winnings(s, site.target);
        return overreadable(upstream.with(s.total), Dense::none).at;
    };
    const Func values = define("extreme", scans.winner(x, y, c, n)[1]);
    return {overreadable(image.with(values), Dense::none), adjoint};
}

// This is the adjoint of a chain of passes, each of which dilates, or else erodes.
template <bool... dilates>
Func passes_adjoint(Site &site) {
    const bool has_own_loops = literal(site.integer("scatters_gradient")) == 1;
    const auto input = [&](size_t index) {
        return has_own_loops ? site.overreadable_input(index) : site.inputs[index];
    };
    Image image = input(0);
    std::vector<Extremes> searches;
    for (const bool is_greatest : {dilates...}) {
        for (const ExtremeSearch &search :
             {ExtremeSearch{x, site.integer("column_radius"), site.pixel, is_greatest},
              ExtremeSearch{y, site.integer("row_radius"), 1, is_greatest}}) {
            if (literal(search.radius) != 0) {
                searches.push_back(has_own_loops ? extremes_by_scans(site, image, search)
                                                 : extremes_by_taps(image, search));
                image = searches.back().values;
            }
        }
    }
    Image gradient = input(1);
    for (const Extremes &search : std::views::reverse(searches)) {
        gradient = gradient.with(search.adjoint(gradient));
    }
    return has_own_loops ? site.tiled(gradient.at) : site.finish(gradient.at);
}

template <bool is_greatest>
Implementations extremes() {
    Variants small;
    Variants aligned;
    for (const int radius : {1, 2}) {
        const Requirements square{{"row_radius", radius}, {"column_radius", radius}};
        small.push_back(flat_rows(ElementType::u8, ElementType::u8).with(square));
        aligned = aligned + aligned_stencils(ElementType::u8, ElementType::u8, square);
    }
    return {{.name = "folded",
             .forward = folded<is_greatest>,
             .adjoint = passes_adjoint<is_greatest>,
             .on_cpu = small,
             .on_device = aligned + any_strides_of_samples()},
            {.name = "scanned",
             .loops = Loops::own,
             .forward = scanned<is_greatest>,
             .cost = scanned_cost,
             .on_cpu = flat_rows_of_samples()}};
}

Implementations two_passes(Body adjoint) {
    return {{.name = "two_passes",
             .adjoint = adjoint,
             .parts = {&describe::erode(), &describe::dilate()}}};
}

} // namespace

Implementations implement::erode() {
    return extremes<false>();
}

Implementations implement::dilate() {
    return extremes<true>();
}

Implementations implement::open() {
    return two_passes(passes_adjoint<false, true>);
}

Implementations implement::close() {
    return two_passes(passes_adjoint<true, false>);
}

} // namespace sylvite::aot
