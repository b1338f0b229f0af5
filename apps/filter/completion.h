#pragma once

#include <string>
#include <vector>

namespace sylvite {

// A script that completes flags, formats, operators and their arguments.
std::string bash_completion(const std::vector<std::string> &flags);

} // namespace sylvite
