#include "generators/tuning/child.h"

#include "generators/emit/jobs.h"
#include "runtime/base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <cstring>
#include <fstream>
#include <system_error>

namespace sylvite::tuning {
namespace {

size_t data_bytes() {
    size_t pages = 0;
    std::ifstream fields("/proc/self/statm");
    for (int field = 0; field < 6; ++field) {
        fields >> pages;
    }
    return pages * getpagesize();
}

[[noreturn]] void work_in_child(const std::function<std::string()> &work, size_t bytes,
                                int pipe) noexcept {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const size_t maximum = data_bytes() + bytes;
    const rlimit memory{maximum, maximum};
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_DATA, &memory);
    setrlimit(RLIMIT_CORE, &no_core);
    if (std::getenv("SYLVITE_DEBUG") == nullptr) {
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    }
    try {
        dprintf(pipe, "%s", work().c_str());
        std::_Exit(0);
    } catch (const std::bad_alloc &) {
        dprintf(pipe, "it ran out of memory");
    } catch (const std::exception &error) {
        dprintf(pipe, "%s", error.what());
    }
    std::_Exit(1);
}

struct Child {
    pid_t id;
    int pipe;
};

Child start(const std::function<std::string()> &work, size_t bytes) {
    std::array<int, 2> ends{};
    const pid_t id = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (id == 0) {
        work_in_child(work, bytes, ends[1]);
    } else if (id < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start a trial");
    }
    close(ends[1]);
    return {id, ends[0]};
}

// Its own children end with it, as they too ask for a signal when their parent dies.
Outcome finish(const Child &child, const Stopwatch &watch, double limit) {
    Outcome outcome;
    bool has_ended = false;
    while (!has_ended) {
        pollfd end{child.pipe, POLLIN, 0};
        const double left = std::clamp(limit - watch.seconds(), 0.0, 1e6);
        const int ready = poll(&end, 1, static_cast<int>(std::ceil(1000 * left)));
        if (ready == 0) {
            kill(child.id, SIGKILL);
            break;
        }
        if (std::array<char, 4096> bytes{}; ready > 0) {
            const ssize_t count = read(child.pipe, bytes.data(), bytes.size());
            outcome.text.append(bytes.data(), std::max<ssize_t>(count, 0));
            has_ended = count == 0;
        }
    }
    close(child.pipe);
    int status = -1;
    waitpid(child.id, &status, 0);
    outcome.succeeded = has_ended && status == 0;
    if (!has_ended) {
        outcome.text = message("it ran past the limit of {} s", std::round(10 * limit) / 10);
    } else if (WIFSIGNALED(status)) {
        outcome.text = message("it crashed: {}", strsignal(WTERMSIG(status)));
    } else if (status != 0 && outcome.text.empty()) {
        outcome.text = message("it crashed: exit status {}", WEXITSTATUS(status));
    }
    return outcome;
}

} // namespace

std::vector<Outcome> run_in_children(const std::vector<std::function<std::string()>> &works,
                                     const Limits &limits) {
    aot::keep_exit_statuses();
    const Stopwatch watch;
    std::vector<Child> children;
    for (const auto &work : works) {
        children.push_back(start(work, limits.bytes));
    }
    std::vector<Outcome> outcomes;
    for (const Child &child : children) {
        outcomes.push_back(finish(child, watch, limits.seconds));
    }
    return outcomes;
}

} // namespace sylvite::tuning
