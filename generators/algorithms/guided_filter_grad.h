// These are the gradients of the guided filter. With M for the mean of a box, I for the guide and p
// for the source, the filter is
//
// a = (M(I p) - M(I) M(p)) / (M(I I) - M(I) M(I) + epsilon)
// b = M(p) - a M(I)
// q = M(a) I + M(b).
//
// The chain rule needs the adjoint of M, whose border is reflected. A reflected image is periodic,
// and over one period a box is its own adjoint. Each pixel appears twice in a period along an axis,
// except that the first and last appear once. So the adjoint is M itself, if dy is first divided by
// those counts and the result multiplied by them. One border then serves all the rounds of means.
#pragma once

#include "generators/algorithms/arithmetic.h"
#include "generators/algorithms/box.h"
#include "generators/algorithms/stencil.h"

namespace sylvite::algorithm {

// Both are f64, with a value for each channel of the source.
struct GuidedFilterGrad {
    Expr source, guide;
};

// The images are floats, and safe to over-read. Without `has_guide`, `guide` must be `source`,
// whose gradient is then the sum of both. Means are taken in f64, because their differences cancel.
inline GuidedFilterGrad guided_filter_grad(const Image &source, const Image &guide, bool has_guide,
                                           const Image &upstream, const Box &box,
                                           const Expr &epsilon) {
    const auto reflected = [&](const Image &image, const Expr &value) {
        const Edges edges{static_cast<int>(Border::reflect), 2 * box.radius, box.pixel};
        const Func bordered = with_border(image.with(define("sample", value)), edges);
        return cast<double>(bordered(x, y, c, n));
    };
    const auto mean = [&](const Expr &value) {
        return box_mean(box_sum(define("term", value), {-box.radius, box.side()}, box.pixel), box);
    };
    const auto stage = [](const std::string &name, const Expr &value) -> Expr {
        return define(name, value)(x, y, c, n);
    };
    const auto count = [&](const Var &axis, const Expr &size, const Expr &unit) {
        return select(axis < unit || axis >= size - unit, 1.0F, 2.0F);
    };
    const Expr copies = count(x, source.width, box.pixel) * count(y, source.height, 1);
    const Expr dy = reflected(upstream, upstream.here() / copies);
    const Expr own = reflected(source, source.here());
    const Expr lead =
        has_guide ? reflected(guide, guide.at(x, y, select(guide.channels == 1, 0, c), n)) : own;

    const Expr lead_mean = stage("guide_mean", mean(lead));
    const Expr own_mean = has_guide ? stage("source_mean", mean(own)) : lead_mean;
    const Expr variance = stage("variance", mean(lead * lead) - lead_mean * lead_mean);
    const Expr spread = max(variance, 0) + epsilon;
    const Expr a =
        stage("slope", (has_guide ? mean(lead * own) - lead_mean * own_mean : variance) / spread);

    // Each of these is the gradient for the quantity that it names.
    const Expr d_b = stage("d_offset", mean(dy));
    const Expr d_a = mean(multiply_no_nan(dy, lead)) - multiply_no_nan(d_b, lead_mean);
    const Expr d_covariance = stage("d_covariance", divide_no_nan(d_a, spread));
    const Expr d_variance = -multiply_no_nan(d_covariance, a);
    const Expr d_own_mean = d_b - multiply_no_nan(d_covariance, lead_mean);
    const Expr d_lead_mean = -multiply_no_nan(d_b, a) - multiply_no_nan(d_covariance, own_mean) -
                             multiply_no_nan(d_variance, 2 * lead_mean);
    const Expr direct = multiply_no_nan(dy, mean(a));
    if (!has_guide) {
        return {copies * (direct + mean(d_own_mean + d_lead_mean) +
                          multiply_no_nan(mean(d_covariance + d_variance), 2 * own))};
    }
    const Expr d_product = mean(d_covariance);
    return {copies * (mean(d_own_mean) + multiply_no_nan(d_product, lead)),
            copies * (direct + mean(d_lead_mean) + multiply_no_nan(d_product, own) +
                      multiply_no_nan(mean(d_variance), 2 * lead))};
}

} // namespace sylvite::algorithm
