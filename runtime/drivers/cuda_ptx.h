// Works round a fault in the assembler of CUDA 13.0, which is also the one in drivers of series
// 580.
#pragma once

#include <string>
#include <string_view>

namespace sylvite {

// A store in PTX may be narrower than its register, and then keeps the low bits. If the register
// holds the result of a float operation, that assembler converts the float to an integer instead.
// Kernels round by taking just such bits, so this gives each narrow store an explicit truncation.
std::string with_explicit_truncations(std::string_view ptx);

} // namespace sylvite
