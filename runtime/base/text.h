// These format messages. fmt's implementation is compiled once, in text.cpp, so that programs which
// link Sylvite need not link fmt.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace sylvite {

inline std::string to_text(std::string_view text) {
    return std::string(text);
}

template <std::integral T>
std::string to_text(T number) {
    return std::to_string(number);
}

// Returns the shortest text that reads back as `number`.
std::string to_text(double number);

// Returns "a, b, c", with `last` in place of the last comma.
template <typename Range>
std::string join(const Range &items, std::string_view last = ", ") {
    std::string text;
    size_t remaining = std::size(items);
    for (const auto &item : items) {
        --remaining;
        text += to_text(item);
        if (remaining > 0) {
            text += remaining == 1 ? last : ", ";
        }
    }
    return text;
}

inline std::string to_text(std::span<const int64_t> numbers) {
    return "[" + join(numbers) + "]";
}

std::string substitute(std::string_view pattern, std::initializer_list<std::string> values);

// Replaces each {} in `pattern` by the next value's to_text().
template <typename... Values>
std::string message(std::string_view pattern, const Values &...values) {
    return substitute(pattern, {to_text(values)...});
}

} // namespace sylvite
