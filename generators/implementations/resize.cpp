#include "generators/algorithms/resize.h"
#include "generators/implementations/alpha.h"
#include "schedules/cpu/resize.h"
#include "schedules/stages/placement.h"

namespace sylvite::aot {
namespace {

struct Axes {
    Resampling columns, rows;
};

Axes axes_of(Site &site, const Image &source) {
    const auto axis = [&](const Expr &from, std::string_view to, std::string_view taps) {
        return Resampling{from,
                          site.integer(to),
                          site.integer(taps),
                          site.integer("method"),
                          site.flag("antialias"),
                          site.integer("radius")};
    };
    return {axis(source.width / site.pixel, "resized_width", "column_taps"),
            axis(site.integer("source_height"), "resized_height", "row_taps")};
}

bool turns(const Site &site) {
    return site.form != VectorAxis::channels;
}

// A GPU gathers as cheaply as it loads. A CPU gains once it would skip more columns than it read.
bool is_sparse(const Site &site, const Resampling &columns, const Resampling &rows) {
    return literal(columns.taps) == 2 && literal(rows.taps) == 2 &&
           (site.is_on_device() || literal(stages::estimated(columns.from / columns.to)) >= 3);
}

// In a pipeline the method is a literal, and the measure may be one as well.
bool is_prebuilt_for(Site &site, std::string_view measure) {
    return !literal(site.integer("method")) && literal(site.integer(measure)) == 1;
}

Func shifted_up(const Func &source, const Expr &rows) {
    return literal(rows) == 0 ? source : define("shifted", source(x, y + rows, c, n));
}

Func resampled(Site &site, const Image &image) {
    const auto [columns, rows] = axes_of(site, image);
    if (literal(columns.method) == static_cast<int>(ResizeMethod::nearest)) {
        return resize_nearest(image, columns, rows, site.pixel);
    }
    if (is_prebuilt_for(site, "halves")) {
        return halve_bytes(image);
    }
    if (is_sparse(site, columns, rows)) {
        return resample_sparsely(image, resampling_band(columns), resampling_band(rows),
                                 site.pixel);
    }
    return resample(image, resampling_band(columns), resampling_band(rows), site.pixel,
                    turns(site));
}

// The tensors of a prebuilt kernel may be strips of the two images.
Func resized(Site &site) {
    return site.finish(with_premultiplied_alpha(site, [&](const Image &strip) {
        const Image image = strip.with(shifted_up(strip.at, -site.integer("source_top")));
        return shifted_up(resampled(site, image), site.integer("result_top"));
    }));
}

// The kernel in blocks schedules itself.
Func resize_forward(Site &site) {
    if (!is_prebuilt_for(site, "suits_blocks")) {
        return resized(site);
    }
    const Image strip =
        overreadable(site.inputs[0], dense_load(site.form, Access::scaled, Storage::planar,
                                                site.type, site.target));
    const Image image = strip.with(shifted_up(strip.at, -site.integer("source_top")));
    const auto [columns, rows] = axes_of(site, image);
    const BlockResampling s =
        resample_in_blocks(image, resampling_band(columns), resampling_band(rows), site.pixel,
                           cpu::lanes_of(Halide::Float(32), site.target));
    const Func result = site.finish(shifted_up(s.result, site.integer("result_top")));
    cpu::schedule_block_resampling(s, result, cast<float>(columns.from) / columns.to, site.knobs,
                                   site.target);
    return result;
}

Func resize_adjoint(Site &site, const Image &upstream) {
    const auto [columns, rows] = axes_of(site, site.result);
    return resample(upstream, adjoint_band(columns), adjoint_band(rows), site.pixel, turns(site));
}

// The picture within a letterbox.
struct Inset {
    Expr left, top, width, height;

    Inset(Site &site, const Image &box)
        : width(site.integer("resized_width")), height(site.integer("resized_height")) {
        left = (box.width / site.pixel - width) / 2 * site.pixel;
        top = (box.height - height) / 2;
        width *= site.pixel;
    }
};

Func letterboxed(Site &site) {
    const Inset inset(site, site.result);
    const Expr row = y - inset.top;
    const Expr picture = resized(site)(x - inset.left, clamp_within(row, inset.height), c, n);
    const Expr in_row =
        select(is_within(x - inset.left, inset.width), picture, site.sample("value"));
    // A branch, so that rows of padding read nothing.
    using ir::Call;
    return site.finish(Call::make(in_row.type(), Call::if_then_else,
                                  {is_within(row, inset.height), in_row, site.sample("value")},
                                  Call::PureIntrinsic));
}

Func letterbox_adjoint(Site &site) {
    const Image &dy = site.upstream();
    const Inset inset(site, dy);
    return resize_adjoint(site,
                          dy.with(define("picture", dy.at(x + inset.left, y + inset.top, c, n))));
}

// It only moves samples, so it serves every type of the same size.
Prebuilt nearest(const Prebuilt &kernel) {
    Prebuilt moving =
        kernel.with({{"method", static_cast<int>(ResizeMethod::nearest)}}, TargetSet::general);
    moving.moves_bits = true;
    for (TensorLayout &tensor : moving.tensors) {
        tensor.type = bits_type(tensor.type);
    }
    return moving;
}

std::vector<Prebuilt> kernels() {
    std::vector<Prebuilt> all;
    for (const Prebuilt &kernel : flat_rows_of_samples()) {
        all.push_back(nearest(kernel));
        all.back().access = Access::gather;
        if (kernel.targets == TargetSet::common) {
            all.push_back(kernel.with({{"row_taps", 2}, {"column_taps", 2}}));
        }
        all.push_back(kernel);
    }
    return all;
}

// The special forms of resize for u8.
std::vector<Prebuilt> byte_kernels() {
    const auto halving = [](VectorAxis form, const TensorLayout &tensor) {
        return Prebuilt{.form = form, .tensors = {tensor, tensor}, .access = Access::gather}.with(
            {{"halves", 1}});
    };
    Prebuilt blocks = flat_rows(ElementType::u8, ElementType::u8).with({{"suits_blocks", 1}});
    blocks.access = Access::whole;
    return {halving(VectorAxis::planes, {ElementType::u8, Storage::planar}),
            halving(VectorAxis::pixels, {ElementType::u8, Storage::packed, 3}), blocks};
}

std::vector<Prebuilt> device_kernels() {
    std::vector<Prebuilt> all;
    for (const Prebuilt &kernel : any_strides_of_samples()) {
        all.push_back(nearest(kernel));
        std::ranges::copy(in_either_layout({kernel}), std::back_inserter(all));
    }
    return all;
}

} // namespace

Recipe recipe::resize() {
    std::vector<Prebuilt> prebuilt = byte_kernels();
    std::ranges::copy(kernels(), std::back_inserter(prebuilt));
    return with_alpha_kernels({resize_forward,
                               [](Site &site) { return resize_adjoint(site, site.upstream()); },
                               prebuilt, device_kernels()});
}

Recipe recipe::letterbox() {
    return with_alpha_kernels({letterboxed, letterbox_adjoint, kernels(), device_kernels()});
}

} // namespace sylvite::aot
