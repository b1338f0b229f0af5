#include "apps/jobs/folder.h"

#include "apps/common/progress.h"

#include <atomic>
#include <mutex>
#include <thread>

namespace sylvite {
namespace {

namespace fs = std::filesystem;

Paths files_in(const fs::path &folder) {
    Paths files;
    for (const fs::directory_entry &entry : fs::directory_iterator(folder)) {
        // Opening a pipe or a device may wait for ever. A broken link is left to its job to report.
        std::error_code unknown;
        const bool is_special = entry.is_directory(unknown) || entry.is_other(unknown);
        // macOS leaves a hidden ._NAME beside each file on a camera's card.
        if (!is_special && io::format_by_extension(entry) != nullptr &&
            !entry.path().filename().native().starts_with('.')) {
            files.push_back(entry);
        }
    }
    require(!files.empty(), "{} holds no {} file", folder.native(),
            join(io::format_names(false), " or "));
    std::ranges::sort(files);
    return files;
}

} // namespace

std::vector<Job> jobs_for(const Paths &inputs, const fs::path &directory,
                          const std::string &extension) {
    std::vector<Job> jobs;
    for (const fs::path &input : inputs) {
        std::error_code left_to_the_job;
        for (const fs::path &file :
             fs::is_directory(input, left_to_the_job) ? files_in(input) : Paths{input}) {
            fs::path output = directory / file.filename();
            jobs.push_back(
                {{file}, {extension.empty() ? output : output.replace_extension(extension)}});
        }
    }
    return jobs;
}

bool run_jobs(const Context &context, std::span<const Job> jobs, const JobSettings &settings,
              const PageWork &page_work, const std::function<void(const Job &)> &report_failure) {
    const int threads = sylvite_context_threads(context);
    const auto workers = static_cast<int>(std::min<size_t>(threads, jobs.size()));
    context.set_threads((threads + workers - 1) / workers);
    const cli::Progress progress;
    std::mutex printing;
    std::atomic<size_t> next = 0;
    size_t finished = 0;
    bool all_done = true;
    const auto show = [&] {
        progress.show(static_cast<double>(finished) / static_cast<double>(jobs.size()),
                      message("{} of {} files", finished, jobs.size()));
    };
    const auto conclude = [&](const auto &print) {
        const std::scoped_lock lock(printing);
        progress.clear();
        print();
        ++finished;
        show();
    };
    const auto work = [&] {
        for (size_t i = next++; i < jobs.size(); i = next++) {
            try {
                const std::string lines = run_job(jobs[i], settings, page_work);
                conclude([&] { std::cerr << lines; });
            } catch (const std::exception &) {
                conclude([&] {
                    report_failure(jobs[i]);
                    all_done = false;
                });
            }
        }
    };
    show();
    std::vector<std::jthread> others;
    for (int i = 1; i < workers; ++i) {
        others.emplace_back(work);
    }
    work();
    others.clear();
    return all_done;
}

} // namespace sylvite
