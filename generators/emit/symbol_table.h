// Renames the symbols of a 64-bit ELF object file.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace sylvite::aot {

// Returns the names that a symbol is to have. Only a global one may be given more than one.
using Renaming = std::function<std::vector<std::string>(const std::string &name, bool is_global)>;

void rename_symbols(std::vector<char> &object, const Renaming &renaming);

} // namespace sylvite::aot
