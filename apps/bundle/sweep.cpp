// sylvite-sweep checks and times what sylvite-pack-sweep compiled, and keeps the records of the
// schedules that beat the default.
#include "apps/bundle/entries.h"
#include "apps/common/command_line.h"
#include "apps/pipelines/loaded_pipeline.h"
#include "apps/pipelines/temporary_folder.h"
#include "apps/tune/noise.h"
#include "generators/syntax/binding.h"
#include "generators/tuning/measure.h"
#include "runtime/core/context.h"
#include "runtime/dispatch/by_name.h"
#include "runtime/dispatch/invoke.h"

#include <dlfcn.h>

namespace sylvite::sweep {
namespace {

namespace fs = std::filesystem;
using tuning::Loaded;
using tuning::Tensors;

constexpr size_t kRounds = 9;
constexpr double kLeastGain = 1.015; // It is the tuner's.
// A near tie may fall the other way on a device, and a threshold then changes an element wholly.
constexpr double kMostDifferences = 1e-3;

struct Options {
    fs::path folder, records;
    int shrink = 1;
    cli::Machine machine{.device = {kDLCUDA, 0}};
};

template <typename Resize>
Tensors inputs_of(const Entry &entry, const Resize &resize) {
    Tensors inputs;
    for (std::vector<int64_t> shape : entry.shapes) {
        // An input of another length is a table, and keeps its shape.
        if (shape[0] == entry.shapes[0][0]) {
            resize(shape);
        }
        inputs.push_back(tuning::noise(entry.types[inputs.size()], shape, inputs.size()));
    }
    return inputs;
}

Tensors timed_inputs(const Entry &entry, int shrink) {
    // Some calls need the batch or the height to be even, or a multiple of 4.
    return inputs_of(
        entry, [&](auto &shape) { shape[0] = std::max<int64_t>(shape[0] / shrink / 4, 1) * 4; });
}

// Plain loops are slow, so results are checked on small tensors. Their rows stay whole vectors, so
// they take the same kernels, but they end part of the way through a block.
Tensors checked_inputs(const Entry &entry) {
    return inputs_of(entry, [](std::vector<int64_t> &shape) {
        const bool is_batch = shape.size() == 4;
        shape[0] = is_batch ? 4 : 150;
        shape[1] = is_batch ? shape[1] : 592;
    });
}

Loaded pipeline_in(const fs::path &library) {
    const LoadedPipeline loaded(library, kFunction);
    return {[loaded](const Tensors &inputs) { return loaded.allocate_outputs(inputs); },
            [loaded](sylvite_context *context, const Tensors &inputs, const Tensors &outputs,
                     auto * /*seconds*/) { loaded.run(context, inputs, {}, outputs); }};
}

// It has `on_device` in place of the operator's own kernels for devices.
Loaded operator_with(const language::BoundCall &call,
                     const std::vector<PrebuiltKernel> &on_device) {
    return {[call](const Tensors &inputs) {
                return allocate_outputs(*call.op, inputs, call.arguments);
            },
            [call, on_device](sylvite_context *context, const Tensors &inputs,
                              const Tensors &outputs, auto * /*seconds*/) {
                KernelTable table = kernels_of(*call.op);
                table.on_device = on_device;
                apply_into(*call.op, context, inputs, call.arguments, outputs, &table);
            }};
}

// Loads the schedules of one entry.
class Loader : LaunchObserver {
public:
    Loader(const Entry &entry, const Options &options, const Tensors &inputs)
        : folder_(options.folder / entry.name), source_("call", entry.call) {
        if (entry.is_pipeline()) {
            return;
        }
        call_ = language::bind_chain(source_).at(0);
        const std::span<const PrebuiltKernel> built = kernels_of(*call_->op).on_device;
        kernels_.assign(built.begin(), built.end());
        const Context watched = options.machine.context();
        context_or_default(watched).observer = this;
        const Loaded usual = operator_with(*call_, kernels_);
        usual.run(watched, inputs, usual.allocate_outputs(inputs), nullptr);
    }

    [[nodiscard]] Loaded reference() const {
        return call_ ? operator_with(*call_, kernels_) : pipeline_in(folder_ / kReference);
    }

    [[nodiscard]] Loaded candidate(const fs::path &library) const {
        if (!call_) {
            return pipeline_in(library);
        }
        void *handle = dlopen(absolute(library).c_str(), RTLD_NOW);
        require(handle != nullptr, "cannot load {}", library.native());
        void *function = dlsym(handle, message("{}_argv", kFunction).c_str());
        std::vector<PrebuiltKernel> kernels = kernels_;
        const auto replaced = std::ranges::find_if(
            kernels, [&](const PrebuiltKernel &row) { return launched_.contains(row.name); });
        require(function != nullptr && replaced != kernels.end(), "{} has no kernel for this call",
                library.native());
        replaced->functions.fill(reinterpret_cast<KernelFunction *>(function));
        return operator_with(*call_, kernels);
    }

private:
    void on_launch(std::string_view kernel) override { launched_.emplace(kernel); }

