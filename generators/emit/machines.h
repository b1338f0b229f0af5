// What a --target stands for.
#pragma once

#include <string>
#include <vector>

namespace sylvite::aot {

struct Machine {
    std::string name;   // As a schedule record has it, such as x86-64-avx512.
    std::string target; // As Halide has it.
    int level;
    std::string architecture; // x86-64 or arm-64.
};

// `text` is cpu, for every SIMD level of this architecture; arm64 or x86-64 likewise; host, for
// this CPU's widest; a machine's name; a Halide target; or several with commas between. They are in
// the order of their levels.
std::vector<Machine> machines_for(const std::string &text);

// Of this architecture.
Machine machine_at(int level);

std::string compiler_version();

} // namespace sylvite::aot
