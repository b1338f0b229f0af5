// What the programs' command lines share.
#pragma once

#include "generators/graph/source.h"
#include "runtime/core/device/device.h"

#include <CLI/CLI.hpp>

#include <csignal>
#include <iostream>
#include <optional>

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
    int status = 0;
    try {
        status = body(app);
    } catch (const CLI::ParseError &error) {
        status = app.exit(error) == 0 ? 0 : kBadFlags;
    }
    if (!std::cout.flush()) {
        refuse("cannot write standard output: {}", std::generic_category().message(errno));
    }
    return status;
} catch (...) {
    report_failure(name);
    return kFailed;
}

// From cpu, cuda or opencl, and for the last two perhaps a colon and a number.
inline std::optional<DLDevice> device_named(const std::string &text) {
    const size_t colon = std::min(text.find(':'), text.size());
    const std::string kind = text.substr(0, colon);
    int index = 0;
    if (text == "cpu") {
        return kHost;
    }
    if ((kind != "cuda" && kind != "opencl") ||
        (colon < text.size() &&
         (colon + 1 == text.size() || !CLI::detail::lexical_cast(text.substr(colon + 1), index)))) {
        return std::nullopt;
    }
    return DLDevice{kind == "cuda" ? kDLCUDA : kDLOpenCL, index};
}

inline std::string device_list() {
    std::string text = message("{:<10} {} threads\n", "cpu", sylvite_context_threads(nullptr));
    for (const sylvite_device_info &info : devices()) {
        text += message("{:<10} {}, {} MiB\n", name_of(info.device), info.name, info.memory >> 20);
    }
    return text;
}

struct Machine {
    DLDevice device = kHost;
    int threads = 0;

    void add_flags(CLI::App &app) {
        app.add_option_function<std::string>(
            "--device",
            [this](const std::string &text) {
                const std::optional<DLDevice> named = device_named(text);
                if (!named) {
                    throw CLI::ValidationError(
                        "--device",
                        message("{} is not cpu, cuda, opencl, cuda:N or opencl:N", text));
                }
                device = *named;
            },
            "Where to run: cpu, cuda or opencl, or one of several as in cuda:1");
        app.add_option("--threads", threads, "The most threads to use; by default, every CPU")
            ->check(CLI::Range(1, SYLVITE_MAX_THREADS));
        app.add_flag_callback(
            "--list-devices",
            [] {
                std::cout << device_list();
                throw CLI::Success();
            },
            "List the devices");
    }

    // What to compile a pipeline for, to run it here.
    [[nodiscard]] std::string target() const {
        return is_host(device) ? "host" : device.device_type == kDLCUDA ? "cuda" : "opencl";
    }

    [[nodiscard]] Context context() const {
        Context made;
        made.set_device(device);
        made.set_threads(threads);
        return made;
    }
};

} // namespace sylvite::cli
