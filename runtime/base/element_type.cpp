#include "runtime/base/element_type.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>

namespace sylvite {
namespace {

// DLPack has named this code since 0.8.
constexpr uint8_t kBoolCode = 6;

struct Traits {
    std::string_view name;
    uint8_t code;
    uint8_t bits;
};

// These are in the order of ElementType.
constexpr std::array<Traits, 14> kTraits{{{"u8", kDLUInt, 8},
                                          {"i8", kDLInt, 8},
                                          {"u16", kDLUInt, 16},
                                          {"i16", kDLInt, 16},
                                          {"u32", kDLUInt, 32},
                                          {"i32", kDLInt, 32},
                                          {"u64", kDLUInt, 64},
                                          {"i64", kDLInt, 64},
                                          {"f16", kDLFloat, 16},
                                          {"bf16", kDLBfloat, 16},
                                          {"f32", kDLFloat, 32},
                                          {"f64", kDLFloat, 64},
                                          {"bool", kBoolCode, 8},
                                          {"c64", kDLComplex, 64}}};

const Traits &traits(ElementType type) {
    return kTraits[static_cast<size_t>(type)];
}

template <typename Predicate>
std::optional<ElementType> find_type(const Predicate &matches) {
    const auto *found = std::find_if(kTraits.begin(), kTraits.end(), matches);
    if (found == kTraits.end()) {
        return std::nullopt;
    }
    return static_cast<ElementType>(found - kTraits.begin());
}

// Rounds to a binary float narrower than double; a magnitude past its range becomes infinity.
uint64_t narrow_float_bits(double value, int exponent_bits, int fraction_bits) {
    const uint64_t infinity = ((uint64_t{1} << exponent_bits) - 1) << fraction_bits;
    const uint64_t sign = std::signbit(value) ? uint64_t{1} << (exponent_bits + fraction_bits) : 0;
    if (std::isnan(value)) {
        return infinity | (uint64_t{1} << (fraction_bits - 1));
    }
    if (std::isinf(value)) {
        return sign | infinity;
    }
    const int least_exponent = 2 - (1 << (exponent_bits - 1));
    const int exponent = std::max(std::ilogb(value), least_exponent);
    // The significand's leading one carries into the exponent field, which makes up its bias.
    const auto significand = static_cast<uint64_t>(
        std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent)));
    const uint64_t field = static_cast<uint64_t>(exponent - least_exponent) << fraction_bits;
    return sign | std::min(field + significand, infinity);
}

double half_value(uint64_t bits, int exponent_bits, int fraction_bits) {
    const int all_ones = (1 << exponent_bits) - 1;
    const int field = static_cast<int>(bits >> fraction_bits) & all_ones;
    const int fraction = static_cast<int>(bits) & ((1 << fraction_bits) - 1);
    const int significand = fraction + (field > 0 ? 1 << fraction_bits : 0);
    const double magnitude =
        field < all_ones
            ? std::ldexp(significand, std::max(field, 1) - all_ones / 2 - fraction_bits)
        : fraction == 0 ? HUGE_VAL
                        : NAN;
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

std::optional<uint64_t> integer_bits(double value, int bits, bool is_signed) {
    const double end = std::ldexp(1.0, is_signed ? bits - 1 : bits);
    if (value != std::trunc(value) || value < (is_signed ? -end : 0) || value >= end) {
        return std::nullopt;
    }
    return is_signed ? static_cast<uint64_t>(static_cast<int64_t>(value))
                     : static_cast<uint64_t>(value);
}

} // namespace

std::string_view name_of(ElementType type) {
    return traits(type).name;
}

DLDataType dtype_of(ElementType type) {
    return {traits(type).code, traits(type).bits, 1};
}

int size_of(ElementType type) {
    return traits(type).bits / 8;
}

std::optional<ElementType> element_type(DLDataType dtype) {
    return find_type([&](const Traits &type) {
        return type.code == dtype.code && type.bits == dtype.bits && dtype.lanes == 1;
    });
}

std::optional<ElementType> element_type(std::string_view name) {
    return find_type([&](const Traits &type) { return type.name == name; });
}

ElementType bits_type(ElementType type) {
    using enum ElementType;
    constexpr std::array kBySize{u8, u16, u32, u64};
    return kBySize[std::countr_zero(static_cast<unsigned>(size_of(type)))];
}

bool is_integer(ElementType type) {
    return traits(type).code == kDLInt || traits(type).code == kDLUInt;
}

double white_of(ElementType type) {
    const int value_bits = traits(type).bits - (traits(type).code == kDLInt ? 1 : 0);
    return is_integer(type) ? std::ldexp(1.0, value_bits) - 1 : 1;
}

std::optional<uint64_t> encode(double value, ElementType type) {
    switch (type) {
    case ElementType::f16:
        return narrow_float_bits(value, 5, 10);
    case ElementType::bf16:
        return narrow_float_bits(value, 8, 7);
    case ElementType::f32:
    case ElementType::c64:
        // A cast is quicker, but is defined only within range.
        return std::abs(value) <= FLT_MAX ? std::bit_cast<uint32_t>(static_cast<float>(value))
                                          : narrow_float_bits(value, 8, 23);
    case ElementType::f64:
        return std::bit_cast<uint64_t>(value);
    case ElementType::boolean:
        return integer_bits(value, 1, false);
    default:
        return integer_bits(value, traits(type).bits, traits(type).code == kDLInt);
    }
}

double decode(const void *address, ElementType type) {
    uint64_t bits = 0;
    std::memcpy(&bits, address, size_of(type));
    if (is_half(type)) {
        return type == ElementType::f16 ? half_value(bits, 5, 10) : half_value(bits, 8, 7);
    }
    if (!is_integer(type)) {
        return type == ElementType::f32 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                        : std::bit_cast<double>(bits);
    }
    const int unused = 64 - 8 * size_of(type);
    return dtype_of(type).code == kDLUInt
               ? static_cast<double>(bits)
               : static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
}

} // namespace sylvite
