// Folders for drafts, which do not pile up when a program is interrupted or killed.
#pragma once

#include <filesystem>

namespace sylvite {

// A private folder that is removed with all that is in it. Making one also removes those that were
// abandoned beside it.
class TemporaryFolder {
public:
    explicit TemporaryFolder(
        const std::filesystem::path &parent = std::filesystem::temp_directory_path());
    TemporaryFolder(const TemporaryFolder &) = delete;
    TemporaryFolder &operator=(const TemporaryFolder &) = delete;
    ~TemporaryFolder();

    [[nodiscard]] const std::filesystem::path &path() const { return path_; }

private:
    std::filesystem::path path_;
    int lock_ = -1;
};

// Removes this user's temporary folders in `parent` whose programs have ended.
void remove_abandoned_folders(const std::filesystem::path &parent);

} // namespace sylvite
