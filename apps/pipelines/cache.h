// The user's cache of compiled pipelines. Its files are loaded as code, so each is checked first.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace sylvite {

// The shared library that is kept for `key`. If there is none, or it is damaged, or another user
// could have written it, make(draft) must write one. The draft's folder is free for other files.
std::filesystem::path cached_file(const std::string &key,
                                  const std::function<void(const std::filesystem::path &)> &make);

} // namespace sylvite
