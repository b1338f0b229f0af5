// The static library of prebuilt kernels. Each is a member of its own, so that a program links only
// those that it can reach.
#pragma once

#include <filesystem>
#include <vector>

namespace sylvite::aot {

// Each of `links` was left by cached_compile, and its stem is its kernel's name. Kernels whose code
// is the same become one member with all their names. The links are used up.
void write_kernel_archive(const std::vector<std::string> &links, const std::filesystem::path &path);

} // namespace sylvite::aot
