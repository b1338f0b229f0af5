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

// Where alpha and the colours lie in a pixel.
struct AnyPixel {
    int64_t channels, colours, alpha;
};

// The usual case has constants, so that its loops are unrolled and vectorised.
struct RgbaPixel {
    static constexpr int64_t channels = 4, colours = 3, alpha = 3;
};

template <typename Action>
void with_pixel(const Bands &bands, int64_t channels, const Action &action) {
    if (channels == 4 && bands.colours == 3) {
        action(RgbaPixel{});
    } else {
        action(AnyPixel{channels, bands.colours, bands.alpha.value_or(0)});
    }
}

// Lays each pixel over a ground of that brightness. A ground that is not black makes it opaque.
template <typename Real>
void weigh(std::span<Real> row, auto layout, Real full, Real ground, bool gives_transparency) {
    for (size_t at = 0; at < row.size(); at += layout.channels) {
        Real *pixel = &row[at];
        // An opaque pixel's weight is exactly 1, so its colour is not rounded.
        const Real weight = pixel[layout.alpha] / full;
        for (int64_t c = 0; c < layout.colours; ++c) {
            pixel[c] = pixel[c] * weight + ground * (1 - weight);
        }
        pixel[layout.alpha] = gives_transparency ? 1 - weight
                              : ground > 0       ? ground
                                                 : pixel[layout.alpha];
    }
}

template <typename Real>
void divide_by_alpha(std::span<Real> row, auto layout, Real full, Real gain) {
    for (size_t at = 0; at < row.size(); at += layout.channels) {
        Real *pixel = &row[at];
        const Real alpha = pixel[layout.alpha] / gain;
        const Real factor = alpha > 0 ? full / alpha : 0;
        for (int64_t c = 0; c < layout.colours; ++c) {
            pixel[c] *= factor;
        }
        pixel[layout.alpha] = alpha;
    }
}

// With `fills`, the filter was given transparency in place of alpha, and so has summed the weights
// of the transparent neighbours there. The centre pixel's colour takes their place.
template <typename Real>
void restore_alpha(std::span<Real> row, auto layout, const Real *original, Real scale, bool fills) {
    for (size_t at = 0; at < row.size(); at += layout.channels) {
        for (int64_t c = 0; fills && c < layout.colours; ++c) {
            row[at + c] += original[at + c] * row[at + layout.alpha];
        }
        row[at + layout.alpha] = original[at + layout.alpha] * scale;
    }
}

template <typename Real>
void prepare_rows(const Adapter &adapter, const StripView &input, const StripView &prepared) {
    const AlphaUse use = adapter.use;
    const bool flattens = use == AlphaUse::over_white || use == AlphaUse::kept_over_white;
    std::vector<Real> row;
    for (int64_t y = 0; y < input.rows(); ++y) {
        load_row(input, y, row);
        if (use != AlphaUse::channel && use != AlphaUse::kept) {
            with_pixel(adapter.bands, input.channels(), [&](auto layout) {
                weigh<Real>(row, layout, adapter.full_weight, flattens ? adapter.input_white : 0,
                            use == AlphaUse::kept_as_weight);
            });
        }
        store_samples<Real>(row, adapter.input_scale, prepared.type(), prepared.row(y));
    }
}

template <typename Real>
void finish_rows(const Adapter &adapter, const StripView &input, const StripView &made,
                 const StripView &result) {
    const double alpha_scale = adapter.result_white / adapter.input_white / adapter.result_scale;
    std::vector<Real> row;
    std::vector<Real> original;
    for (int64_t y = 0; y < made.rows(); ++y) {
        load_row(made, y, row);
        with_pixel(adapter.bands, made.channels(), [&](auto layout) {
            if (adapter.use == AlphaUse::weight) {
                divide_by_alpha<Real>(row, layout, adapter.full_weight, adapter.gain);
            } else if (keeps_alpha(adapter.use)) {
                load_row(input, y, original);
                restore_alpha<Real>(row, layout, original.data(), alpha_scale,
                                    adapter.use == AlphaUse::kept_as_weight);
            }
        });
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

bool Adapter::is_opaque(const StripView &input) const {
    std::vector<float> row;
    bool is_so = true;
    for (int64_t y = 0; is_so && y < input.rows(); ++y) {
        load_row(input, y, row);
        for (size_t at = bands.alpha.value_or(0); at < row.size(); at += input.channels()) {
            is_so &= row[at] == input_white;
        }
    }
    return is_so;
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
