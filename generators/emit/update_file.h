#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>

namespace sylvite::aot {

// Writes a generated source. One whose text is as before keeps its date, so that it is not compiled
// again.
inline void update_file(const std::filesystem::path &path, const std::string &text) {
    if (std::ifstream old(path); old && std::string(std::istreambuf_iterator(old), {}) == text) {
        return;
    }
    std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(path);
    file << text << std::flush;
}

} // namespace sylvite::aot
