// The files that are written from the operators' descriptions.
#pragma once

#include <string>

namespace sylvite {

struct Operator;

std::string c_header();
std::string c_entry_points(const Operator &op);
std::string cpp_header();
// The shared library's linker script.
std::string exports();
std::string python_module();
// The functions of sylvite.jax.
std::string jax_module();

} // namespace sylvite
