// A line on a terminal that explains the wait for a slow compile.
#pragma once

#include "apps/common/progress.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace sylvite::cli {

// If standard error is a terminal, this names its subject there once it has lived for a second,
// and clears the line when it goes. Nothing else should write there meanwhile.
class CompileNotice {
public:
    explicit CompileNotice(const std::string &subject) {
        if (isatty(STDERR_FILENO) != 0) {
            waiter_ = std::jthread(wait_and_show, "compiling " + subject + "...");
        }
    }

private:
    // The compiler forks while this thread lives, and its children write to standard error. They
    // would inherit a lock that this held, so it takes none that they can reach.
    static void wait_and_show(const std::stop_token &stop, const std::string &text) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any never;
        never.wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
        if (!stop.stop_requested()) {
            put(redrawn(text));
            never.wait(lock, stop, [] { return false; });
            put(redrawn(""));
        }
    }

    static void put(const std::string &text) {
        std::ignore = write(STDERR_FILENO, text.data(), text.size());
    }

    std::jthread waiter_;
};

} // namespace sylvite::cli
