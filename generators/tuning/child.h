// Work in a process of its own, which may crash or hang without harm.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace sylvite::tuning {

struct Limits {
    double seconds;
    size_t bytes; // Beyond what the child inherits.
};

struct Outcome {
    bool succeeded = false;
    std::string text; // What the work returned, or why it failed.
};

// Runs them side by side, and returns when all have ended. The caller must have only one thread.
std::vector<Outcome> run_in_children(const std::vector<std::function<std::string()>> &works,
                                     const Limits &limits);

class Stopwatch {
public:
    [[nodiscard]] double seconds() const {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace sylvite::tuning
