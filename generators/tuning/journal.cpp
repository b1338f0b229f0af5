#include "generators/tuning/journal.h"

#include "generators/fusion/record.h"
#include "runtime/base/error.h"

#include <nlohmann/json.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <fstream>

namespace sylvite {

void to_json(nlohmann::json &json, const GraphSchedule &schedule) {
    json = nlohmann::json::parse(fusion::to_json(schedule));
}

void from_json(const nlohmann::json &json, GraphSchedule &schedule) {
    schedule = fusion::schedule_from_json(json.dump());
}

} // namespace sylvite

namespace sylvite::tuning {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, change, direction, schedule, is_rival, failure, ratio,
                                   relative, is_best, group_seconds, ended)

namespace {

using Json = nlohmann::json;

std::string line_of(const Json &value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace

Journal::Journal(const std::filesystem::path &folder, const std::string &key)
    : file_(folder / "trials.jsonl") {
    const std::filesystem::path lock = folder / "lock";
    std::error_code error;
    require(create_directory(folder, error) || error || exists(lock) || is_empty(folder),
            "{} is in the way of the tuner's own folder", folder.native());
    require(!error, "cannot write in {}: {}", folder.parent_path().native(), error.message());
    // Children do not inherit this kind of lock, and so cannot keep it after a kill.
    lock_ = open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lockf(lock_, F_TLOCK, 0) != 0) {
        close(lock_);
        refuse("another tuner is using {}", folder.native());
    }
    std::ifstream lines(file_);
    std::string line;
    const auto read_whole_line = [&] { return std::getline(lines, line) && !lines.eof(); };
    const bool is_same_search = read_whole_line() && line + "\n" == line_of(key);
    size_t kept_bytes = line.size() + 1;
    while (is_same_search && read_whole_line() && Json::accept(line)) {
        earlier_.push_back(Json::parse(line));
        kept_bytes += line.size() + 1;
    }
    has_discarded_ = !is_same_search && read_whole_line();
    if (!earlier_.empty()) {
        resize_file(file_, kept_bytes);
        return;
    }
    for (const std::filesystem::path &path : std::filesystem::directory_iterator(folder)) {
        if (path != lock) {
            remove_all(path);
        }
    }
    append(line_of(key));
}

Journal::~Journal() {
    close(lock_);
}

void Journal::add(const Trial &trial) {
    append(line_of(trial));
}

void Journal::append(const std::string &line) {
    std::ofstream lines(file_, std::ios::app);
    require(static_cast<bool>(lines << line << std::flush), "cannot write {}", file_.native());
}

} // namespace sylvite::tuning
