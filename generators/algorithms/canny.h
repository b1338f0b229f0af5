// This is the local half of Canny's detector. It finds the pixels where the size of Sobel's
// gradient peaks along the gradient's own direction, and grades them by two thresholds.
// hysteresis.h then joins them up. All of it is in integers, with the ties and roundings of OpenCV.
#pragma once

#include "generators/algorithms/hysteresis.h"

namespace sylvite::algorithm {

struct CannySettings {
    Expr low, high; // These are f64, in either order.
    Expr aperture;  // This is 3, 5 or 7.
    Expr is_l2;

    // The sum of two absolute derivatives is at most 24480, and of their squares at most 3e8.
    [[nodiscard]] Type size_type() const { return Halide::Int(ir::can_prove(!is_l2) ? 16 : 32); }

    // A gradient's size exceeds `threshold` if it exceeds this whole number.
    [[nodiscard]] Expr whole(const Expr &threshold) const {
        const Expr scaled = min(threshold / select(aperture == 7, 16, 1), INT16_MAX);
        return cast(size_type(), select(is_l2, scaled * scaled, scaled));
    }
};

// These stages have one channel, apart from the first two.
struct CannyPeaks {
    static constexpr int kGroupRows = 16;

    Func bordered;
    Func down{"sobel_down"};   // This holds the column's smoothed value and its derivative.
    Func steepest{"steepest"}; // This holds size, dx and dy. Its update goes through the channels.
    Func column_mask{"column_mask"};
    Func gradient{"gradient"}; // This holds size and direction. The size is 0 outside the image.
    Func group{"peak_group"};  // This is like `words`, in 16 bits. Its update adds each row's bit.
    Func words{"peak_words"};  // This is what hysteresis takes.
};

// Returns the sum along one axis of Sobel's smoothing or derivative taps times at(offset).
template <typename At>
Expr sobel_taps(const Expr &aperture, bool differentiates, const At &at) {
    // Each row holds the taps of one aperture, from the centre outwards.
    using Table = std::array<std::array<int, 4>, 3>;
    constexpr Table kSmoothing{{{2, 1, 0, 0}, {6, 4, 1, 0}, {20, 15, 6, 1}}};
    constexpr Table kDerivative{{{0, 1, 0, 0}, {0, 2, 1, 0}, {0, 5, 4, 1}}};
    const Table &taps = differentiates ? kDerivative : kSmoothing;
    const Type type = at(0).type();
    const auto tap = [&](int i) {
        return cast(type, select(aperture == 3, taps[0].at(i), aperture == 5, taps[1].at(i),
                                 taps[2].at(i)));
    };
    Expr sum = tap(0) * at(0);
    for (int i = 1; i <= literal(aperture).value_or(7) / 2; ++i) {
        sum += tap(i) * (differentiates ? at(i) - at(-i) : at(i) + at(-i));
    }
    return sum;
}

// Returns the gradient's size, dx and dy in one channel.
inline Tuple canny_slope(const Func &down, const Expr &channel, const CannySettings &settings) {
    const Expr &aperture = settings.aperture;
    const Type wide = Halide::Int(literal(aperture).value_or(7) < 7 ? 16 : 32);
    const auto across = [&](int part) {
        const Expr sum = sobel_taps(aperture, part == 0, [&](int offset) {
            return cast(wide, down(x + offset, y, channel, n)[part]);
        });
        // The widest aperture's sums are divided by 16, with ties to even, to fit in 16 bits.
        return cast<int16_t>(select(aperture == 7, (sum + 7 + sum / 16 % 2) / 16, sum));
    };
    const Expr dx = across(0);
    const Expr dy = across(1);
    const auto part_of_size = [&, type = settings.size_type()](const Expr &slope) {
        return select(settings.is_l2, cast(type, slope) * slope, cast(type, abs(slope)));
    };
    return {part_of_size(dx) + part_of_size(dy), dx, dy};
}

// The pair of neighbours that lies nearest to the gradient's direction.
enum class Sector : uint8_t { horizontal, vertical, falling, rising };

inline Expr sector_code(Sector sector) {
    return cast<int16_t>(static_cast<int>(sector));
}

// The sectors meet at 22.5 and 67.5 degrees, whose tangents differ by 2.
inline Expr sector_of(const Expr &dx, const Expr &dy) {
    constexpr uint16_t kTangent = 27146; // This is tan(22.5 degrees) in 16 fractional bits.
    const Expr run = cast<int16_t>(abs(dx));
    const Expr rise = cast<int16_t>(abs(dy));
    const Expr limit = cast<int16_t>(mul_shift_right(abs(dx), Expr(kTangent), 16));
    return select(rise <= limit, sector_code(Sector::horizontal), rise > limit + 2 * run,
                  sector_code(Sector::vertical), (dx ^ dy) < 0, sector_code(Sector::rising),
                  sector_code(Sector::falling));
}

// Says whether the gradient peaks at this row of column x. Of two equal pixels in a row or a column
// the first is the peak, and on a diagonal neither is.
inline Expr is_peak(const Func &gradient, const Expr &row) {
    const auto size = [&](int right, int below) -> Expr {
        return gradient(x + right, row + below, n)[0];
    };
    const auto is = [&](Sector sector) { return gradient(x, row, n)[1] == sector_code(sector); };
    return size(0, 0) > select(is(Sector::horizontal), max(size(-1, 0), size(1, 0) - 1),
                               is(Sector::vertical), max(size(0, -1), size(0, 1) - 1),
                               is(Sector::falling), max(size(-1, -1), size(1, 1)),
                               max(size(1, -1), size(-1, 1)));
}

inline void define_gradient(CannyPeaks &s, const Image &image, const CannySettings &settings) {
    s.bordered = define("bordered", image.at(clamp_within(likely(x), image.width),
                                             clamp_within(y, image.height), c, n));
    const auto column = [&](int offset) { return cast<int16_t>(s.bordered(x, y + offset, c, n)); };
    s.down(x, y, c, n) = {sobel_taps(settings.aperture, false, column),
                          sobel_taps(settings.aperture, true, column)};

    s.steepest(x, y, n) = canny_slope(s.down, 0, settings);
    if (literal(image.channels) != 1) {
        const RDom channel(1, image.channels - 1, "channel");
        const Tuple slope = canny_slope(s.down, channel, settings);
        s.steepest(x, y, n) =
            select(slope[0] > s.steepest(x, y, n)[0], slope, Tuple(s.steepest(x, y, n)));
    }

    const auto mask = [&](const Expr &holds) {
        return cast(settings.size_type(), select(holds, -1, 0));
    };
    s.column_mask(x) = mask(is_within(x, image.width));
    const Tuple slope = s.steepest(x, y, n);
    s.gradient(x, y, n) = {slope[0] & s.column_mask(x) & mask(is_within(y, image.height)),
                           sector_of(slope[1], slope[2])};
}

// The words are defined everywhere, and are zero outside the image.
inline CannyPeaks canny_peaks(const Image &image, const CannySettings &settings) {
    constexpr int kRows = CannyPeaks::kGroupRows;
    CannyPeaks s;
    define_gradient(s, image, settings);

    // The rows go from the bottom up, and each shifts the others along.
    const RDom bit(0, kRows, "bit");
    const Expr row = y * kRows + kRows - 1 - bit;
    const auto with_bit = [&](const Expr &bits, const Expr &threshold) {
        const Expr holds =
            is_peak(s.gradient, row) && s.gradient(x, row, n)[0] > settings.whole(threshold);
        return bits * 2 + cast<uint16_t>(holds);
    };
    s.group(x, y, n) = {cast<uint16_t>(0), cast<uint16_t>(0)};
    s.group(x, y, n) = {with_bit(s.group(x, y, n)[0], min(settings.low, settings.high)),
                        with_bit(s.group(x, y, n)[1], max(settings.low, settings.high))};

    const auto word = [&](int part) {
        constexpr int kGroups = kBandRows / kRows;
        Expr bits = cast<uint64_t>(0);
        for (int i = 0; i < kGroups; ++i) {
            bits = bits | cast<uint64_t>(s.group(x, y * kGroups + i, n)[part]) << (i * kRows);
        }
        return bits;
    };
    s.words(x, y, n) = {word(0), word(1)};
    return s;
}

} // namespace sylvite::algorithm
