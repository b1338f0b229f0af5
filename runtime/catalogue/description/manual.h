// Descriptions as people read them.
#pragma once

#include "runtime/catalogue/description/operator.h"

namespace sylvite {

// A line for each operator.
std::string operator_list();
std::string operator_help(const Operator &op);
std::string markdown_manual();

// "Required.", "Default: 1." or "Optional."
std::string default_note(const Parameter &parameter);

// Lines of at most `width` columns, each starting with `prefix`.
std::string wrap(const std::string &text, std::string_view prefix, size_t width);

} // namespace sylvite
