// An entry is a header, the key and the binary. It holds the whole key, so that two keys with one
// hash cannot be confused. It is written under another name first, and so appears whole or not at
// all.
#include "runtime/drivers/binary_cache.h"

#include "runtime/base/cache_folder.h"
#include "runtime/base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <tuple>
#include <vector>

namespace sylvite {
namespace {

// The names of entries and of their drafts start with this. Nothing else is ever removed.
constexpr std::string_view kEntryPrefix = "program-";

struct Header {
    uint64_t key_bytes, binary_hash;
};

uint64_t hash_of(std::string_view bytes) {
    return std::hash<std::string_view>()(bytes);
}

bool is_private(const struct stat &status) {
    return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// std::filesystem would leave the folders' permissions to the umask.
void make_private_folders(const std::string &path) {
    for (size_t end = 0; end != std::string::npos;) {
        end = path.find('/', end + 1);
        mkdir(path.substr(0, end).c_str(), S_IRWXU);
    }
}

struct File {
    int descriptor;

    explicit File(int opened) : descriptor(opened) {}
    File(const File &) = delete;
    File &operator=(const File &) = delete;
    ~File() {
        if (descriptor >= 0) {
            close(descriptor);
        }
    }
};

} // namespace

BinaryCache::BinaryCache(std::string folder, uint64_t most_bytes)
    : folder_(std::move(folder)), most_bytes_(most_bytes) {
    struct stat status{};
    if (!folder_.empty() && lstat(folder_.c_str(), &status) != 0) {
        make_private_folders(folder_);
    }
    if (lstat(folder_.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || !is_private(status)) {
        folder_.clear();
    }
}

BinaryCache BinaryCache::of_user() {
    constexpr uint64_t kMostBytes = uint64_t{256} << 20;
    const std::string parent = cache_folder();
    return {parent.empty() ? "" : message("{}/{}{}", parent, kOpenClCachePrefix, geteuid()),
            kMostBytes};
}

bool BinaryCache::is_writable() const {
    return access(folder_.c_str(), W_OK) == 0;
}

std::string BinaryCache::path_of(std::string_view key) const {
    return folder_ + '/' + std::string(kEntryPrefix) + std::to_string(hash_of(key));
}

std::string BinaryCache::find(std::string_view key) const {
    if (folder_.empty()) {
        return {};
    }
    const File file(open(path_of(key).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    const size_t start = sizeof(Header) + key.size();
    struct stat status{};
    if (file.descriptor < 0 || fstat(file.descriptor, &status) != 0 || !S_ISREG(status.st_mode) ||
        !is_private(status) || std::cmp_less(status.st_size, start) ||
        std::cmp_greater(status.st_size, most_bytes_)) {
        return {};
    }
    std::string entry(status.st_size, '\0');
    if (read(file.descriptor, entry.data(), entry.size()) != status.st_size) {
        return {};
    }
    Header header{};
    std::memcpy(&header, entry.data(), sizeof header);
    std::string binary = entry.substr(start);
    if (header.key_bytes != key.size() || entry.compare(sizeof header, key.size(), key) != 0 ||
        header.binary_hash != hash_of(binary)) {
        return {};
    }
    futimens(file.descriptor, nullptr); // An entry's date is that of its latest use.
    return binary;
}

void BinaryCache::keep(std::string_view key, std::string_view binary) const {
    const Header header{key.size(), hash_of(binary)};
    std::string entry(reinterpret_cast<const char *>(&header), sizeof header);
    entry.append(key).append(binary);
    // Writing past the process's limit on a file's size would end it with a signal.
    rlimit limit{};
    if (folder_.empty() || binary.empty() || getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
        entry.size() > std::min<uint64_t>(most_bytes_, limit.rlim_cur)) {
        return;
    }
    const std::string path = path_of(key);
    std::string draft = path + ".XXXXXX";
    if (const File file(mkostemp(draft.data(), O_CLOEXEC));
        file.descriptor >= 0 &&
        (write(file.descriptor, entry.data(), entry.size()) != std::ssize(entry) ||
         rename(draft.c_str(), path.c_str()) != 0)) {
        unlink(draft.c_str());
    }
    trim();
}

// A draft that an interrupted process left behind ages like an entry.
void BinaryCache::trim() const {
    const std::unique_ptr<DIR, int (*)(DIR *)> folder(opendir(folder_.c_str()), closedir);
    if (folder == nullptr) {
        return;
    }
    std::vector<std::tuple<time_t, long, off_t, std::string>> files;
    while (const dirent *file = readdir(folder.get())) {
        struct stat status{};
        if (std::string_view(file->d_name).starts_with(kEntryPrefix) &&
            fstatat(dirfd(folder.get()), file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
            files.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size,
                               file->d_name);
        }
    }
    std::ranges::sort(files, std::greater());
    uint64_t kept = 0;
    for (const auto &[seconds, nanoseconds, bytes, name] : files) {
        if (kept + bytes <= most_bytes_) {
            kept += bytes;
        } else {
            unlinkat(dirfd(folder.get()), name.c_str(), 0);
        }
    }
}

} // namespace sylvite
