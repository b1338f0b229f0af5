#include "apps/picture/meaning.h"

#include <cmath>

namespace sylvite {
namespace {

bool is_of_pictures(ElementType type) {
    return is_integer(type) && size_of(type) <= 2;
}

double white_after(const Meaning &before, const PictureEffect &effect, ElementType result) {
    if (is_of_pictures(result) || effect.range == Range::normalized) {
        return white_of(result);
    }
    return effect.range == Range::stated ? effect.white : before.white;
}

std::optional<Bands> bands_after(const Bands &before, AlphaUse use, int64_t input_channels,
                                 int64_t result_channels) {
    if (use == AlphaUse::ignored) {
        return Bands{result_channels == 1 || result_channels == 3 ? result_channels : 0};
    }
    return result_channels == input_channels ? before : Bands::usual(result_channels);
}

} // namespace

std::optional<Density> Density::of(double down, double across, double units_per_inch) {
    if (!std::isnormal(down) || !std::isnormal(across) || down < 0 || across < 0) {
        return std::nullopt;
    }
    if (units_per_inch > 0) {
        return Density{down * units_per_inch, across * units_per_inch};
    }
    return down != across ? std::optional(Density{down, across, false}) : std::nullopt;
}

Meaning Meaning::of(ElementType type, std::optional<Bands> bands) {
    // Wider integers are counts or labels, unless an alpha channel shows that they are light.
    const bool has_white = is_of_pictures(type) || (bands && bands->alpha);
    return {.bands = bands,
            .white = has_white ? white_of(type) : 1,
            .depth = is_integer(type) && size_of(type) == 2 ? ElementType::u16 : ElementType::u8,
            .is_two_level = type == ElementType::boolean};
}

double Meaning::float_white(ElementType type) const {
    return is_integer(type) ? 1 : white;
}

Meaning Meaning::placed(const PixelPlacement &placement) const {
    Meaning result = *this;
    result.has_moved = has_moved || placement.has_moved;
    if (density) {
        const auto [down, across] = placement.is_transposed
                                        ? std::pair(density->across, density->down)
                                        : std::pair(density->down, density->across);
        result.density = {down * placement.down, across * placement.across, density->is_per_inch};
    }
    return result;
}

Meaning Meaning::after(const PictureEffect &effect, ElementType input, ElementType result,
                       int64_t input_channels, int64_t result_channels) const {
    Meaning next = placed(effect.placement);
    if (bands) {
        next.bands = bands_after(*bands, effect.alpha, input_channels, result_channels);
    }
    next.white = white_after(*this, effect, result);
    const int linear_step = effect.colour == ColourSpace::to_linear     ? 1
                            : effect.colour == ColourSpace::from_linear ? -1
                                                                        : 0;
    if (is_of_pictures(result)) {
        next.depth = of(result).depth;
    }
    if (result != input) {
        next.has_passing_floats = is_integer(input) && linear_step != 0;
    }
    next.linear_steps += linear_step;
    next.has_colour_space = has_colour_space && effect.colour != ColourSpace::lost;
    next.is_copy = is_copy && effect.samples == Samples::copied;
    next.is_two_level =
        effect.samples == Samples::binary || (is_two_level && effect.samples != Samples::mixed);
    return next;
}

} // namespace sylvite
