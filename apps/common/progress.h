// A bar on standard error that is redrawn in place.
#pragma once

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <string>

namespace sylvite::cli {

// What replaces the terminal's current line by as much of `line` as fits.
inline std::string redrawn(const std::string &line) {
    winsize size{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return '\r' + line.substr(0, size.ws_col > 0 ? size.ws_col - 1 : 79) + "\x1b[K";
}

class Progress {
public:
    Progress() = default;
    Progress(const Progress &) = delete;
    Progress &operator=(const Progress &) = delete;
    ~Progress() { clear(); }

    // Anywhere else, no bar is drawn.
    [[nodiscard]] bool is_on_terminal() const { return is_on_terminal_; }

    void show(double fraction, const std::string &text) const {
        constexpr int kWidth = 24;
        const auto done = static_cast<size_t>(std::clamp(fraction, 0.0, 1.0) * kWidth);
        const std::string line =
            "[" + std::string(done, '#') + std::string(kWidth - done, '-') + "] " + text;
        if (is_on_terminal_) {
            std::cerr << redrawn(line) << std::flush;
        }
    }

    // For a line that stays.
    void clear() const { std::cerr << (is_on_terminal_ ? "\r\x1b[K" : ""); }

private:
    bool is_on_terminal_ = isatty(STDERR_FILENO) != 0;
};

} // namespace sylvite::cli
