#include "apps/imageio/files.h"

#include "apps/imageio/naming_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <random>

namespace sylvite::io {

namespace fs = std::filesystem;

void CloseFile::operator()(std::FILE *file) const {
    if (file != stdin && file != stdout) {
        std::fclose(file);
    }
}

void require_done(bool done) {
    if (!done) {
        refuse("{}", std::generic_category().message(errno));
    }
}

File open_for_reading(const fs::path &path) {
    File file(path == kPipe ? stdin : std::fopen(path.c_str(), "rbe"));
    require_done(file != nullptr);
    return file;
}

bool is_regular(std::FILE *file) {
    struct stat status{};
    return fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode);
}

std::string read_up_to(std::FILE *file, size_t most_bytes) {
    std::string content;
    std::array<char, 65536> block{};
    while (content.size() < most_bytes && std::feof(file) == 0) {
        const size_t wanted = std::min(block.size(), most_bytes - content.size());
        const size_t got = std::fread(block.data(), 1, wanted, file);
        require_done(std::ferror(file) == 0);
        content.append(block.data(), got);
    }
    return content;
}

void read_exactly(std::FILE *file, void *to, size_t bytes) {
    if (std::fread(to, 1, bytes, file) != bytes) {
        require_done(std::ferror(file) == 0);
        refuse("it is truncated");
    }
}

void write_all(std::FILE *file, const void *from, size_t bytes) {
    require_done(std::fwrite(from, 1, bytes, file) == bytes);
}

std::string read_file(const fs::path &path, size_t most_bytes) {
    return naming_file("read", path,
                       [&] { return read_up_to(open_for_reading(path).get(), most_bytes); });
}

FileBatch::~FileBatch() {
    for (const Draft &file : drafts_) {
        std::error_code ignored;
        fs::remove(file.draft, ignored);
    }
}

std::FILE *FileBatch::open(const fs::path &path) {
    return naming_file("write", path, [&] {
        struct stat old{};
        const bool exists = stat(path.c_str(), &old) == 0;
        if (path == kPipe || (exists && !S_ISREG(old.st_mode))) {
            File file(path == kPipe ? stdout : std::fopen(path.c_str(), "wbe"));
            require_done(file != nullptr);
            return drafts_.emplace_back(Draft{std::move(file), path}).file.get();
        }
        require_done(!exists || access(path.c_str(), W_OK) == 0);
        // A symbolic link stays, and what it points to is replaced.
        Draft next{.destination = exists ? fs::canonical(path) : path};
        const fs::path folder = fs::absolute(next.destination).parent_path();
        next.draft = folder / message(".sylvite-{}-{}", getpid(), std::random_device()());
        // A file with no name leaves nothing behind a kill, but NFS and FAT have none.
        const int nameless = access("/proc/self/fd", F_OK) == 0
                                 ? ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                                 : -1;
        next.is_named = nameless < 0;
        next.file.reset(next.is_named ? std::fopen(next.draft.c_str(), "wbxe")
                                      : fdopen(nameless, "wb"));
        require_done(next.file != nullptr);
        std::FILE *file = drafts_.emplace_back(std::move(next)).file.get();
        require_done(!exists || fchmod(fileno(file), old.st_mode & 0777) == 0);
        return file;
    });
}

void FileBatch::add(const fs::path &path, std::string_view content) {
    std::FILE *file = open(path);
    naming_file("write", path, [&] { write_all(file, content.data(), content.size()); });
}

void FileBatch::commit() {
    for (Draft &next : drafts_) {
        naming_file("write", next.destination, [&] {
            require_done(std::fflush(next.file.get()) == 0);
            const std::string handle = message("/proc/self/fd/{}", fileno(next.file.get()));
            require_done(next.is_named || linkat(AT_FDCWD, handle.c_str(), AT_FDCWD,
                                                 next.draft.c_str(), AT_SYMLINK_FOLLOW) == 0);
            require_done(next.file.get() == stdout || std::fclose(next.file.release()) == 0);
        });
    }
    for (const Draft &next : drafts_) {
        naming_file("write", next.destination, [&] {
            require_done(next.draft.empty() ||
                         std::rename(next.draft.c_str(), next.destination.c_str()) == 0);
        });
    }
    drafts_.clear();
}

void write_file(const fs::path &path, std::string_view content) {
    FileBatch batch;
    batch.add(path, content);
    batch.commit();
}

} // namespace sylvite::io
