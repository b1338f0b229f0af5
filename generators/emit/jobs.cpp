#include "generators/emit/jobs.h"

#include "runtime/base/error.h"

#include <Halide.h>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

namespace sylvite::aot {
namespace {

bool shows_halide_text() {
    return std::getenv("SYLVITE_DEBUG") != nullptr;
}

Error failure(const std::string &subject) {
    return {SYLVITE_INTERNAL_ERROR,
            message("could not compile {}. Unless memory or disk space ran out, this is a fault in "
                    "Sylvite; SYLVITE_DEBUG=1 shows more",
                    subject)};
}

// Halide's warnings are advice on schedules, which is of no use to whoever compiles a pipeline.
struct QuietReporter : Halide::CompileTimeErrorReporter {
    void warning(const char * /*text*/) override {}
    // NOLINTNEXTLINE(bugprone-std-exception-baseclass): it is what Halide would have thrown.
    [[noreturn]] void error(const char *text) override { throw Halide::CompileError(text); }
};

[[noreturn]] void run_in_child(const Job &job) noexcept {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!shows_halide_text()) {
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    }
    try {
        without_halide_errors(job.subject, job.run);
        std::_Exit(0);
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        std::_Exit(1);
    }
}

} // namespace

void without_halide_errors(const std::string &subject, const std::function<void()> &action) {
    static QuietReporter reporter;
    Halide::set_custom_compile_time_error_reporter(&reporter);
    try {
        action();
    } catch (const Halide::Error &error) {
        if (shows_halide_text()) {
            std::cerr << error.what() << '\n';
        }
        throw failure(subject);
    }
}

void keep_exit_statuses() {
    std::signal(SIGCHLD, SIG_DFL);
}

void run_jobs(const std::vector<Job> &jobs, int at_once) {
    keep_exit_statuses();
    // A child holds the other end of a pipe, which closes when it ends.
    std::vector<pollfd> ends;
    std::vector<std::pair<pid_t, const Job *>> children;
    const Job *failed = nullptr;
    auto next = jobs.begin();
    // Whoever reads Halide's text is shown every failure.
    const auto has_more = [&] {
        return next != jobs.end() && (failed == nullptr || shows_halide_text());
    };
    while (!ends.empty() || has_more()) {
        if (has_more() && std::ssize(ends) < at_once) {
            std::array<int, 2> pipe_ends{};
            const pid_t child = pipe2(pipe_ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
            if (child == 0) {
                run_in_child(*next);
            } else if (child < 0) {
                throw std::system_error(errno, std::generic_category(),
                                        "cannot start the compiler");
            }
            close(pipe_ends[1]);
            ends.push_back({pipe_ends[0], POLLIN, 0});
            children.emplace_back(child, &*next++);
        } else if (poll(ends.data(), ends.size(), -1) > 0) {
            const auto i = std::ranges::find_if(ends, &pollfd::revents) - ends.begin();
            int status = -1;
            waitpid(children[i].first, &status, 0);
            failed = status != 0 ? children[i].second : failed;
            close(ends[i].fd);
            ends.erase(ends.begin() + i);
            children.erase(children.begin() + i);
        }
    }
    if (failed != nullptr) {
        throw failure(failed->subject);
    }
}

} // namespace sylvite::aot
