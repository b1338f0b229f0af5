// One run of a chain, from its input files to its output files.
#pragma once

#include "apps/filter/chain.h"
#include "apps/imageio/output_file.h"

namespace sylvite {

using Paths = std::vector<std::filesystem::path>;

struct Job {
    Paths inputs, outputs;
};

struct JobSettings {
    io::Encoding encoding;
    int64_t max_pixels = io::kDefaultMaxPixels;
    bool reports_time = false;
};

// Refuses jobs that do not suit the chain, or that would write one file twice.
void check_jobs(const Chain &chain, std::span<const Job> jobs);

// Writes every output or none. Returns a line about its time, if the settings ask for one.
std::string run_job(const Chain &chain, const Context &context, const Job &job,
                    const JobSettings &settings);

} // namespace sylvite
