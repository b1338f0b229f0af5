// These filters smooth an image and keep its edges. Their sources are f32, and defined everywhere.
#pragma once

#include "generators/algorithms/box.h"
#include "generators/algorithms/quick_math.h"

namespace sylvite::algorithm {

// The bilateral filter is the mean of a disc, in which each neighbour has the weight
// exp(-distance^2 / (2 sigma_space^2) - difference^2 / (2 sigma_color^2)). The sigmas are f64.
//
// This averages differences from the centre, whose sums are small however bright the image is.
inline Func bilateral(const Func &source, const Expr &channels, const Expr &radius,
                      const Expr &sigma_space, const Expr &sigma_color) {
    const auto gain = [](const Expr &sigma) {
        return cast<float>(Expr(-std::numbers::log2e / 2) / (sigma * sigma));
    };
    const int held = static_cast<int>(literal(channels).value_or(4));
    RDom tap(-radius, 2 * radius + 1, -radius, 2 * radius + 1, "tap");
    const Expr distance = tap.x * tap.x + tap.y * tap.y;
    tap.where(distance <= radius * radius);
    std::vector<Expr> terms;
    Expr difference = 0.0F;
    for (int k = 0; k < held; ++k) {
        const Expr channel = min(k, channels - 1);
        terms.push_back(exactly(ir::Call::strict_sub, source(x + tap.x, y + tap.y, channel, n),
                                source(x, y, channel, n)));
        difference += select(k < channels, abs(terms.back()), 0.0F);
    }
    terms.emplace_back(1.0F);
    const Expr weight = falloff(difference * difference * gain(sigma_color) +
                                cast<float>(distance) * gain(sigma_space));
    Func sums("weighted_sums");
    sums(x, y, c, n) = Tuple(std::vector<Expr>(terms.size(), 0.0F));
    for (int k = 0; k <= held; ++k) {
        terms[k] = sums(x, y, c, n)[k] + weight * terms[k];
    }
    sums(x, y, c, n) = Tuple(terms);
    const std::vector<Expr> totals = Tuple(sums(x, y, 0, n)).as_vector();
    const Expr centre = source(x, y, c, n);
    const Expr change = mux(c, std::vector(totals.begin(), totals.end() - 1)) / totals.back();
    return define("bilateral", choose(is_finite_number(centre), centre + change, centre));
}

// The guided filter fits own = a * lead + b in each window, with
// a = covariance / (variance + epsilon), and gives mean(a) * lead + mean(b). This returns a and b.
//
// `own` and `lead` may be the same Expr. means(values) gives the mean of each. A variance is the
// small difference of two large means, so those may be f64.
template <typename Means>
Func guided_fit(const Expr &own, const Expr &lead, const Expr &epsilon, const Means &means) {
    const bool is_own = own.same_as(lead);
    const std::vector<Expr> moments = means(
        is_own ? std::vector{lead, lead * lead} : std::vector{lead, lead * lead, own, lead * own});
    const Expr &lead_mean = moments[0];
    const Expr variance = max(cast<float>(moments[1] - lead_mean * lead_mean), 0.0F);
    const Expr &own_mean = moments[is_own ? 0 : 2];
    const Expr covariance = is_own ? variance : cast<float>(moments[3] - lead_mean * own_mean);
    const Expr slope = covariance / (variance + epsilon);
    Func fit("fit");
    fit(x, y, c, n) = Tuple(slope, cast<float>(own_mean) - slope * cast<float>(lead_mean));
    return fit;
}

// This is the whole filter, in stages that fuse with others. Both images are scaled so that white
// is 1 above black, and they may be the same Func. Their means are taken in the type `moments`.
inline Func guided_filter(const Func &source, const Func &guide, const Box &box,
                          const Expr &epsilon, Type moments) {
    const auto mean = [&](const Expr &value) {
        return box_mean(box_sum(define("term", value), box.taps(), box.pixel), box);
    };
    const bool is_own = source.function().same_as(guide.function());
    const Expr lead = cast(moments, guide(x, y, c, n));
    const Func fit = guided_fit(is_own ? lead : cast(moments, source(x, y, c, n)), lead, epsilon,
                                [&](std::vector<Expr> values) {
                                    std::ranges::transform(values, values.begin(), mean);
                                    return values;
                                });
    return define("guided",
                  mean(fit(x, y, c, n)[0]) * guide(x, y, c, n) + mean(fit(x, y, c, n)[1]));
}

} // namespace sylvite::algorithm
