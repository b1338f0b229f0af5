// sylvite-filter runs a chain of prebuilt operators on files.
#include "apps/filter/completion.h"
#include "apps/filter/page.h"
#include "apps/jobs/job_flags.h"
#include "runtime/catalogue/description/manual.h"

namespace sylvite {
namespace {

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

int filter(CLI::App &app, int argc, char **argv) {
    std::string text;
    std::string shell;
    cli::JobFlags files;
    cli::Machine machine;
    bool help = false;
    bool list = false;
    bool decodes_fully = false;
    app.description("Runs a chain of operators on PNG, JPEG, TIFF, WebP, .npy and .flo files.");
    app.footer("Examples:\n"
               "  sylvite-filter 'gray | adaptive_threshold(radius=15)' scan.png -o clean.png\n"
               "  sylvite-filter 'resize(scale=0.25)' photos --out-dir small --format jpg");
    app.set_help_flag();
    app.add_flag("-h,--help", help, "Show this, or explain an OPERATOR");
    app.add_flag("--list", list, "List the operators");
    app.add_option("CHAIN", text, "Operators joined by |, with arguments as NAME=VALUE; or ''");
    app.add_option("INPUT", files.given.inputs,
                   "The first operator's tensors, in order; - is a pipe");
    files.add_flags(app, app.add_option("-o,--output", files.given.outputs,
                                        "A file for each result of the last operator")
                             ->allow_extra_args(false));
    app.add_flag("--full-decode", decodes_fully,
                 "Decode every pixel of a JPEG, even for a thumbnail");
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
    if (files.given.inputs.empty()) {
        throw CLI::RequiredError("A CHAIN with an INPUT");
    }
    files.check();
    const Chain chain(text);
    const Context context = machine.context();
    const std::vector<Job> jobs = files.jobs();
    chain.require_inputs(jobs[0].inputs.size());
    chain.require_outputs(jobs[0].outputs.size());
    check_jobs(jobs);
    return files.run(kProgram, context, jobs, [&](io::Conversion &page, Times &times) {
        run_on_page(chain, context, decodes_fully, page, times);
    });
}

} // namespace
} // namespace sylvite

int main(int argc, char **argv) {
    return sylvite::cli::run_program(
        sylvite::kProgram, [&](CLI::App &app) { return sylvite::filter(app, argc, argv); });
}
