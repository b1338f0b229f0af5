// sylvite-gen compiles a pipeline to a library, runs it on files, or explains its schedule.
#include "apps/gen/compile_notice.h"
#include "apps/gen/page.h"
#include "apps/jobs/job_flags.h"
#include "apps/pipelines/flags.h"
#include "apps/pipelines/libraries.h"
#include "generators/emit/pipeline/c_header.h"
#include "generators/emit/pipeline/decisions.h"
#include "generators/emit/pipeline/explain.h"
#include "generators/emit/pipeline/graphviz.h"
#include "generators/fusion/record.h"

namespace sylvite {
namespace {

namespace fs = std::filesystem;

constexpr const char *kProgram = "sylvite-gen";

struct Options {
    fs::path file;
    bool with_gradient = false, shows_passes = false;
    Paths schedules, optional_schedules;
    std::string target = "cpu";
    std::string name;
    fs::path directory, depfile, dot, saved_schedule;
    std::vector<std::string> params, shapes;
    cli::JobFlags files;
    cli::Machine machine;
};

aot::Compilation compilation_of(const aot::Pipeline &pipeline, const std::string &name,
                                const std::string &target, const Options &options) {
    aot::Compilation compilation{pipeline, name, aot::machines_for(target)};
    for (const fs::path &path : options.schedules) {
        compilation.records.push_back(read_record(path, compilation));
    }
    for (const fs::path &path : options.optional_schedules) {
        try {
            compilation.records.push_back(read_record(path, compilation));
        } catch (const Error &error) {
            std::cerr << kProgram << ": " << error.what() << "; using the default\n";
        }
    }
    return compilation;
}

aot::Pipeline read_with_notice(const Options &options) {
    const cli::CompileNotice notice(options.file.filename());
    return read_pipeline(options.file, options.with_gradient);
}

void compile(const Options &options) {
    const aot::Pipeline pipeline = read_with_notice(options);
    const std::string name =
        aot::function_name(options.name.empty() ? options.file.stem().native() : options.name);
    const aot::Compilation compilation = compilation_of(pipeline, name, options.target, options);
    const cli::CompileNotice notice(options.file.filename());
    write_static_library(compilation, options.directory, options.depfile);
}

LoadedPipeline load(const aot::Pipeline &pipeline, const Options &options) {
    const aot::Compilation compilation =
        compilation_of(pipeline, "pipeline", options.machine.target(), options);
    const cli::CompileNotice notice(options.file.filename());
    return {cached_library(compilation), options.with_gradient ? "pipeline_grad" : "pipeline"};
}

// A gradient that does not exist takes no file.
void require_files(const language::Graph &graph, PlanValue::Kind kind, const Paths &files,
                   bool is_batch) {
    std::vector<std::string> names;
    std::string refusals;
    for (const language::Port &port : graph.ports_of(kind)) {
        if (port.refusal.empty()) {
            names.push_back(port.name);
        } else {
            refusals += message("; {} cannot be computed: {}", port.name, port.refusal);
        }
    }
    require(!is_batch || names.size() == 1,
            "--out-dir needs a pipeline with one {}, but this has {}",
            kind == PlanValue::Kind::input ? "input" : "output", join(names, " and "));
    require(files.size() == names.size(), "the pipeline needs {} file for {}, but got {}{}",
            kind == PlanValue::Kind::input ? "an input" : "an -o", join(names, " and "),
            files.size(), refusals);
}

// Otherwise each file of a batch would fail for the same reason.
void require_params(const language::Graph &graph, const LoadedPipeline::Params &params) {
    std::ignore = cli::with_sizes({}, params, graph);
    for (const language::Port &port : graph.ports_of(PlanValue::Kind::param)) {
        require(params.contains(port.name) || !std::isnan(port.fallback),
                "the param {} has no default, so it must be given", port.name);
    }
}

// Returns the exit status.
int run(const Options &options) {
    const cli::JobFlags &files = options.files;
    const LoadedPipeline::Params params = cli::params_from(options.params);
    const Context context = options.machine.context();
    const aot::Pipeline pipeline = read_with_notice(options);
    const language::Graph &graph =
        pipeline.built_gradient ? *pipeline.built_gradient : pipeline.built_forward;
    const std::vector<Job> jobs = files.jobs();
    require_files(graph, PlanValue::Kind::input, jobs[0].inputs, files.is_batch());
    require_files(graph, PlanValue::Kind::output, jobs[0].outputs, files.is_batch());
    check_jobs(jobs);
    Paths outputs;
    for (const Job &job : jobs) {
        std::ranges::copy(job.outputs, std::back_inserter(outputs));
    }
    io::require_separate(outputs, files_of(pipeline));
    if (files.is_batch()) {
        require_params(graph, params);
    }
    // A lone job opens its files first, so that a wrong name is not reported after a long compile.
    // The compiler forks, so it must be done before a batch starts its threads.
    std::optional<PageRunner> runner;
    const auto compiled = [&]() -> const PageRunner & {
        return runner ? *runner : runner.emplace(graph, load(pipeline, options), params);
    };
    if (files.is_batch() || files.reports_time()) {
        compiled();
    }
    return files.run(kProgram, context, jobs, [&](io::Conversion &page, Times &times) {
        compiled().run(context, page, times);
    });
}

void explain(const Options &options) {
    const aot::Pipeline pipeline = read_pipeline(options.file, options.with_gradient);
    Paths outputs{options.dot, options.saved_schedule};
    std::erase(outputs, fs::path());
    io::require_separate(outputs, files_of(pipeline));
    if (!options.dot.empty()) {
        io::require_separate(std::array{options.dot}, options.schedules);
    }
    const aot::Compilation compilation = compilation_of(
        pipeline, "pipeline", options.target == "cpu" ? "host" : options.target, options);
    const NamedShapes shapes = cli::with_sizes(cli::shapes_from(options.shapes),
                                               cli::params_from(options.params), pipeline.forward)
                                   .back();
    if (options.shows_passes) {
        std::cout << aot::explain_passes(compilation);
    }
    std::cout << aot::explain(compilation, shapes);
    if (!options.dot.empty()) {
        io::write_file(options.dot, aot::graphviz(compilation));
    }
    if (!options.saved_schedule.empty()) {
        io::write_file(options.saved_schedule, fusion::to_json(aot::full_record(compilation)));
    }
}

int generate(CLI::App &app, int argc, char **argv) {
    Options options;
    app.description("Turns a .syl pipeline into fused, scheduled code.");
    app.require_subcommand(1);
    const auto command = [&](const char *name, const char *purpose) {
        CLI::App *added = app.add_subcommand(name, purpose);
        added->option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::Throw);
        added->add_option("FILE", options.file, "The pipeline")->required();
        added->add_option("--schedule", options.schedules, "A schedule record to use")
            ->allow_extra_args(false);
        return added;
    };
    constexpr const char *kTargets = "cpu (every SIMD level), host, x86-64, arm64, cuda, opencl or "
                                     "a Halide target; or several, as in cpu,cuda";

