// The trials so far, on disk, so that a search that was cut short can go on.
#pragma once

#include "generators/tuning/trial.h"

#include <filesystem>

namespace sylvite::tuning {

class Journal {
public:
    // Makes `folder` this search's alone while it lives. What is there under another `key` is
    // removed.
    Journal(const std::filesystem::path &folder, const std::string &key);
    Journal(const Journal &) = delete;
    Journal &operator=(const Journal &) = delete;
    ~Journal();

    [[nodiscard]] bool has_discarded() const { return has_discarded_; }
    // These are the trials of earlier runs. A line that a kill left unfinished is dropped.
    [[nodiscard]] const std::vector<Trial> &earlier() const { return earlier_; }
    void add(const Trial &trial);

private:
    void append(const std::string &line);

    std::filesystem::path file_;
    int lock_ = -1;
    bool has_discarded_ = false;
    std::vector<Trial> earlier_;
};

} // namespace sylvite::tuning
