// Parameter lists of the generated functions.
#pragma once

#include "runtime/catalogue/description/operator.h"

namespace sylvite {

constexpr std::string_view kGeneratedNotice =
    "Written from the operators' descriptions by `./dev generate`. Do not edit.";

// `pattern` filled with the name of each tensor, joined by commas.
template <typename Port>
std::string each(const std::vector<Port> &ports, std::string_view pattern) {
    std::vector<std::string> parts;
    parts.reserve(ports.size());
    for (const Port &port : ports) {
        parts.push_back(message(pattern, port.name));
    }
    return join(parts);
}

} // namespace sylvite
