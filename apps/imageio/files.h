// Whole files, read at once and replaced in one step.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sylvite::io {

// Reads at most `most_bytes`. Pipes work too.
std::string read_file(const std::filesystem::path &path, size_t most_bytes = SIZE_MAX);

// Files that appear together or not at all. Each is first written beside its destination.
class FileBatch {
public:
    FileBatch() = default;
    FileBatch(const FileBatch &) = delete;
    FileBatch &operator=(const FileBatch &) = delete;
    ~FileBatch(); // Removes whatever was not committed.

    // A device or a pipe cannot be replaced, and is written at once.
    void add(const std::filesystem::path &path, std::string_view content);
    void commit();

private:
    struct Draft {
        std::filesystem::path draft, destination;
    };
    std::vector<Draft> drafts_;
};

void write_file(const std::filesystem::path &path, std::string_view content);

} // namespace sylvite::io
