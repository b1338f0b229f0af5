// Links a pipeline's objects into a shared library, so that users need no binutils.
//
// It takes what LLVM makes of a kernel: position-independent code and data, with no constructors
// and no thread-local storage, and refuses anything else. No exception passes through a kernel, so
// the library has no tables for unwinding.
#pragma once

#include <span>
#include <string>

namespace sylvite::linker {

// The content of a library of the object files `objects`. It exports their global symbols, and its
// own references to those bind to them. The dynamic loader finds the rest, all at once, in the
// program or in the shared library `needed`, if one is named.
std::string shared_library(std::span<const std::string> objects, const std::string &needed = {});

} // namespace sylvite::linker
