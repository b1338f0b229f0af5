#include "apps/picture/samples.h"

#include "runtime/base/error.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace sylvite {
namespace {

// Calls `action` with a value of the C++ type that holds an integer or a float of `type`.
template <typename Action>
void with_type(ElementType type, const Action &action) {
    using enum ElementType;
    switch (type) {
    case boolean:
    case u8:
        return action(uint8_t{});
    case i8:
        return action(int8_t{});
    case u16:
        return action(uint16_t{});
    case i16:
        return action(int16_t{});
    case u32:
        return action(uint32_t{});
    case i32:
        return action(int32_t{});
    case u64:
        return action(uint64_t{});
    case i64:
        return action(int64_t{});
    case f32:
        return action(float{});
    case f64:
        return action(double{});
    default:
        refuse("{} is no type of a picture's samples", type);
    }
}

float from_half(uint16_t bits) {
    const int exponent = bits >> 10 & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    const float magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                            : exponent == 0 ? std::ldexp(fraction, -24)
                                            : std::ldexp(fraction + 1024, exponent - 25);
    return bits >= 0x8000 ? -magnitude : magnitude;
}

template <typename Sample, typename Real>
Sample rounded(Real value) {
    using Limits = std::numeric_limits<Sample>;
    if constexpr (std::is_floating_point_v<Sample>) {
        return static_cast<Sample>(value);
    } else if constexpr (sizeof(Sample) <= 2) {
        // A sum this large has no fraction, so the addition rounds. It needs no call, as rint does.
        constexpr Real kRounder = Real{1.5} / std::numeric_limits<Real>::epsilon();
        const Real number = std::isnan(value) ? 0 : value;
        return static_cast<Sample>(std::clamp<Real>(number, Limits::min(), Limits::max()) +
                                   kRounder - kRounder);
    } else {
        const double whole = std::isnan(value) ? 0 : std::rint(static_cast<double>(value));
        return whole >= static_cast<double>(Limits::max())
                   ? Limits::max()
                   : static_cast<Sample>(std::max(whole, static_cast<double>(Limits::min())));
    }
}

} // namespace

bool is_real_sample(ElementType type) {
    return type != ElementType::bf16 && type != ElementType::c64;
}

template <typename Real>
void load_samples(const std::byte *from, ElementType type, std::span<Real> to) {
    if (type == ElementType::f16) {
        const auto *halves = reinterpret_cast<const uint16_t *>(from);
        std::transform(halves, halves + to.size(), to.begin(), from_half);
        return;
    }
    with_type(type, [&]<typename Sample>(Sample) {
        const auto *samples = reinterpret_cast<const Sample *>(from);
        std::transform(samples, samples + to.size(), to.begin(),
                       [](Sample sample) { return static_cast<Real>(sample); });
    });
}

template <typename Real>
void store_samples(std::span<const Real> from, double scale, ElementType type, std::byte *to) {
    const auto factor = static_cast<Real>(scale);
    if (type == ElementType::f16) {
        std::ranges::transform(from, reinterpret_cast<uint16_t *>(to), [&](Real value) {
            return static_cast<uint16_t>(encode(value * factor, type).value_or(0));
        });
        return;
    }
    with_type(type, [&]<typename Sample>(Sample) {
        std::ranges::transform(from, reinterpret_cast<Sample *>(to),
                               [factor](Real value) { return rounded<Sample>(value * factor); });
    });
}

template void load_samples(const std::byte *, ElementType, std::span<float>);
template void load_samples(const std::byte *, ElementType, std::span<double>);
template void store_samples(std::span<const float>, double, ElementType, std::byte *);
template void store_samples(std::span<const double>, double, ElementType, std::byte *);

} // namespace sylvite
