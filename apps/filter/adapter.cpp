#include "apps/filter/adapter.h"

#include "apps/picture/samples.h"

#include <vector>

namespace sylvite {
namespace {

bool keeps_alpha(AlphaUse use) {
    return use == AlphaUse::kept || use == AlphaUse::kept_as_weight ||
           use == AlphaUse::kept_over_white;
}

template <typename Real>
void load_row(const StripView &from, int64_t y, std::vector<Real> &row) {
    row.resize(from.width() * from.channels());
    load_samples<Real>(from.row(y), from.type(), row);
}

template <typename Real>
void prepare_rows(const Adapter &adapter, const StripView &input, const StripView &prepared) {
    const AlphaUse use = adapter.use;
    const bool weighs = use == AlphaUse::weight || use == AlphaUse::kept_as_weight;
    const bool flattens = use == AlphaUse::over_white || use == AlphaUse::kept_over_white;
    const int64_t alpha = adapter.bands.alpha.value_or(0);
    const auto full = static_cast<Real>(adapter.full_weight);
    const auto ground = static_cast<Real>(flattens ? adapter.input_white : 0);
    std::vector<Real> row;
    for (int64_t y = 0; y < input.rows(); ++y) {
        load_row(input, y, row);
        for (size_t at = 0; (weighs || flattens) && at < row.size(); at += input.channels()) {
            Real *pixel = &row[at];
            // An opaque pixel's weight is exactly 1, so its colour is not rounded.
            const Real weight = pixel[alpha] / full;
            for (int64_t c = 0; c < adapter.bands.colours; ++c) {
                pixel[c] = pixel[c] * weight + ground * (1 - weight);
            }
            // The filter then sums the weights of the transparent neighbours in this channel.
            if (use == AlphaUse::kept_as_weight) {
                pixel[alpha] = 1 - weight;
            }
        }
        store_samples<Real>(row, adapter.input_scale, prepared.type(), prepared.row(y));
    }
}

template <typename Real>
void divide_by_alpha(const Adapter &adapter, std::vector<Real> &row, int64_t channels) {
    const int64_t alpha = adapter.bands.alpha.value_or(0);
    const auto gain = static_cast<Real>(adapter.gain);
    const auto full = static_cast<Real>(adapter.full_weight);
    for (size_t at = 0; at < row.size(); at += channels) {
        Real *pixel = &row[at];
        pixel[alpha] /= gain;
        const Real factor = pixel[alpha] > 0 ? full / pixel[alpha] : 0;
        for (int64_t c = 0; c < adapter.bands.colours; ++c) {
            pixel[c] *= factor;
        }
    }
}

template <typename Real>
void restore_alpha(const Adapter &adapter, const std::vector<Real> &original,
                   std::vector<Real> &row, int64_t channels) {
    const int64_t alpha = adapter.bands.alpha.value_or(0);
    const int64_t filled = adapter.use == AlphaUse::kept_as_weight ? adapter.bands.colours : 0;
    const double scale = adapter.result_white / adapter.input_white / adapter.result_scale;
    for (size_t at = 0; at < row.size(); at += channels) {
        for (int64_t c = 0; c < filled; ++c) {
            row[at + c] += original[at + c] * row[at + alpha];
        }
        row[at + alpha] = static_cast<Real>(original[at + alpha] * scale);
    }
}

template <typename Real>
void finish_rows(const Adapter &adapter, const StripView &input, const StripView &made,
                 const StripView &result) {
    std::vector<Real> row;
    std::vector<Real> original;
    for (int64_t y = 0; y < made.rows(); ++y) {
        load_row(made, y, row);
        if (adapter.use == AlphaUse::weight) {
            divide_by_alpha(adapter, row, made.channels());
        } else if (keeps_alpha(adapter.use)) {
            load_row(input, y, original);
            restore_alpha(adapter, original, row, made.channels());
        }
        store_samples<Real>(row, adapter.result_scale, result.type(), result.row(y));
    }
}

} // namespace

bool Adapter::changes_input() const {
    return input_scale != 1 || (use != AlphaUse::channel && use != AlphaUse::kept);
}

bool Adapter::changes_result() const {
    return result_scale != 1 || use == AlphaUse::weight || keeps_alpha(use);
}

void Adapter::prepare(const StripView &input, const StripView &prepared) const {
    (needs_doubles(prepared.type()) ? prepare_rows<double> : prepare_rows<float>)(*this, input,
                                                                                  prepared);
}

void Adapter::finish(const StripView &input, const StripView &made, const StripView &result) const {
    (needs_doubles(made.type()) ? finish_rows<double> : finish_rows<float>)(*this, input, made,
                                                                            result);
}

} // namespace sylvite
