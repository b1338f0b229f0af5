// The flags that say which files a program reads and writes, and the running of those jobs.
#pragma once

#include "apps/common/command_line.h"
#include "apps/common/picture_flags.h"
#include "apps/jobs/folder.h"

namespace sylvite::cli {

class JobFlags {
public:
    Job given; // The program declares INPUT and -o itself, to fill this.

    // `output` is the program's -o.
    void add_flags(CLI::App &app, CLI::Option *output) {
        output->excludes(
            app.add_option("--out-dir", directory_,
                           "Run on each INPUT alone, or on a folder's files; write here"));
        app.add_option(
            "--format", format_,
            message("Write {}, whatever the extension", join(io::format_names(false), " or ")));
        app.add_option("--quality", settings_.encoding.quality,
                       "Of JPEG, by default 90; and of WebP, by default lossless unless its input "
                       "was a lossy WebP")
            ->check(CLI::Range(1, 100));
        app.add_option("--max-pixels", settings_.reading.max_pixels,
                       "Refuse a file that claims more")
            ->capture_default_str()
            ->check(CLI::Range(int64_t{1}, int64_t{1} << 50).description(""));
        add_picture_flags(app, settings_.reading, settings_.encoding);
        app.add_flag("--time", settings_.reports_time, "Report each job's time");
    }

    // After parsing, refuses flags that do not go together.
    void check() {
        if (is_batch() && (directory_.empty() || given.inputs.empty())) {
            throw CLI::RequiredError(directory_.empty() ? "-o (--output) or --out-dir"
                                                        : "An INPUT");
        }
        settings_.encoding.format = io::format_named(format_);
        if (settings_.encoding.format == nullptr &&
            (!format_.empty() || std::ranges::count(given.outputs, io::kPipe) > 0)) {
            throw CLI::ValidationError(
                "--format", message("{} must be {}", format_.empty() ? "for a pipe, it" : "it",
                                    join(io::format_names(false), " or ")));
        }
        if (is_batch() && std::ranges::count(given.inputs, io::kPipe) > 0) {
            throw CLI::ValidationError("--out-dir", "a pipe has no name to keep: use -o");
        }
    }

    [[nodiscard]] bool is_batch() const { return given.outputs.empty(); }
    [[nodiscard]] bool reports_time() const { return settings_.reports_time; }

    // There is at least one, and all have the same numbers of files.
    [[nodiscard]] std::vector<Job> jobs() const {
        return is_batch() ? jobs_for(given.inputs, directory_, format_) : std::vector{given};
    }

    // Returns the exit status. A batch shares out the threads of `context` between its jobs.
    [[nodiscard]] int run(std::string_view program, const Context &context,
                          std::span<const Job> jobs, const PageWork &work) const {
        if (!is_batch()) {
            std::cerr << run_job(jobs[0], settings_, work);
            return 0;
        }
        std::filesystem::create_directories(directory_);
        const auto report_skipped = [&](const Job &job) {
            report_failure(program);
            std::cerr << program << ": skipped " << job.inputs[0].native() << '\n';
        };
        return run_jobs(context, jobs, settings_, work, report_skipped) ? 0 : kFailed;
    }

private:
    std::filesystem::path directory_;
    std::string format_;
    JobSettings settings_;
};

} // namespace sylvite::cli
