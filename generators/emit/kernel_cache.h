// Compiled prebuilt kernels, kept by content so that an edit recompiles only those that it changes.
#pragma once

#include "generators/emit/jobs.h"
#include "generators/emit/signature.h"

#include <filesystem>

namespace sylvite::aot {

// Every cached kernel has this name, so that equal kernels share an entry. write_kernel_archive
// gives each its own.
constexpr std::string_view kUnnamedKernel = "sylvite_unnamed";

// Declares the arguments and the output, and schedules it.
using Definition = std::function<void(Signature &, const Halide::Target &)>;

// Leaves a link to the object at `link`, whose stem is the kernel's name. Halide numbers its names
// from a process-wide counter, so only in a process of its own is a kernel's cache key the same.
Job cached_compile(const Definition &define, const Halide::Target &target, bool takes_array,
                   const std::filesystem::path &cache, const std::filesystem::path &link);

} // namespace sylvite::aot
