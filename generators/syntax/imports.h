// Finds the files that a pipeline imports.
#pragma once

#include "generators/syntax/syntax.h"

#include <functional>

namespace sylvite::language {

struct StandardModule {
    std::string_view name, text;
};

// The build embeds the modules of the folder `library`.
std::span<const StandardModule> standard_modules();

// Gives the text of the file at a path that starts from the pipeline's own folder.
using FileReader = std::function<std::string(const std::string &path)>;

// Adds what `source` imports, directly or not, unless it has that already. With no reader, it can
// add only standard modules.
Source with_imports(Source source, const FileReader &read = {});

// The number of the file that `import` names, which must have been added.
size_t imported_file(const Source &source, const Name &import);

} // namespace sylvite::language