    CLI::App *compiling = command("compile", "Write libNAME.a, NAME.h and the runtime core");
    compiling->add_option("-o,--output", options.directory, "The folder to write to")->required();
    compiling->add_option("--target", options.target, kTargets);
    compiling->add_flag("--grad", options.with_gradient, "Also write NAME_grad");
    compiling->add_option("--name", options.name, "NAME; by default, the file's");
    compiling->add_option("--depfile", options.depfile,
                          "Write a rule for Make here, which names the pipeline's files");
    compiling
        ->add_option("--try-schedule", options.optional_schedules,
                     "A record to use if it applies, and otherwise to report")
        ->allow_extra_args(false);

    CLI::App *running = command("run", "Compile if need be, and run on files");
    running->add_option("INPUT", options.files.given.inputs,
                        "A file for each input, in order; - is a pipe");
    options.files.add_flags(*running,
                            running->add_option("-o,--output", options.files.given.outputs,
                                                "A file for each output, in order"));
    running->add_option("--param", options.params, "NAME=VALUE")->allow_extra_args(false);
    running->add_flag("--grad", options.with_gradient,
                      "Run the gradient: a file for each float output follows the inputs");
    options.machine.add_flags(*running);

    CLI::App *explaining = command("explain", "Print the groups, tile sizes and scratch memory");
    explaining->add_option("--target", options.target, kTargets);
    explaining->add_flag("--grad", options.with_gradient, "Explain the gradient too");
    explaining->add_flag("--passes", options.shows_passes, "First print the graph after each pass");
    explaining->add_option("--shape", options.shapes, "An input's shape, as in image=2160x3840x3")
        ->allow_extra_args(false);
    explaining->add_option("--param", options.params, "The value of a size, as in side=512")
        ->allow_extra_args(false);
    explaining->add_option("--dot", options.dot, "Write the graph here, for Graphviz");
    explaining->add_option("--save-schedule", options.saved_schedule,
                           "Write the schedule here, as a record");
    app.parse(argc, argv);
    if (running->parsed()) {
        options.files.check();
        return run(options);
    }
    (compiling->parsed() ? compile : explain)(options);
    return 0;
}

} // namespace
} // namespace sylvite

int main(int argc, char **argv) {
    return sylvite::cli::run_program(
        sylvite::kProgram, [&](CLI::App &app) { return sylvite::generate(app, argc, argv); });
}
