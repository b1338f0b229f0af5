// Finds calls that leave `layout` at nhwc although their images evidently have channels first.
// Such a call would take the channels for rows, and the columns for channels.
#pragma once

#include "generators/graph/graph.h"

namespace sylvite::language {

// Refuses the first such call.
void require_clear_layouts(const Graph &graph, const Source &source);

// The text, with layout=nhwc added to each such call.
std::string with_stated_layouts(const Source &source);

} // namespace sylvite::language
