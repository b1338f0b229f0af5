// Files that are read from start to end, and replaced in one step.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sylvite::io {

// The name of standard input, and of standard output.
constexpr std::string_view kPipe = "-";

struct CloseFile {
    void operator()(std::FILE *file) const;
};
using File = std::unique_ptr<std::FILE, CloseFile>;

// Refuses with the system's reason, which is in errno.
void require_done(bool done);

File open_for_reading(const std::filesystem::path &path);
bool is_regular(std::FILE *file);

// The errors of these do not name the file.
std::string read_up_to(std::FILE *file, size_t most_bytes);
void read_exactly(std::FILE *file, void *to, size_t bytes);
void write_all(std::FILE *file, const void *from, size_t bytes);

// Reads at most `most_bytes`. Pipes work too.
std::string read_file(const std::filesystem::path &path, size_t most_bytes = SIZE_MAX);

// Files that appear together or not at all. Each is first written beside its destination.
class FileBatch {
public:
    FileBatch() = default;
    FileBatch(const FileBatch &) = delete;
    FileBatch &operator=(const FileBatch &) = delete;
    ~FileBatch(); // Removes whatever was not committed.

    // Valid until the commit. A device or a pipe cannot be replaced, and is written at once.
    std::FILE *open(const std::filesystem::path &path);
    void add(const std::filesystem::path &path, std::string_view content);
    void commit();

private:
    struct Draft {
        File file;
        std::filesystem::path destination;
        std::filesystem::path draft{}; // Empty for a device or a pipe.
        bool is_named = true;
    };
    std::vector<Draft> drafts_;
};

void write_file(const std::filesystem::path &path, std::string_view content);

} // namespace sylvite::io
