// A folder is in use while its maker holds the lock on a file in it. The system releases that lock
// however the maker ends, and unlike a process id it means the same in every container and host.
#include "apps/pipelines/temporary_folder.h"

#include "runtime/base/error.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sylvite {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = ".sylvite-";
constexpr std::string_view kRandomPart = "XXXXXX";
constexpr std::string_view kLockName = "lock";

int open_lock(const fs::path &folder, int flags = 0) {
    return open((folder / kLockName).c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC | flags, 0600);
}

bool is_own_temporary_folder(const fs::path &path) {
    const std::string name = path.filename();
    struct stat status{};
    return name.starts_with(kPrefix) && name.size() == kPrefix.size() + kRandomPart.size() &&
           lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid();
}

void remove_if_abandoned(const fs::path &folder) {
    // A folder with no lock may be about to get one, so only its age can tell.
    constexpr std::chrono::hours kLongestUse{24};
    std::error_code error;
    const auto changed = fs::last_write_time(folder, error);
    const bool is_old = !error && changed + kLongestUse < fs::file_time_type::clock::now();
    const int lock = open_lock(folder);
    if (lock >= 0 ? flock(lock, LOCK_EX | LOCK_NB) == 0 : is_old) {
        fs::remove_all(folder, error);
    }
    if (lock >= 0) {
        close(lock);
    }
}

} // namespace

TemporaryFolder::TemporaryFolder(const fs::path &parent) {
    remove_abandoned_folders(parent);
    // Until the lock is held, another program may take the new folder for an abandoned one.
    for (;;) {
        std::string name = parent / message("{}{}", kPrefix, kRandomPart);
        lock_ = mkdtemp(name.data()) != nullptr ? open_lock(name, O_CREAT) : -1;
        if (lock_ < 0) {
            refuse("cannot write in {}: {}", parent.native(),
                   std::generic_category().message(errno));
        }
        path_ = name;
        // Where the file system has no locks, this fails, and so does any attempt at removal.
        flock(lock_, LOCK_EX);
        if (fs::exists(path_ / kLockName)) {
            return;
        }
        close(lock_);
    }
}

TemporaryFolder::~TemporaryFolder() {
    close(lock_); // NFS cannot remove a folder that has an open file.
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

void remove_abandoned_folders(const fs::path &parent) {
    std::error_code ignored;
    for (const fs::directory_entry &entry : fs::directory_iterator(parent, ignored)) {
        if (is_own_temporary_folder(entry)) {
            remove_if_abandoned(entry);
        }
    }
}

} // namespace sylvite
