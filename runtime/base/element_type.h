// These are the types of tensor elements.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sylvite {

enum class ElementType : uint8_t {
    u8,
    i8,
    u16,
    i16,
    u32,
    i32,
    u64,
    i64,
    f16,
    bf16,
    f32,
    f64,
    boolean,
    c64
};

std::string_view name_of(ElementType type);
DLDataType dtype_of(ElementType type);
int size_of(ElementType type);
std::optional<ElementType> element_type(DLDataType dtype);
std::optional<ElementType> element_type(std::string_view name);

// Returns the unsigned type of the same size, in which elements are moved without being
// interpreted.
ElementType bits_type(ElementType type);

bool is_integer(ElementType type);

inline bool is_half(ElementType type) {
    return type == ElementType::f16 || type == ElementType::bf16;
}

// White is the brightest sample: an integer type's largest value, and 1 for a float.
double white_of(ElementType type);

inline std::string to_text(ElementType type) {
    return std::string(name_of(type));
}

// Returns the bits of `value` as a `type`, rounded to nearest for floats, or none if the type
// cannot hold it.
std::optional<uint64_t> encode(double value, ElementType type);

// Returns the number at `address`, which need not be aligned. `type` is an integer or a real float.
double decode(const void *address, ElementType type);

} // namespace sylvite
