// Object files whose Halide runtime is Sylvite's own.
//
// Halide's runtime symbols are weak, so in a program that has a Halide runtime of its own the two
// would merge, handlers and all. Every global symbol with "halide" in its name therefore gets the
// prefix "sylvite_", in the runtime and in each kernel that calls it.
#pragma once

#include <filesystem>
#include <vector>

namespace Halide {
class Module;
struct Target;
} // namespace Halide

namespace sylvite::aot {

// Both replace `path` in one step, so that builds may share a cache.
void write_kernel_object(const Halide::Module &module, const std::filesystem::path &path);
void write_runtime_object(const Halide::Target &target, const std::filesystem::path &path);

// A static library of `objects`, with an index.
void write_archive(const std::vector<std::string> &objects, const std::filesystem::path &path);

} // namespace sylvite::aot
