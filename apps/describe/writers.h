// The files that are written from the operators' descriptions.
#pragma once

#include <string>

namespace sylvite {

std::string c_header();
std::string c_entry_points();
std::string cpp_header();

} // namespace sylvite