    fs::path folder_;
    language::Source source_;
    std::optional<language::BoundCall> call_;
    std::vector<PrebuiltKernel> kernels_;
    std::set<std::string, std::less<>> launched_;
};

struct Contestants {
    std::vector<fs::path> libraries; // The default is first.
    std::vector<Loaded> loaded;
    bool is_any_wrong = false;
};

// Only those that give the reference's results take part.
Contestants contestants_of(const Entry &entry, const Options &options) {
    const tuning::Calls calls{
        {checked_inputs(entry)}, {}, [&] { return options.machine.context(); }};
    const Loader loader(entry, options, calls.timed[0]);
    const TemporaryFolder results;
    tuning::save_results(calls, loader.reference(), results.path());
    const fs::path folder = options.folder / entry.name / options.machine.target();
    Contestants found{{folder / kDefault}, {loader.candidate(folder / kDefault)}};
    const double share = tuning::share_of_differences(calls, found.loaded[0], results.path());
    require(share <= kMostDifferences, "{}% of its result differs from the CPU's", 100 * share);
    if (options.records.empty()) {
        return found;
    }
    for (const fs::path &library : std::set<fs::path>(fs::directory_iterator(folder), {})) {
        if (library.extension() != ".so" || library.filename() == kDefault) {
            continue;
        }
        try {
            const Loaded loaded = loader.candidate(library);
            tuning::require_same_results(calls, loaded, found.loaded[0], results.path());
            found.libraries.push_back(library);
            found.loaded.push_back(loaded);
        } catch (const Error &error) {
            // A device may refuse a large block, and that is no fault.
            found.is_any_wrong |= error.status() != SYLVITE_UNSUPPORTED;
            std::cerr << message("{} is left out: {}\n", library.native(), error.what());
        }
    }
    return found;
}

size_t bytes_of(const Tensors &tensors) {
    size_t bytes = 0;
    std::ranges::for_each(tensors, [&](const Tensor &tensor) { bytes += tensor.bytes(); });
    return bytes;
}

// Returns the cells that say how the others did, and keeps the record of a clear winner.
std::string choose(const Entry &entry, const Options &options, const Contestants &contestants,
                   const tuning::Times &times) {
    std::vector<std::string> speeds;
    size_t winner = 0;
    double best = 1;
    for (size_t i = 1; i < times.size(); ++i) {
        const tuning::Comparison comparison = tuning::compare(times[i], times[0]);
        speeds.push_back(message("{} {}x", contestants.libraries[i].stem().native(),
                                 std::round(100 / comparison.ratio) / 100));
        if (comparison.is_below(1 / kLeastGain) && comparison.ratio < best) {
            winner = i;
            best = comparison.ratio;
        }
    }
    const fs::path record = options.records / (entry.is_pipeline() ? "pipelines" : "prebuilt") /
                            message("{}.{}.json", entry.name, options.machine.target());
    fs::remove(record); // An earlier run may have left it.
    if (winner > 0) {
        fs::create_directories(record.parent_path());
        fs::copy_file(fs::path(contestants.libraries[winner]).replace_extension(".json"), record);
    }
    return message(" {} | {} |", contestants.libraries[winner].stem().native(), join(speeds));
}

// Returns whether every schedule was right.
bool print_row(const Entry &entry, const Options &options) try {
    const Contestants contestants = contestants_of(entry, options);
    const Tensors inputs = timed_inputs(entry, options.shrink);
    const tuning::Times times =
        tuning::race({{inputs}, {}, [&] { return options.machine.context(); }}, contestants.loaded,
                     [](const tuning::Times &so_far) { return so_far[0].size() == kRounds; });
    const double seconds = tuning::median_of(times[0]);
    const size_t moved =
        bytes_of(inputs) + bytes_of(contestants.loaded[0].allocate_outputs(inputs));
    std::cout << message("| {} | {} | {} |{}\n", entry.name, std::round(seconds * 1e6) / 1e3,
                         std::round(static_cast<double>(moved) / seconds / 1e8) / 10,
                         options.records.empty() ? "" : choose(entry, options, contestants, times))
              << std::flush;
    return !contestants.is_any_wrong;
} catch (const Error &error) {
    std::cerr << message("{} failed: {}\n", entry.name, error.what());
    return false;
}

int run_sweep(CLI::App &app, int argc, char **argv) {
    Options options;
    std::string part;
    app.add_option("FOLDER", options.folder, "It has subjects.txt and the candidates")->required();
    app.add_option("NAME", part, "Run the entries whose names contain this");
    app.add_option("--records", options.records,
                   "Try every candidate, and write the winners' records in this folder. Without "
                   "it, only the pipelines' defaults are checked and timed");
    app.add_option("--shrink", options.shrink, "Divide the batches or heights by this")
        ->check(CLI::Range(1, 1024));
    options.machine.add_flags(app);
    app.parse(argc, argv);
    require(!is_host(options.machine.device), "--device is cpu, which sylvite-tune tunes for");
    const bool is_sweep = !options.records.empty();
    std::cout << message("| Name | Default, ms | GB/s |{}\n|---|--:|--:|{}\n",
                         is_sweep ? " Kept | Speed over the default's |" : "",
                         is_sweep ? "---|---|" : "");
    bool is_right = true;
    for (const Entry &entry : read_entries(options.folder / "subjects.txt", part)) {
        if (is_sweep || entry.is_pipeline()) {
            is_right = print_row(entry, options) && is_right;
        }
    }
    return is_right ? 0 : cli::kFailed;
}

} // namespace
} // namespace sylvite::sweep

int main(int argc, char **argv) {
    return sylvite::cli::run_program(
        "sylvite-sweep", [&](CLI::App &app) { return sylvite::sweep::run_sweep(app, argc, argv); });
}
