#include "apps/filter/page.h"

#include "apps/filter/strip_step.h"
#include "apps/filter/thumbnail.h"
#include "runtime/core/device/device.h"

namespace sylvite {
namespace {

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

} // namespace

void run_on_page(const Chain &chain, const Context &context, bool decodes_fully,
                 io::Conversion &files, Times &times) {
    const FittedChain whole = fitted_to(chain, files.inputs, files.outputs[0]);
    io::InputFile &first = files.inputs[0];
    const bool is_one_on_host =
        files.inputs.size() == 1 && is_host(sylvite_context_device(context));
    const std::optional<Thumbnail> thumbnail =
        is_one_on_host ? make_thumbnail(whole, first, decodes_fully, context, times) : std::nullopt;
    const FittedChain &rest = thumbnail ? thumbnail->rest : whole;
    const bool may_stream = thumbnail || (is_one_on_host && first.has_rows_in_order());
    if (const auto plan = may_stream ? plan_strips(rest) : std::nullopt) {
        files.outputs[0].begin_page(whole.types.back(), whole.meaning, first);
        run_in_strips(
            *plan, std::array{thumbnail ? source_of(thumbnail->picture) : source_of(first)},
            std::array{sink_of(files.outputs[0])}, sylvite_context_threads(context), times);
        return;
    }
    std::vector<Tensor> tensors;
    for (io::InputFile &file : files.inputs) {
        tensors.push_back(thumbnail ? thumbnail->picture
                                    : times.reading.of([&] { return file.read_all(context); }));
    }
    tensors = times.filtering.of([&] { return rest.run(context, std::move(tensors)); });
    for (size_t i = 0; i < tensors.size(); ++i) {
        times.writing.of([&] { files.outputs[i].write_page(tensors[i], whole.meaning, first); });
    }
}

} // namespace sylvite
