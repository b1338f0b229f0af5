#include "apps/jobs/job.h"

#include <cmath>
#include <map>

namespace sylvite {
namespace {

// Returns what the outputs had to leave out.
std::string run_timed(const Job &job, const JobSettings &settings, const PageWork &work,
                      Times &times) {
    io::Conversion files = times.reading.of([&] {
        return io::Conversion(job.inputs, job.outputs, settings.reading, settings.encoding);
    });
    do {
        work(files, times);
    } while (files.next_page());
    return times.writing.of([&] { return files.commit(); });
}

double milliseconds(const TimeTotal &total) {
    return std::round(total.seconds() * 1e4) / 10;
}

} // namespace

void check_jobs(std::span<const Job> jobs) {
    std::map<std::string, const Job *> writers;
    for (const Job &job : jobs) {
        require(std::ranges::count(job.inputs, io::kPipe) <= 1,
                "standard input is given twice, but holds one file");
        for (const std::filesystem::path &output : job.outputs) {
            const auto [earlier, is_new] = writers.emplace(io::identity_of(output), &job);
            require(is_new, "{} would be written twice, from {} and from {}", output.native(),
                    earlier->second->inputs[0].native(), job.inputs[0].native());
        }
    }
}

std::string run_job(const Job &job, const JobSettings &settings, const PageWork &work) {
    Times times;
    TimeTotal whole;
    const std::string omissions = whole.of([&] { return run_timed(job, settings, work, times); });
    return omissions +
           (settings.reports_time
                ? message("{}: {} ms (read {}, filter {}, write {})\n", job.inputs[0].native(),
                          milliseconds(whole), milliseconds(times.reading),
                          milliseconds(times.filtering), milliseconds(times.writing))
                : "");
}

} // namespace sylvite
