// sylvite-filter runs a chain of prebuilt operators on files.
#include "apps/common/command_line.h"
#include "apps/common/picture_flags.h"
#include "apps/filter/completion.h"
#include "apps/filter/folder.h"
#include "runtime/catalogue/description/manual.h"

namespace sylvite {
namespace {

namespace fs = std::filesystem;

constexpr const char *kProgram = "sylvite-filter";

std::string help_on(const std::string &name) {
    const Operator *op = language::operator_named(name);
    require(op != nullptr, "there is no operator called {}{}", name,
            language::suggestion(name, language::operator_names()));
    return operator_help(*op);
}

std::vector<std::string> flags_of(const CLI::App &app) {
    std::vector<std::string> flags;
    for (const CLI::Option *option : app.get_options()) {
        for (const std::string &name : option->get_lnames()) {
            flags.push_back("--" + name);
        }
    }
    return flags;
}

void report_skipped(const Job &job) {
    cli::report_failure(kProgram);
    std::cerr << kProgram << ": skipped " << job.inputs[0].native() << '\n';
}

int filter(CLI::App &app, int argc, char **argv) {
    std::string text;
    std::string format;
    std::string shell;
    Job job;
    JobSettings settings;
    fs::path directory;
    cli::Machine machine;
    bool help = false;
    bool list = false;
    app.description("Runs a chain of operators on PNG, JPEG, TIFF, WebP, .npy and .flo files.");
    app.footer("Examples:\n"
               "  sylvite-filter 'gray | adaptive_threshold(radius=15)' scan.png -o clean.png\n"
               "  sylvite-filter 'resize(scale=0.25)' photos --out-dir small --format jpg");
    app.set_help_flag();
    app.add_flag("-h,--help", help, "Show this, or explain an OPERATOR");
    app.add_flag("--list", list, "List the operators");
    app.add_option("CHAIN", text, "Operators joined by |, with arguments as NAME=VALUE; or ''");
    app.add_option("INPUT", job.inputs, "The first operator's tensors, in order; - is a pipe");
    app.add_option("-o,--output", job.outputs, "A file for each result of the last operator")
        ->allow_extra_args(false)
        ->excludes(app.add_option("--out-dir", directory,
                                  "Run on each INPUT alone, or on a folder's files; write here"));
    app.add_option(
        "--format", format,
        message("Write {}, whatever the extension", join(io::format_names(false), " or ")));
    app.add_option("--quality", settings.encoding.quality,
                   "Of JPEG, by default 90; and of WebP, by default lossless unless its input was "
                   "a lossy WebP")
        ->check(CLI::Range(1, 100));
    app.add_option("--max-pixels", settings.reading.max_pixels, "Refuse a file that claims more")
        ->capture_default_str()
        ->check(CLI::Range(int64_t{1}, int64_t{1} << 50).description(""));
    cli::add_picture_flags(app, settings.reading, settings.encoding);
    app.add_flag("--time", settings.reports_time, "Report each job's time");
    app.add_option("--completion", shell, "Print a script that completes words in this shell")
        ->check(CLI::IsMember({"bash"}));
    machine.add_flags(app);
    app.parse(argc, argv);
    if (help || list || !shell.empty()) {
        std::cout << (list           ? operator_list()
                      : !help        ? bash_completion(flags_of(app))
                      : text.empty() ? app.help()
                                     : help_on(text));
        return 0;
    }
    if (job.inputs.empty() || (job.outputs.empty() && directory.empty())) {
        throw CLI::RequiredError(job.inputs.empty() ? "A CHAIN with an INPUT" : "-o or --out-dir");
    }
    settings.encoding.format = io::format_named(format);
    if (settings.encoding.format == nullptr &&
        (!format.empty() || std::ranges::count(job.outputs, io::kPipe) > 0)) {
        throw CLI::ValidationError("--format", message("{} must be {}",
                                                       format.empty() ? "for a pipe, it" : "it",
                                                       join(io::format_names(false), " or ")));
    }
    if (job.outputs.empty() && std::ranges::count(job.inputs, io::kPipe) > 0) {
        throw CLI::ValidationError("--out-dir", "a pipe has no name to keep: use -o");
    }
    const Chain chain(text);
    const Context context = machine.context();
    const std::vector<Job> jobs =
        job.outputs.empty() ? jobs_for(job.inputs, directory, format) : std::vector{job};
    check_jobs(chain, jobs);
    if (job.outputs.empty()) {
        fs::create_directories(directory);
        return run_jobs(chain, context, jobs, settings, report_skipped) ? 0 : cli::kFailed;
    }
    std::cerr << run_job(chain, context, job, settings);
    return 0;
}

} // namespace
} // namespace sylvite

int main(int argc, char **argv) {
    return sylvite::cli::run_program(
        sylvite::kProgram, [&](CLI::App &app) { return sylvite::filter(app, argc, argv); });
}
