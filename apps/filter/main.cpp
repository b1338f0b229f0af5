// sylvite-filter runs a chain of prebuilt operators on files.
#include "apps/common/command_line.h"
#include "apps/filter/chain.h"
#include "apps/imageio/tensor_file.h"
#include "runtime/ops/description/manual.h"

#include <map>

namespace sylvite {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

constexpr const char *kProgram = "sylvite-filter";

struct Job {
    Paths inputs, outputs;
};

void check_jobs(const Chain &chain, const std::vector<Job> &jobs) {
    std::map<fs::path, const Job *> writers;
    for (const Job &job : jobs) {
        chain.require_inputs(job.inputs.size());
        chain.require_outputs(job.outputs.size());
        for (const fs::path &output : job.outputs) {
            const auto [earlier, is_new] =
                writers.emplace(fs::weakly_canonical(fs::absolute(output)), &job);
            require(is_new, "{} would be written twice, from {} and from {}", output.native(),
                    earlier->second->inputs[0].native(), job.inputs[0].native());
        }
    }
}

void run_job(const Chain &chain, const Context &context, const Job &job) {
    io::require_writable(job.outputs);
    std::vector<Tensor> inputs;
    inputs.reserve(job.inputs.size());
    for (const fs::path &path : job.inputs) {
        inputs.push_back(io::load(path).tensor);
    }
    io::save(chain.run(context, std::move(inputs)), job.outputs);
}

// A file that fails is reported, and the rest go on.
int run_folder(const Chain &chain, const Context &context, const Paths &files,
               const fs::path &directory) {
    std::vector<Job> jobs;
    for (const fs::path &file : files) {
        jobs.push_back({{file}, {directory / file.filename()}});
    }
    check_jobs(chain, jobs);
    fs::create_directories(directory);
    int status = 0;
    for (const Job &job : jobs) {
        try {
            run_job(chain, context, job);
        } catch (const std::exception &) {
            cli::report_failure(kProgram);
            std::cerr << kProgram << ": skipped " << job.inputs[0].native() << '\n';
            status = cli::kFailed;
        }
    }
    return status;
}

std::string help_on(const std::string &name) {
    const Operator *op = language::operator_named(name);
    require(op != nullptr, "there is no operator called {}{}", name,
            language::suggestion(name, language::operator_names()));
    return operator_help(*op);
}

int filter(CLI::App &app, int argc, char **argv) {
    std::string text;
    Job job;
    fs::path directory;
    cli::Machine machine;
    bool help = false;
    bool list = false;
    app.description("Runs a chain of operators on PNG, .npy and .flo files.");
    app.footer("Example:\n  sylvite-filter 'gray | adaptive_threshold(radius=15)' scan.png "
               "-o clean.png");
    app.set_help_flag();
    app.add_flag("-h,--help", help, "Show this, or explain an OPERATOR");
    app.add_flag("--list", list, "List the operators");
    app.add_option("CHAIN", text, "Operators joined by |, with arguments as NAME=VALUE");
    app.add_option("INPUT", job.inputs, "The first operator's tensors, in order");
    app.add_option("-o,--output", job.outputs, "A file for each result of the last operator")
        ->allow_extra_args(false)
        ->excludes(
            app.add_option("--out-dir", directory, "Run on each INPUT alone, and write here"));
    machine.add_flags(app);
    app.parse(argc, argv);
    if (help || list) {
        std::cout << (list ? operator_list() : text.empty() ? app.help() : help_on(text));
        return 0;
    }
    if (job.inputs.empty() || (job.outputs.empty() && directory.empty())) {
        throw CLI::RequiredError(job.inputs.empty() ? "A CHAIN with an INPUT" : "-o or --out-dir");
    }
    const Chain chain(text);
    if (job.outputs.empty()) {
        return run_folder(chain, machine.context(), job.inputs, directory);
    }
    check_jobs(chain, {job});
    run_job(chain, machine.context(), job);
    return 0;
}

} // namespace
} // namespace sylvite

int main(int argc, char **argv) {
    return sylvite::cli::run_program(
        sylvite::kProgram, [&](CLI::App &app) { return sylvite::filter(app, argc, argv); });
}
