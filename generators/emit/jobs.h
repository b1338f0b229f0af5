// Compiles in child processes: several at once, and with a crash in Halide kept from the parent.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace sylvite::aot {

struct Job {
    std::string subject;
    std::function<void()> run;
};

// Comes before starting a child that will be waited for. A program inherits an ignored SIGCHLD from
// its host, and the system would then discard the child's exit status.
void keep_exit_statuses();

// Throws, naming the subject of one that fails. Halide's own text is shown only if the variable
// SYLVITE_DEBUG is set. The process must have no other thread that uses Halide.
void run_jobs(const std::vector<Job> &jobs, int at_once);

// Runs `action`, with the same treatment of Halide's errors.
void without_halide_errors(const std::string &subject, const std::function<void()> &action);

} // namespace sylvite::aot
