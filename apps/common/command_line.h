// What the programs' command lines share.
#pragma once

#include "generators/language/source.h"

#include <CLI/CLI.hpp>

#include <csignal>
#include <iostream>

namespace sylvite::cli {

constexpr int kFailed = 1;
constexpr int kBadFlags = 2;

// Prints the exception being handled.
inline void report_failure(std::string_view program) {
    try {
        throw;
    } catch (const language::SourceError &error) {
        std::cerr << error.what() << '\n';
    } catch (const std::bad_alloc &) {
        std::cerr << program << ": out of memory\n";
    } catch (const std::exception &error) {
        std::cerr << program << ": " << error.what() << '\n';
    }
}

// Runs body(app), which declares the flags, parses them and returns the exit status.
template <typename Body>
int run_program(const char *name, const Body &body) noexcept try {
    // A write past the file size limit then fails like any other.
    std::signal(SIGXFSZ, SIG_IGN);
    CLI::App app("", name);
    app.set_version_flag("--version", message("{} {}", name, sylvite_version()));
    try {
        return body(app);
    } catch (const CLI::ParseError &error) {
        return app.exit(error) == 0 ? 0 : kBadFlags;
    }
} catch (...) {
    report_failure(name);
    return kFailed;
}

struct Machine {
    std::string device = "cpu";
    int threads = 0;

    void add_flags(CLI::App &app) {
        app.add_option("--device", device, "Where to run; this version has CPU kernels only")
            ->check(CLI::IsMember({"cpu", "cuda", "opencl"}));
        app.add_option("--threads", threads, "The most threads to use; by default, every CPU")
            ->check(CLI::Range(1, SYLVITE_MAX_THREADS));
    }

    [[nodiscard]] Context context() const {
        require_supported(device == "cpu", "--device is {}, but this version has CPU kernels only",
                          device);
        Context made;
        made.set_threads(threads);
        return made;
    }
};

} // namespace sylvite::cli
