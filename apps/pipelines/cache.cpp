// An entry is a shared library followed by its checksum, which the dynamic loader ignores. Being
// one file, it appears whole or not at all.
#include "apps/pipelines/cache.h"

#include "apps/imageio/files.h"
#include "apps/pipelines/temporary_folder.h"
#include "generators/emit/digest.h"
#include "runtime/base/cache_folder.h"
#include "runtime/base/error.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace sylvite {
namespace {

namespace fs = std::filesystem;
using aot::content_digest;
using aot::kDigestLength;

// While it lives, what this process and its children create is for their user alone.
class PrivateUmask {
public:
    PrivateUmask() = default;
    PrivateUmask(const PrivateUmask &) = delete;
    PrivateUmask &operator=(const PrivateUmask &) = delete;
    ~PrivateUmask() { umask(previous_); }

private:
    mode_t previous_ = umask(S_IRWXG | S_IRWXO);
};

// Users who share a folder cannot read each other's entries, so each has names of their own.
std::string entry_name(const std::string &key) {
    return content_digest(message("user {}\n{}", geteuid(), key)) + ".so";
}

bool belongs_to_cache(const fs::directory_entry &entry) {
    const fs::path name = entry.path().filename();
    return name.native().starts_with(".sylvite-") ||
           name.native().starts_with(kOpenClCachePrefix) ||
           (name.extension() == ".so" && name.stem().native().size() == kDigestLength);
}

// A folder that serves other purposes too, such as /tmp, keeps its permissions.
void close_to_others(const fs::path &folder) {
    struct stat status{};
    std::error_code ignored;
    if (stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid() &&
        (status.st_mode & (S_IRWXG | S_IRWXO)) != 0 && (status.st_mode & S_ISVTX) == 0 &&
        std::ranges::all_of(fs::directory_iterator(folder, ignored), belongs_to_cache)) {
        chmod(folder.c_str(), status.st_mode & S_IRWXU);
    }
}

// It covers the name as well, so that one entry cannot pass for another.
std::string checksum(const fs::path &entry, std::string_view library) {
    return content_digest(entry.filename().native() + content_digest(library));
}

bool is_sound(const fs::path &entry) {
    struct stat status{};
    if (lstat(entry.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0 ||
        access(entry.c_str(), R_OK) != 0) {
        return false;
    }
    const std::string content = io::read_file(entry);
    return content.size() > kDigestLength &&
           content.ends_with(checksum(entry, {content.data(), content.size() - kDigestLength}));
}

} // namespace

fs::path cached_file(const std::string &key, const std::function<void(const fs::path &)> &make) {
    const fs::path folder = cache_folder();
    require(!folder.empty(),
            "there is no folder for compiled pipelines: set SYLVITE_CACHE or HOME");
    fs::path entry = folder / entry_name(key);
    close_to_others(folder);
    if (is_sound(entry)) {
        remove_abandoned_folders(folder);
        return entry;
    }
    const PrivateUmask mask;
    std::error_code error;
    fs::create_directories(folder, error);
    require(!error, "cannot keep compiled pipelines in {}: {}; set SYLVITE_CACHE", folder.native(),
            error.message());
    const TemporaryFolder drafts(folder);
    const fs::path draft = drafts.path() / "entry.so";
    make(draft);
    const std::string library = io::read_file(draft);
    io::write_file(draft, library + checksum(entry, library));
    // A default access control list on the folder overrides the umask.
    fs::permissions(draft, fs::perms::owner_read | fs::perms::owner_write, error);
    fs::rename(draft, entry);
    return entry;
}

} // namespace sylvite
