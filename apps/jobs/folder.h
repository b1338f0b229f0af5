// Runs a chain or a pipeline on many files, several at a time.
#pragma once

#include "apps/jobs/job.h"

namespace sylvite {

// A job for each file, and for each file directly in a folder whose extension names a format.
// Outputs keep their inputs' names, with `extension` unless that is empty.
std::vector<Job> jobs_for(const Paths &inputs, const std::filesystem::path &directory,
                          const std::string &extension);

// A job that fails is reported while its exception is being handled, and the rest go on. Returns
// whether all were done.
bool run_jobs(const Context &context, std::span<const Job> jobs, const JobSettings &settings,
              const PageWork &page_work, const std::function<void(const Job &)> &report_failure);

} // namespace sylvite
