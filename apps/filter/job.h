// One run of a chain, from its input files to its output files.
#pragma once

#include "apps/filter/chain.h"
#include "apps/imageio/conversion.h"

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

// Refuses jobs that do not suit the chain, or that would write one file twice.
void check_jobs(const Chain &chain, std::span<const Job> jobs);

// Writes every output or none. Returns lines for the user: what an output had to leave out, and
// the time if the settings ask for it.
std::string run_job(const Chain &chain, const Context &context, const Job &job,
                    const JobSettings &settings);

} // namespace sylvite
