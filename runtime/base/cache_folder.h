// Says where the user's compiled code is kept between runs.
#pragma once

#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

namespace sylvite {

// Within the cache, each user's OpenCL binaries are in a folder of this name and the user's number.
constexpr std::string_view kOpenClCachePrefix = "opencl-";

// The result is empty if the environment names no folder. A set-user-ID program has none.
inline std::string cache_folder() {
    for (const auto &[variable, below] :
         {std::pair("SYLVITE_CACHE", "/"), std::pair("XDG_CACHE_HOME", "/sylvite"),
          std::pair("HOME", "/.cache/sylvite")}) {
        if (const char *value = secure_getenv(variable); value != nullptr && *value != '\0') {
            return std::string(value) + below;
        }
    }
    return {};
}

} // namespace sylvite
