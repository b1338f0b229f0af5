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

// Whether `path` names the regular file that is open as `file`.
bool is_same_file(std::FILE *file, const std::filesystem::path &path);
// Equal for all names of one file, whether or not it exists yet.
std::string identity_of(const std::filesystem::path &path);
// Refuses outputs that name one file twice, or one of the files that must stay as they are.
void require_separate(std::span<const std::filesystem::path> outputs,
                      std::span<const std::filesystem::path> kept);

// The errors of these do not name the file.
std::string read_up_to(std::FILE *file, size_t most_bytes);
void read_exactly(std::FILE *file, void *to, size_t bytes);
void write_all(std::FILE *file, const void *from, size_t bytes);
// Up to the end of `from`.
void copy_rest(std::FILE *from, std::FILE *to);

// A file that is read at any offset. What cannot seek is first copied to a temporary file.
class SeekableFile {
public:
    // `file` must outlive this, and its content begins where it stands.
    explicit SeekableFile(std::FILE *file);

    [[nodiscard]] std::FILE *get() const { return file_; }
    [[nodiscard]] uint64_t size() const { return size_; }
    // Gives fewer bytes only at the end. It leaves the file's position as it is.
    [[nodiscard]] std::string read(uint64_t offset, uint64_t bytes) const;

private:
    File copy_;
    std::FILE *file_;
    uint64_t size_ = 0;
};

// Reads at most `most_bytes`. Pipes work too.
std::string read_file(const std::filesystem::path &path, size_t most_bytes = SIZE_MAX);

// Files that appear together or not at all. Each is first written beside its destination. One that
// replaces a file keeps its owner, permissions, attributes and links.
class FileBatch {
public:
    FileBatch() = default;
    FileBatch(const FileBatch &) = delete;
    FileBatch &operator=(const FileBatch &) = delete;
    ~FileBatch(); // Removes whatever was not committed.

    // Valid until the commit. A device, a pipe or an open descriptor such as /dev/stdout cannot be
    // replaced, and is written at once.
    std::FILE *open(const std::filesystem::path &path);
    void add(const std::filesystem::path &path, std::string_view content);
    void commit();

private:
    struct Draft {
        File file;
        std::filesystem::path destination;
        std::filesystem::path draft{}; // Empty for what is written at once.
        bool is_named = true;
        bool is_copied = false; // Into the old file, where a new one could not stand in for that.
    };
    static Draft draft_for(const std::filesystem::path &path);

    std::vector<Draft> drafts_;
};

void write_file(const std::filesystem::path &path, std::string_view content);

} // namespace sylvite::io
