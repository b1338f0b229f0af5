// What the keys of the caches of compiled code are made from.
#pragma once

#include <string>
#include <string_view>

namespace sylvite::aot {

constexpr size_t kDigestLength = 32;

// The 128-bit XXH3 hash of `bytes`, in hex digits.
std::string content_digest(std::string_view bytes);

// Tells apart the builds of libHalide, and the settings that it takes from the environment.
std::string halide_identity();

// Tells apart the builds of the running program, whatever their files' names and dates.
std::string program_identity();

} // namespace sylvite::aot
