#include "apps/filter/job.h"

#include "apps/filter/strips.h"
#include "runtime/ops/dispatch/by_name.h"

#include <cmath>
#include <map>

namespace sylvite {
namespace {

namespace fs = std::filesystem;

void run_timed(const Chain &written, const Context &context, const Job &job,
               const JobSettings &settings, Times &times) {
    for (const fs::path &path : job.outputs) {
        std::ignore = settings.encoding.format_for(path);
    }
    std::vector<io::InputFile> files;
    std::vector<TensorType> given;
    for (const fs::path &path : job.inputs) {
        times.reading.of([&] { files.emplace_back(path, settings.max_pixels); });
        given.push_back(files.back().type());
    }
    io::InputFile &first = files[0];
    const std::vector<TensorType> types = written.types(given);
    const Chain chain = first.has_alpha() ? written.weighing_by_alpha(types) : written;
    const std::string profile =
        !first.profile().empty() && chain.keeps_colour_space(types) ? first.profile() : "";
    const bool may_stream =
        files.size() == 1 && first.has_rows_in_order() && is_host(sylvite_context_device(context));
    io::FileBatch batch;
    if (const auto plan = may_stream ? StripPlan::of(chain, types) : std::nullopt) {
        io::OutputFile output(batch, job.outputs[0], types.back(), settings.encoding, profile);
        run_in_strips(*plan, first, output, sylvite_context_threads(context), times);
    } else {
        std::vector<Tensor> tensors;
        for (io::InputFile &file : files) {
            tensors.push_back(times.reading.of([&] { return file.read_all(context); }));
        }
        files.clear();
        tensors = times.filtering.of([&] { return chain.run(context, std::move(tensors)); });
        for (size_t i = 0; i < tensors.size(); ++i) {
            times.writing.of([&] {
                io::OutputFile(batch, job.outputs[i], type_of(tensors[i]), settings.encoding,
                               profile)
                    .write_all(tensors[i], context);
            });
        }
    }
    times.writing.of([&] { batch.commit(); });
}

double milliseconds(const TimeTotal &total) {
    return std::round(total.seconds() * 1e4) / 10;
}

} // namespace

void check_jobs(const Chain &chain, std::span<const Job> jobs) {
    std::map<fs::path, const Job *> writers;
    for (const Job &job : jobs) {
        chain.require_inputs(job.inputs.size());
        chain.require_outputs(job.outputs.size());
        require(std::ranges::count(job.inputs, io::kPipe) <= 1,
                "standard input is given twice, but holds one file");
        for (const fs::path &output : job.outputs) {
            const auto [earlier, is_new] =
                writers.emplace(fs::weakly_canonical(fs::absolute(output)), &job);
            require(is_new, "{} would be written twice, from {} and from {}", output.native(),
                    earlier->second->inputs[0].native(), job.inputs[0].native());
        }
    }
}

std::string run_job(const Chain &chain, const Context &context, const Job &job,
                    const JobSettings &settings) {
    Times times;
    TimeTotal whole;
    whole.of([&] { run_timed(chain, context, job, settings, times); });
    return settings.reports_time
               ? message("{}: {} ms (read {}, filter {}, write {})\n", job.inputs[0].native(),
                         milliseconds(whole), milliseconds(times.reading),
                         milliseconds(times.filtering), milliseconds(times.writing))
               : "";
}

} // namespace sylvite
