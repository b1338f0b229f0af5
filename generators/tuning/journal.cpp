#include "generators/tuning/journal.h"

#include "apps/imageio/files.h"
#include "generators/fusion/record.h"
#include "runtime/base/error.h"

#include <nlohmann/json.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <fstream>

namespace sylvite::fusion {

void to_json(nlohmann::json &json, const GraphSchedule &schedule) {
    json = nlohmann::json::parse(fusion::to_json(schedule));
}

void from_json(const nlohmann::json &json, GraphSchedule &schedule) {
    schedule = schedule_from_json(json.dump());
}

} // namespace sylvite::fusion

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
    std::string kept = line_of(key);
    std::string line;
    if (std::getline(lines, line) && line + "\n" == kept) {
        while (std::getline(lines, line) && Json::accept(line)) {
            earlier_.push_back(Json::parse(line));
            kept += line + "\n";
        }
    }
    for (const std::filesystem::path &path : std::filesystem::directory_iterator(folder)) {
        if (earlier_.empty() && path != lock) {
            remove_all(path);
        }
    }
    io::write_file(file_, kept);
}

Journal::~Journal() {
    close(lock_);
}

void Journal::add(const Trial &trial) {
    std::ofstream lines(file_, std::ios::app);
    require(static_cast<bool>(lines << line_of(trial) << std::flush), "cannot write {}",
            file_.native());
}

} // namespace sylvite::tuning
