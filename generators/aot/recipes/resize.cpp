#include "generators/ops/resize.h"
#include "generators/aot/recipes/alpha.h"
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
    return site.form != fusion::Form::channels;
}

// A GPU gathers as cheaply as it loads. A CPU gains once it would skip more columns than it read.
bool is_sparse(const Site &site, const Resampling &columns, const Resampling &rows) {
    return literal(columns.taps) == 2 && literal(rows.taps) == 2 &&
           (site.is_on_device() || literal(stages::estimated(columns.from / columns.to)) >= 3);
}

Func shifted_up(const Func &source, const Expr &rows) {
    return literal(rows) == 0 ? source : define("shifted", source(x, y + rows, c, n));
}

Func resampled(Site &site, const Image &image) {
    const auto [columns, rows] = axes_of(site, image);
    if (literal(columns.method) == static_cast<int>(ResizeMethod::nearest)) {
        return resize_nearest(image, columns, rows, site.pixel);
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
    return site.finish(minding_alpha(site, [&](const Image &strip) {
        const Image image = strip.with(shifted_up(strip.at, -site.integer("source_top")));
        return shifted_up(resampled(site, image), site.integer("result_top"));
    }));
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
    using Halide::Internal::Call;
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

std::vector<Prebuilt> kernels() {
    std::vector<Prebuilt> all;
    for (const Prebuilt &kernel : flat_rows_of_samples()) {
        all.push_back(
            kernel.with({{"method", static_cast<int>(ResizeMethod::nearest)}}, Tier::general));
        all.back().access = Access::gather;
        if (kernel.tier == Tier::common) {
            all.push_back(kernel.with({{"row_taps", 2}, {"column_taps", 2}}));
        }
        all.push_back(kernel);
    }
    return all;
}

std::vector<Prebuilt> device_kernels() {
    std::vector<Prebuilt> all;
    for (const Prebuilt &kernel : any_strides_of_samples()) {
        all.push_back(kernel.with({{"method", static_cast<int>(ResizeMethod::nearest)}}));
        std::ranges::copy(in_either_layout({kernel}), std::back_inserter(all));
    }
    return all;
}

} // namespace

Recipe recipe::resize() {
    return with_alpha_kernels({resized,
                               [](Site &site) { return resize_adjoint(site, site.upstream()); },
                               kernels(), device_kernels()});
}

Recipe recipe::letterbox() {
    return with_alpha_kernels({letterboxed, letterbox_adjoint, kernels(), device_kernels()});
}

} // namespace sylvite::aot
