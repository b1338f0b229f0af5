// One run of a chain or a pipeline, from its input files to its output files.
#pragma once

#include "apps/imageio/conversion.h"
#include "apps/jobs/times.h"

#include <functional>

namespace sylvite {

using Paths = std::vector<std::filesystem::path>;

struct Job {
    Paths inputs, outputs;
};

struct JobSettings {
    io::Reading reading;
    io::Encoding encoding;
    bool reports_time = false;
};

// Reads the current page of each input, and writes a page of each output. Several jobs may call it
// at once.
using PageWork = std::function<void(io::Conversion &, Times &)>;

// Refuses jobs that would read standard input twice, or write one file twice.
void check_jobs(std::span<const Job> jobs);

// Writes every output or none. Returns lines for the user: what an output had to leave out, and
// the time if the settings ask for it.
std::string run_job(const Job &job, const JobSettings &settings, const PageWork &work);

} // namespace sylvite
