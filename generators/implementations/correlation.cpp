// The core computes its volume in an order of its own. On a CPU one more pass puts that right, and
// on a GPU each tile is scattered.
#include "schedules/gpu/correlation.h"
#include "generators/implementations/implementation.h"
#include "schedules/cpu/pixel_correlation.h"

namespace sylvite::aot {
namespace {

using cpu::CorrelationKnobs;

CorrelationAxis<Expr> axis_of(Site &site, const Var &axis) {
    const auto field = [&](size_t i) {
        return site.integer(kCorrelationFields.at(i)[axis.same_as(x) ? 0 : 1]);
    };
    return {field(0), field(1), field(2), field(3), field(4), field(5), field(6)};
}

int known(const Expr &value) {
    return static_cast<int>(literal(value).value_or(0));
}

// Whether the forms for single pixels suit. Their scratch grows with the offsets.
bool has_near_pixels(const CorrelationAxis<Expr> &columns, const CorrelationAxis<Expr> &rows) {
    const auto is_near = [](const CorrelationAxis<Expr> &axis) {
        return known(axis.stride) == 1 && known(axis.taps) == 1 &&
               known(axis.offset_step) <= kLongestColumnStep && known(axis.offsets) <= 48;
    };
    return is_near(columns) && is_near(rows);
}

Expr scale_of(Site &site, const Expr &channels) {
    const Expr products = cast<double>(channels) * axis_of(site, x).taps * axis_of(site, y).taps;
    return select(site.flag("averages"), 1 / products, Expr(1.0));
}

Func rearranged(const Site &site, Func computed, const std::vector<Expr> &place) {
    computed.compute_root();
    Func result = define("rearranged", computed(place));
    if (!site.is_planar) {
        result.reorder(x, c, y);
    }
    result.vectorize(x, cpu::lanes_of(site.type, site.target), Halide::TailStrategy::GuardWithIf);
    cpu::run_in_parallel(result, site.is_planar ? std::vector{c, n} : std::vector{y, n});
    return result;
}

BandCounts bands_of(Site &site, const Expr &classes) {
    return {ceil_div(site.result.height, classes), min(classes, site.result.height),
            site.integer("groups"), site.result.batch};
}

Func forward(Site &site) {
    const CorrelationAxis<Expr> columns = axis_of(site, x);
    const CorrelationAxis<Expr> rows = axis_of(site, y);
    const Expr across = site.integer("column_phases");
    const Expr down = site.integer("row_phases");
    const Expr classes = site.integer("row_step");
    const auto sampling = [](const CorrelationAxis<Expr> &axis, const Expr &first,
                             const Expr &phase, const Expr &step) {
        const Expr origin = axis.origin + first * axis.stride;
        return Sampling{origin, origin + axis.first_offset + phase * axis.offset_step,
                        axis.stride * step, axis.taps, axis.tap_step};
    };
    const Expr channels = site.inputs[0].channels / site.integer("groups");
    const CorrelationProblem problem{
        sampling(columns, 0, part % across, 1),
        sampling(rows, part / across / down % min(classes, site.result.height),
                 part / across % down, classes),
        site.integer("column_step"), channels, scale_of(site, channels)};
    if (site.is_on_device()) {
        const auto [form, tile] =
            tuned(gpu::correlation_knobs(site.type, literal(ceil_div(columns.offsets, across)),
                                         literal(problem.column_step)),
                  site.knobs);
        const Correlation s = correlation(site.inputs[0], site.inputs[1], problem, form);
        const Scattered stores = scatter(
            s, problem.scale,
            {columns.offsets, rows.offsets, across, down, classes, site.flag("is_mirrored")},
            site.result, tile);
        gpu::schedule_correlation(s, stores, tile, !site.is_planar);
        return stores.result;
    }
    const bool has_room = cpu::vector_registers(site.target) == 32;
    const CorrelationKnobs knobs = cpu::tuned(
        {.across = has_room ? best_register_tile(known(ceil_div(columns.offsets, across))) : 3},
        site.knobs);
    const bool is_dense = site.is_planar && known(columns.stride) == 1;
    const CorrelationForm form = cpu::form_of(knobs, is_dense ? Dense::x : Dense::none);
    Func volume;
    if (has_near_pixels(columns, rows)) {
        const PixelCorrelation s = pixel_correlation(site.inputs[0], site.inputs[1], problem,
                                                     bands_of(site, classes), rows.offsets, form);
        cpu::schedule_pixel_correlation(s, dx, channels, knobs, site.target);
        volume = s.result;
    } else {
        const Correlation s = correlation(site.inputs[0], site.inputs[1], problem, form);
        cpu::schedule_correlation(s, knobs, site.target);
        volume = s.volume;
    }
    const Expr right = listed_at(c % columns.offsets, columns.offsets, site.flag("is_mirrored"));
    const Expr below = c / columns.offsets % rows.offsets;
    return rearranged(site, volume,
                      {x, y / classes, right / across, below / down,
                       (y % classes * down + below % down) * across + right % across,
                       c / (columns.offsets * rows.offsets), n});
}

Func backward(Site &site) {
    const CorrelationAxis<Expr> columns = axis_of(site, x);
    const CorrelationAxis<Expr> rows = axis_of(site, y);
    const Image &volume = site.upstream();
    Func upstream("upstream");
    upstream(x, y, dx, dy, group, n) =
        volume.at(x, y,
                  (group * rows.offsets + dy) * columns.offsets +
                      listed_at(dx, columns.offsets, site.flag("is_mirrored")),
                  n);
    const Expr groups = site.integer("groups");
    const Expr channels = site.result.channels / groups;
    const CorrelationGradProblem problem{columns,
                                         rows,
                                         volume.width,
                                         volume.height,
                                         0,
                                         channels,
                                         scale_of(site, channels),
                                         Expr(site.port) == 1};
    if (site.is_on_device()) {
        const auto [form, tile] = tuned(gpu::gradient_knobs(site.type), site.knobs);
        const CorrelationGrad s =
            correlation_grad(site.inputs[1 - site.port], upstream, problem, form);
        const Scattered stores = scatter(s, problem, site.result, tile);
        gpu::schedule_correlation_grad(s, stores, tile, !site.is_planar);
        return stores.result;
    }
    const bool is_dense =
        site.is_planar && known(columns.stride * rows.stride * columns.taps * rows.taps) == 1;
    CorrelationKnobs usual = cpu::gradient_knobs(site.target);
    usual.across = std::min<int>(usual.across, literal(channels).value_or(usual.across));
    const CorrelationKnobs knobs = tuned(usual, site.knobs);
    const CorrelationForm form = cpu::form_of(knobs, is_dense ? Dense::x : Dense::none);
    const Image &other = site.inputs[1 - site.port];
    Func gradient;
    if (has_near_pixels(columns, rows)) {
        const PixelCorrelation s = pixel_correlation_grad(other, upstream, problem,
                                                          bands_of(site, rows.offset_step), form);
        cpu::schedule_pixel_correlation(s, c, columns.offsets * rows.offsets, knobs, site.target);
        gradient = s.result;
    } else {
        const CorrelationGrad s = correlation_grad(other, upstream, problem, form);
        cpu::schedule_correlation_grad(s, knobs, site.target);
        gradient = s.result;
    }
    const bool is_grouped = known(groups) > 1;
    return rearranged(site, gradient,
                      {x, y / rows.offset_step, is_grouped ? c % channels : c, y % rows.offset_step,
                       is_grouped ? c / channels : 0, n});
}

// In front of the general kernels go those for single pixels of f32, at FlowNet's and PWC-Net's
// steps between offsets.
std::vector<Prebuilt> device_kernels(size_t inputs, int outputs) {
    std::vector<Prebuilt> kernels;
    for (int output = 0; output < outputs; ++output) {
        for (const ElementType type : kRealTypes) {
            Prebuilt general = any_strides(std::vector(inputs + 1, type));
            general.access = Access::whole;
            general.output = output;
            std::vector<Prebuilt> forms;
            for (const int step : {1, 2}) {
                forms.push_back(general.with({{"groups", 1},
                                              {"column_phases", 1},
                                              {"row_phases", 1},
                                              {"column_step", step},
                                              {"row_step", step},
                                              {"column_offset_step", step},
                                              {"row_offset_step", step},
                                              {"column_stride", 1},
                                              {"row_stride", 1},
                                              {"column_taps", 1},
                                              {"row_taps", 1}}));
            }
            for (const Prebuilt &form :
                 type == ElementType::f32 ? forms : std::vector<Prebuilt>()) {
                kernels.insert(kernels.end(), {form.interleaved(), form});
            }
            kernels.push_back(general);
        }
    }
    return kernels;
}

} // namespace

Recipe recipe::correlation() {
    return {forward, backward, {}, device_kernels(2, 1)};
}

Recipe recipe::correlation_grad() {
    return {backward, nullptr, {}, device_kernels(3, 2)};
}

// The variants run on the prebuilt kernels of correlation.
Recipe recipe::spatial_correlation() {
    return {forward, backward};
}

Recipe recipe::spatial_correlation_grad() {
    return {backward};
}

Recipe recipe::stereo_volume() {
    return {forward, backward};
}

Recipe recipe::stereo_volume_grad() {
    return {backward};
}

} // namespace sylvite::aot
