// What a --target stands for.
#pragma once

#include "runtime/base/target.h"

#include <string>
#include <vector>

namespace sylvite::aot {

struct Machine {
    std::string name;      // As a schedule record has it, such as x86-64-avx512.
    std::string target;    // As Halide has it.
    KernelTarget hardware; // The narrowest of Sylvite's targets that may run its code.
};

// `text` is cpu, for every SIMD level of this architecture; arm64 or x86-64 likewise; host, for
// this CPU's widest; a machine's name; a Halide target; or several with commas between. They are in
// the order of kKernelTargets.
std::vector<Machine> machines_for(const std::string &text);

Machine machine_for(const KernelTarget &target);

std::string compiler_version();

} // namespace sylvite::aot
