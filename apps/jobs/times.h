// Where a job's time goes. Threads add to the same totals.
#pragma once

#include <atomic>
#include <chrono>

namespace sylvite {

class TimeTotal {
public:
    template <typename Action>
    auto of(const Action &action) {
        const Adding adding{seconds_};
        return action();
    }

    [[nodiscard]] double seconds() const { return seconds_; }

private:
    struct Adding {
        using Clock = std::chrono::steady_clock;

        std::atomic<double> &total;
        Clock::time_point start = Clock::now();

        ~Adding() { total += std::chrono::duration<double>(Clock::now() - start).count(); }
    };

    std::atomic<double> seconds_ = 0;
};

struct Times {
    TimeTotal reading, filtering, writing;
};

} // namespace sylvite
