#include "apps/imageio/files.h"

#include "runtime/core/error.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>
#include <random>

namespace sylvite::io {
namespace {

namespace fs = std::filesystem;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE *)>;

void require_done(bool done, std::string_view verb, const fs::path &path) {
    if (!done) {
        refuse("cannot {} {}: {}", verb, path.native(), std::generic_category().message(errno));
    }
}

void write_all(File file, std::string_view content, const fs::path &name) {
    require_done(std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
                     std::fclose(file.release()) == 0,
                 "write", name);
}

} // namespace

std::string read_file(const fs::path &path, size_t most_bytes) {
    const File file(std::fopen(path.c_str(), "rbe"), std::fclose);
    require_done(file != nullptr, "read", path);
    std::string content;
    if (fs::is_regular_file(path)) {
        content.reserve(std::min<size_t>(fs::file_size(path), most_bytes));
    }
    std::array<char, 65536> block{};
    while (content.size() < most_bytes && std::feof(file.get()) == 0) {
        const size_t wanted = std::min(block.size(), most_bytes - content.size());
        const size_t got = std::fread(block.data(), 1, wanted, file.get());
        require_done(std::ferror(file.get()) == 0, "read", path);
        content.append(block.data(), got);
    }
    return content;
}

FileBatch::~FileBatch() {
    for (const Draft &file : drafts_) {
        std::error_code ignored;
        fs::remove(file.draft, ignored);
    }
}

void FileBatch::add(const fs::path &path, std::string_view content) {
    struct stat old{};
    const bool exists = stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        File file(std::fopen(path.c_str(), "wbe"), std::fclose);
        require_done(file != nullptr, "write", path);
        write_all(std::move(file), content, path);
        return;
    }
    require_done(!exists || access(path.c_str(), W_OK) == 0, "write", path);
    // A symbolic link stays, and what it points to is replaced.
    const fs::path destination = exists ? fs::canonical(path) : path;
    const fs::path draft =
        destination.parent_path() / message(".sylvite-{}-{}", getpid(), std::random_device()());
    File file(std::fopen(draft.c_str(), "wbxe"), std::fclose);
    require_done(file != nullptr, "write", path);
    drafts_.push_back({draft, destination});
    require_done(!exists || fchmod(fileno(file.get()), old.st_mode & 0777) == 0, "write", path);
    write_all(std::move(file), content, path);
}

void FileBatch::commit() {
    for (const Draft &file : drafts_) {
        require_done(std::rename(file.draft.c_str(), file.destination.c_str()) == 0, "write",
                     file.destination);
    }
    drafts_.clear();
}

void write_file(const fs::path &path, std::string_view content) {
    FileBatch batch;
    batch.add(path, content);
    batch.commit();
}

} // namespace sylvite::io
