#include "apps/filter/job.h"

#include "apps/filter/strips.h"

#include <cmath>
#include <map>

namespace sylvite {
namespace {

namespace fs = std::filesystem;

// A palette's indices go through a chain that only copies pixels, if the output can hold them.
FittedChain fitted_to(const Chain &chain, std::span<io::InputFile> files,
                      const io::OutputFile &output) {
    const auto fit = [&] {
        std::vector<TensorType> types;
        std::ranges::transform(files, std::back_inserter(types), &io::InputFile::type);
        return FittedChain(chain, types, files[0].meaning());
    };
    FittedChain fitted = fit();
    if (!fitted.meaning.is_copy || !output.holds_palette_of(files[0])) {
        return fitted;
    }
    files[0].keep_indices();
    return fit();
}

void run_on_page(const Chain &chain, const Context &context, io::Conversion &files, Times &times) {
    const FittedChain fitted = fitted_to(chain, files.inputs, files.outputs[0]);
    io::InputFile &first = files.inputs[0];
    const bool may_stream = files.inputs.size() == 1 && first.has_rows_in_order() &&
                            is_host(sylvite_context_device(context));
    if (const auto plan = may_stream ? StripPlan::of(fitted) : std::nullopt) {
        files.outputs[0].begin_page(fitted.types.back(), fitted.meaning, first);
        run_in_strips(*plan, first, files.outputs[0], sylvite_context_threads(context), times);
        return;
    }
    std::vector<Tensor> tensors;
    for (io::InputFile &file : files.inputs) {
        tensors.push_back(times.reading.of([&] { return file.read_all(context); }));
    }
    tensors = times.filtering.of([&] { return fitted.run(context, std::move(tensors)); });
    for (size_t i = 0; i < tensors.size(); ++i) {
        times.writing.of([&] { files.outputs[i].write_page(tensors[i], fitted.meaning, first); });
    }
}

// Returns what the outputs had to leave out.
std::string run_timed(const Chain &chain, const Context &context, const Job &job,
                      const JobSettings &settings, Times &times) {
    io::Conversion files = times.reading.of([&] {
        return io::Conversion(job.inputs, job.outputs, settings.reading, settings.encoding);
    });
    do {
        run_on_page(chain, context, files, times);
    } while (files.next_page());
    return times.writing.of([&] { return files.commit(); });
}

double milliseconds(const TimeTotal &total) {
    return std::round(total.seconds() * 1e4) / 10;
}

} // namespace

void check_jobs(const Chain &chain, std::span<const Job> jobs) {
    std::map<std::string, const Job *> writers;
    for (const Job &job : jobs) {
        chain.require_inputs(job.inputs.size());
        chain.require_outputs(job.outputs.size());
        require(std::ranges::count(job.inputs, io::kPipe) <= 1,
                "standard input is given twice, but holds one file");
        for (const fs::path &output : job.outputs) {
            const auto [earlier, is_new] = writers.emplace(io::identity_of(output), &job);
            require(is_new, "{} would be written twice, from {} and from {}", output.native(),
                    earlier->second->inputs[0].native(), job.inputs[0].native());
        }
    }
}

std::string run_job(const Chain &chain, const Context &context, const Job &job,
                    const JobSettings &settings) {
    Times times;
    TimeTotal whole;
    const std::string omissions =
        whole.of([&] { return run_timed(chain, context, job, settings, times); });
    return omissions +
           (settings.reports_time
                ? message("{}: {} ms (read {}, filter {}, write {})\n", job.inputs[0].native(),
                          milliseconds(whole), milliseconds(times.reading),
                          milliseconds(times.filtering), milliseconds(times.writing))
                : "");
}

} // namespace sylvite
