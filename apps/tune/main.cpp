// sylvite-tune searches for a faster schedule, and writes it as a record.
#include "apps/common/command_line.h"
#include "apps/common/progress.h"
#include "apps/imageio/files.h"
#include "apps/pipelines/flags.h"
#include "apps/pipelines/libraries.h"
#include "apps/tune/report.h"
#include "apps/tune/subjects.h"
#include "generators/emit/digest.h"
#include "generators/emit/pipeline/migration.h"
#include "generators/fusion/record_keys.h"
#include "generators/tuning/child.h"
#include "runtime/core/cpu.h"

namespace sylvite::tuning {
namespace {

namespace fs = std::filesystem;

struct Options {
    std::string subject, target, result;
    std::vector<std::string> shapes, params, types;
    fs::path output, report, start;
    bool with_gradient = false;
    size_t mebibytes = 8192;
    cli::Machine machine;
    Settings settings;
};

void add_flags(CLI::App &app, Options &options) {
    Settings &settings = options.settings;
    app.description(
        "Finds a faster schedule for a pipeline or a built-in operator on this machine.");
    app.footer("Example:\n  sylvite-tune unsharp.syl --shape image=2160x3840x3 --budget 120 -o "
               "unsharp.json\n"
               "A search that is interrupted goes on when the same command is run again.");
    app.add_option("SUBJECT", options.subject, "A .syl file, or one operator as in a chain")
        ->required();
    app.add_option("-o,--output", options.output, "The record to write")->required();
    app.add_option("--shape", options.shapes,
                   "As in image=2160x3840x3. Name an input again to tune for a mix")
        ->allow_extra_args(false);
    app.add_option("--from", options.start, "A record to start the search at");
    app.add_option("--budget", settings.budget, "Seconds in all")
        ->check(CLI::Range(2.0, 1e6))
        ->capture_default_str();
    app.add_option("--seed", settings.seed, "For the proposals")->capture_default_str();
    app.add_option("--report", options.report, "An HTML page to write");
    app.add_flag("--grad", options.with_gradient, "Tune the pipeline's gradient");
    app.add_option("--param", options.params, "NAME=VALUE, for a pipeline")
        ->allow_extra_args(false);
    app.add_option("--type", options.types,
                   "Of an operator's inputs, in order; the last repeats. By default, u8")
        ->allow_extra_args(false);
    app.add_option(
        "--result", options.result,
        "Of an operator with several, the one whose kernel to tune. By default, the first");
    app.add_option("--target", options.target, "A narrower SIMD level, such as x86-64-avx2");
    const std::map<std::string, Strategy> strategies{{"guided", Strategy::guided},
                                                     {"random", Strategy::random}};
    app.add_option_function<std::string>(
           "--strategy",
           [&settings, strategies](const std::string &name) {
               settings.strategy = strategies.at(name);
           },
           "random is there to be compared with")
        ->check(CLI::IsMember(strategies));
    app.add_option("--trial-seconds", settings.trial_seconds,
                   "The limit on compiling or timing one schedule")
        ->check(CLI::Range(0.1, 1e6))
        ->capture_default_str();
    app.add_option("--trial-memory", options.mebibytes, "Its limit on memory, in MiB")
        ->check(CLI::Range(64, 1 << 30))
        ->capture_default_str();
    options.machine.add_flags(app);
}

Request request_from(const Options &options) {
    const cli::Machine &where = options.machine;
    const std::vector<aot::Machine> machines =
        aot::machines_for(options.target.empty() ? where.target() : options.target);
    const aot::Machine &machine = machines.back();
    require(is_host(where.device) ? !machine.hardware.is_device() &&
                                        machine.hardware.architecture == kHostArchitecture &&
                                        has_simd(machine.hardware.simd)
                                  : machine.name == where.target(),
            "the target is {}, which does not run on this {}", machine.name, name_of(where.device));
    // A driver's threads would not survive a fork, so only children ever open the device.
    const Outcome opened =
        run_in_children({[&] { return to_text(where.context().get() != nullptr); }},
                        {options.settings.trial_seconds, options.settings.trial_bytes})[0];
    require(opened.succeeded, "{}", opened.text);
    return {machine, cli::shapes_from(options.shapes), [where] { return where.context(); }};
}

std::vector<ElementType> types_from(const std::vector<std::string> &names) {
    std::vector<ElementType> types;
    for (const std::string &name : names.empty() ? std::vector<std::string>{"u8"} : names) {
        const std::optional<ElementType> type = element_type(name);
        if (!type) {
            throw CLI::ValidationError("--type", message("{} is no type such as u8 or f32", name));
        }
        types.push_back(*type);
    }
    return types;
}

// The part that is not being tuned stays as it was, if the record there is for the same pipeline.
fusion::ScheduleRecord record_to_update(const Subject &subject,
                                        const std::optional<aot::Pipeline> &pipeline,
                                        const aot::Machine &machine, const fs::path &path) {
    fusion::ScheduleRecord record = subject.record;
    const std::string text =
        is_regular_file(path) ? io::read_file(path, fusion::kMaxRecordBytes + 1) : "";
    fusion::ScheduleRecord old;
    try {
        old = text.empty() ? record : fusion::record_from_json(text);
    } catch (const Error &error) {
        refuse("{} is not a schedule record, and is not replaced: {}", path.native(), error.what());
    }
    if (pipeline && is_made_for(old, *pipeline) && old.target == record.target) {
        // This search replaces the shapes, and the part that it tunes.
        old.shapes.clear();
        (pipeline->gradient ? old.gradient : old.forward) = {};
        fusion::Notes notes;
        old = migrated(old, *pipeline, {machine}, notes);
        std::cerr << fusion::notes_text(path, notes);
        record.forward = old.forward;
        record.gradient = old.gradient;
    }
    return record;
}

GraphSchedule schedule_in(const fs::path &path, const Subject &subject,
                          const std::optional<aot::Pipeline> &pipeline,
                          const aot::Machine &machine) {
    if (pipeline) {
        const fusion::ScheduleRecord record = read_record(path, {*pipeline, "", {machine}});
        return pipeline->gradient ? fusion::numbered(record.gradient, *pipeline->gradient)
                                  : fusion::numbered(record.forward, pipeline->forward);
    }
    const fusion::ScheduleRecord record =
        fusion::record_from_json(io::read_file(path, fusion::kMaxRecordBytes + 1));
    require(record.pipeline == subject.record.pipeline && record.target == subject.record.target,
            "cannot use the schedule {}: it was made for another kernel or target", path.native());
    fusion::Notes notes;
    const GroupSpace kernel = subject.space_at({}).groups.at(0);
    const GroupKnobs knobs = fusion::prebuilt_knobs(record, kernel.stage_keys, notes);
    std::cerr << fusion::notes_text(path, notes);
    return {.groups = {{kernel.root, knobs}}};
}

Result tune_with_progress(const Subject &subject, Settings settings) {
    const cli::Progress progress;
    progress.show(0, "compiling the default");
    settings.on_discard = [&] {
        progress.clear();
        std::cerr << message("starting again: the trials in {} are from another search, or from "
                             "another build of the tuner\n",
                             settings.folder.native());
    };
    settings.on_trial = [&](const Search &search, bool is_resumed) {
        const size_t number = search.trials().size() - 1;
        const Trial &trial = search.trials().back();
        if (is_resumed || !progress.is_on_terminal() || !trial.failure.empty()) {
            progress.clear();
            std::cerr << (is_resumed ? message("resuming after trial {}", number)
                                     : trial_line(number, trial))
                      << '\n';
        }
        progress.show(trial.ended / settings.budget,
                      message("{} of {} s, {} trials, best {}x", std::lround(trial.ended),
                              settings.budget, number,
                              std::round(100 / search.best().relative) / 100));
    };
    return tune(subject, settings);
}

int run_tuner(CLI::App &app, int argc, char **argv) {
    Options options;
    add_flags(app, options);
    app.parse(argc, argv);
    Settings &settings = options.settings;
    settings.folder = fs::absolute(options.output).native() + ".tuning";
    settings.trial_bytes = options.mebibytes << 20;
    settings.threads = options.machine.threads > 0 ? options.machine.threads : available_cpus();
    settings.key = message("{} {} {} {} {} {}", options.with_gradient, join(options.params),
                           join(options.types), name_of(options.machine.device),
                           aot::program_identity(), aot::halide_identity());
    Request request = request_from(options);
    const LoadedPipeline::Params params = cli::params_from(options.params);
    std::optional<aot::Pipeline> pipeline;
    if (options.subject.ends_with(".syl") || fs::exists(options.subject)) {
        require(options.result.empty(),
                "--result is for operators: a pipeline is tuned as a whole");
        pipeline = read_pipeline(options.subject, options.with_gradient);
        // The journal and the compiled trials have node numbers and names, which follow the text.
        for (const language::Source::File &file : pipeline->source.files()) {
            settings.key += aot::text_digest({file.name, pipeline->source.text(file.span)});
        }
        request.shapes = cli::with_sizes(request.shapes, params, pipeline->forward);
    } else {
        require(!options.with_gradient,
                "--grad is for pipelines: tune an operator's gradient by its own name");
        settings.key += options.subject;
    }
    const std::unique_ptr<Subject> subject =
        pipeline
            ? pipeline_subject(*pipeline, request, params)
            : operator_subject(options.subject, types_from(options.types), request, options.result);
    fusion::ScheduleRecord record =
        record_to_update(*subject, pipeline, request.machine, options.output);
    std::vector written{options.output, options.report};
    std::erase(written, fs::path());
    io::require_separate(written, pipeline ? files_of(*pipeline) : std::vector<fs::path>());
    require(options.report.empty() || is_directory(fs::absolute(options.report).parent_path()),
            "there is no folder for {}", options.report.native());

    if (!options.start.empty()) {
        settings.start = schedule_in(options.start, *subject, pipeline, request.machine);
    }

    const Result result = tune_with_progress(*subject, settings);
    (options.with_gradient ? record.gradient : record.forward) =
        subject->keyed(result.finalists[result.winner].schedule);
    io::write_file(options.output, to_json(record));
    std::cout << summary(result);
    if (!options.report.empty()) {
        io::write_file(options.report,
                       html_report(message("{} for {}", options.subject, record.target), result));
    }
    fs::remove_all(settings.folder);
    return 0;
}

} // namespace
} // namespace sylvite::tuning

int main(int argc, char **argv) {
    return sylvite::cli::run_program(
        "sylvite-tune", [&](CLI::App &app) { return sylvite::tuning::run_tuner(app, argc, argv); });
}
