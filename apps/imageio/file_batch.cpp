#include "apps/imageio/files.h"
#include "apps/imageio/naming_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <random>
#include <utility>

namespace sylvite::io {
namespace {

namespace fs = std::filesystem;

struct Target {
    fs::path path;
    int descriptor = -1; // Where the path names one of this process's, as /dev/stdout does.
};

// Follows symbolic links to their end, which need not exist yet.
Target target_of(fs::path path) {
    constexpr int kMostLinks = 40;
    std::error_code unknown;
    for (int links = 0; fs::is_symlink(path, unknown); ++links) {
        errno = ELOOP;
        require_done(links < kMostLinks);
        const fs::path folder = fs::absolute(path).parent_path();
        if (fs::equivalent(folder, "/proc/self/fd", unknown)) {
            return {path, std::stoi(path.filename())};
        }
        path = folder / fs::read_symlink(path);
    }
    return {path};
}

// Extended attributes hold access control lists too. One that cannot be read is not ours to keep.
bool copy_attributes(const fs::path &from, int to) {
    constexpr size_t kMostBytes = 1 << 16;
    std::string names(kMostBytes, '\0');
    std::string value(kMostBytes, '\0');
    const ssize_t length = listxattr(from.c_str(), names.data(), names.size());
    bool has_all = true;
    for (const char *name = names.data(); name < names.data() + length;
         name += std::strlen(name) + 1) {
        const ssize_t bytes = getxattr(from.c_str(), name, value.data(), value.size());
        has_all &= bytes < 0 || fsetxattr(to, name, value.data(), bytes, 0) == 0 ||
                   std::string_view(name).starts_with("security.");
    }
    return has_all;
}

// This is not one step, as a rename is. So the room is reserved first, signals wait, and once the
// old content is touched `draft` is cleared, so that a failure leaves the whole result under it.
void copy_over(fs::path &draft, const fs::path &destination) {
    const File from = open_for_reading(draft);
    const File to(std::fopen(destination.c_str(), "r+be"));
    require_done(to != nullptr);
    const auto bytes = static_cast<off_t>(fs::file_size(draft));
    require_done(bytes == 0 || fallocate(fileno(to.get()), FALLOC_FL_KEEP_SIZE, 0, bytes) == 0 ||
                 errno == EOPNOTSUPP);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const std::unique_ptr<sigset_t, void (*)(sigset_t *)> restores(
        &before, [](sigset_t *mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
    const fs::path whole = std::exchange(draft, {});
    copy_rest(from.get(), to.get());
    require_done(ftruncate(fileno(to.get()), bytes) == 0);
    fs::remove(whole);
}

} // namespace

FileBatch::~FileBatch() {
    for (const Draft &file : drafts_) {
        std::error_code ignored;
        fs::remove(file.draft, ignored);
    }
}

FileBatch::Draft FileBatch::draft_for(const fs::path &path) {
    Draft next{.destination = path};
    const fs::path folder = fs::absolute(path).parent_path();
    next.draft = folder / message(".sylvite-{}-{}", getpid(), std::random_device()());
    // A file with no name leaves nothing behind a kill, but NFS and FAT have none.
    const int nameless = access("/proc/self/fd", F_OK) == 0
                             ? ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666)
                             : -1;
    next.is_named = nameless < 0;
    next.file.reset(next.is_named ? std::fopen(next.draft.c_str(), "w+bxe")
                                  : fdopen(nameless, "wb"));
    require_done(next.file != nullptr);
    return next;
}

std::FILE *FileBatch::open(const fs::path &path) {
    return naming_file("write", path, [&] {
        const Target target = path == kPipe ? Target{path, STDOUT_FILENO} : target_of(path);
        struct stat old{};
        const bool exists = stat(target.path.c_str(), &old) == 0;
        if (target.descriptor >= 0 || (exists && !S_ISREG(old.st_mode))) {
            File file(target.descriptor == STDOUT_FILENO ? stdout
                      : target.descriptor >= 0           ? fdopen(dup(target.descriptor), "wb")
                                                         : std::fopen(path.c_str(), "wbe"));
            require_done(file != nullptr);
            return drafts_.emplace_back(Draft{std::move(file), path}).file.get();
        }
        require_done(!exists || access(path.c_str(), W_OK) == 0);
        Draft &next = drafts_.emplace_back(draft_for(target.path));
        if (const int descriptor = fileno(next.file.get()); exists) {
            next.is_copied = old.st_nlink > 1 || fchown(descriptor, old.st_uid, old.st_gid) != 0 ||
                             !copy_attributes(target.path, descriptor);
            require_done(fchmod(descriptor, next.is_copied ? 0600 : old.st_mode & 0777) == 0);
        }
        return next.file.get();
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
    for (Draft &next : drafts_) {
        naming_file("write", next.destination, [&] {
            if (next.is_copied) {
                copy_over(next.draft, next.destination);
            } else if (!next.draft.empty()) {
                require_done(std::rename(next.draft.c_str(), next.destination.c_str()) == 0);
            }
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
