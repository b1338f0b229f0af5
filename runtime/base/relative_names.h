// Halide names each value of an OpenCL kernel _1, _2 and so on, so no two lines are alike and zlib
// gains little. Written as distances from the latest name, they compress to a quarter.
#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <string>
#include <string_view>

namespace sylvite {

// This comes before each distance, in the place of the underscore. No source has it.
constexpr char kDistanceMark = '\1';

// The result is never longer than `source`.
inline std::string with_relative_names(std::string_view source) {
    std::string text;
    int latest = 0;
    for (size_t at = 0; at < source.size();) {
        const unsigned char before = at > 0 ? source[at - 1] : ' ';
        const std::string_view rest = source.substr(at + 1);
        const bool is_name = source[at] == '_' && before != '_' && std::isalnum(before) == 0 &&
                             !rest.empty() && rest[0] >= '1' && rest[0] <= '9';
        int number = 0;
        const size_t digits =
            is_name
                ? std::from_chars(rest.data(), rest.data() + rest.size(), number).ptr - rest.data()
                : 0;
        if (number > 0 && std::to_string(number - latest).size() <= digits) {
            text += kDistanceMark + std::to_string(number - latest);
            latest = std::max(latest, number);
            at += 1 + digits;
        } else {
            text += source[at++];
        }
    }
    return text;
}

inline std::string with_absolute_names(std::string_view text) {
    std::string source;
    int latest = 0;
    for (size_t at = 0; (at = text.find(kDistanceMark)) != text.npos;) {
        int distance = 0;
        const char *end =
            std::from_chars(text.data() + at + 1, text.data() + text.size(), distance).ptr;
        source.append(text.substr(0, at)).append("_" + std::to_string(latest + distance));
        latest += std::max(distance, 0);
        text.remove_prefix(end - text.data());
    }
    return source.append(text);
}

} // namespace sylvite
