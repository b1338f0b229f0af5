// The PTX or OpenCL C of a prebuilt kernel is stored compressed, with relative names.
// runtime/dispatch/device_source.cpp reads it.
#pragma once

#include <Halide.h>

namespace sylvite::aot {

// Replaces the source in `module`, if it has any, by a 32-bit length and a zlib stream that long.
void compress_device_source(const Halide::Module &module);

} // namespace sylvite::aot
