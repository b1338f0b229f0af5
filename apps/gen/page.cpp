#include "apps/gen/page.h"

#include "apps/gen/meanings.h"
#include "apps/jobs/strips.h"
#include "generators/fusion/chunks.h"
#include "runtime/core/device/device.h"
#include "runtime/dispatch/by_name.h"

#include <numeric>
#include <set>

namespace sylvite {
namespace {

using language::Port;

int row_axis(int64_t rank) {
    return rank == 4 ? 1 : 0;
}

std::vector<int64_t> extents_of(const TensorType &type) {
    std::vector<int64_t> shape;
    std::ranges::transform(type.shape(), std::back_inserter(shape), &Size::value);
    return shape;
}

// A grey picture also binds to [h, w], and any picture to [1, h, w, c].
std::vector<int64_t> shape_for(const TensorType &declared, const io::InputFile &file) {
    std::vector<int64_t> shape = extents_of(file.type());
    if (file.format().content == io::Format::Content::array) {
        return shape;
    }
    if (declared.rank == 2 && shape.back() == 1) {
        shape.pop_back();
    } else if (declared.rank == 4) {
        shape.insert(shape.begin(), 1);
    }
    return shape;
}

Tensor read_for(const TensorType &declared, io::InputFile &file) {
    const Tensor tensor = file.read_all();
    return file.format().content == io::Format::Content::array
               ? tensor
               : tensor.as_strided(shape_for(declared, file));
}

// An input that is declared with one channel takes a palette's indices.
void choose_indices(const TensorType &declared, io::InputFile &file) {
    if (!file.stored_palette().colours.empty() &&
        (declared.rank == 2 || (declared.rank > 2 && declared.shape().back().is(1)))) {
        file.keep_indices();
    }
}

std::vector<Meaning> meanings_of(std::span<const io::InputFile> files) {
    std::vector<Meaning> meanings;
    std::ranges::transform(files, std::back_inserter(meanings), &io::InputFile::meaning);
    return meanings;
}

// Some rows, at `data`, of a tensor of this type.
Tensor rows_at(const void *data, const TensorType &type, int64_t rows) {
    std::vector<int64_t> shape = extents_of(type);
    shape[row_axis(type.rank)] = rows;
    return Tensor::view(dtype_of(type.type), data, shape);
}

// [1, h, w, c] becomes [h, w, c].
TensorType without_batch(TensorType type) {
    if (type.rank == 4) {
        std::shift_left(type.extents.begin(), type.extents.end(), 1);
        type.rank = 3;
    }
    return type;
}

} // namespace

PageRunner::PageRunner(const language::Graph &graph, LoadedPipeline loaded,
                       LoadedPipeline::Params params)
    : graph_(graph), loaded_(std::move(loaded)), params_(std::move(params)),
      inputs_(graph.ports_of(PlanValue::Kind::input)),
      outputs_(graph.ports_of(PlanValue::Kind::output)) {
    std::erase_if(outputs_, [](const Port &port) { return !port.refusal.empty(); });
    const TensorType &first = graph[outputs_.at(0).node].type;
    height_ = first.rank >= 2 ? first.extents.at(row_axis(first.rank)) : 1;
    if (height_.is_known()) {
        return;
    }
    const std::map<int64_t, int64_t> overlaps = fusion::chunk_overlaps(graph);
    if (const auto found = overlaps.find(height_.symbol()->index); found != overlaps.end()) {
        halo_ = found->second;
    }
    for (const language::Node &node : graph.nodes) {
        row_period_ =
            std::lcm(row_period_, node.call != nullptr ? node.call->traits.row_period : 1);
    }
}

bool PageRunner::is_cut(const Port &port) const {
    const TensorType &type = graph_[port.node].type;
    return type.rank >= 2 && type.extents.at(row_axis(type.rank)).is(height_);
}

bool PageRunner::can_stream(const io::Conversion &files) const {
    for (size_t i = 0; i < inputs_.size(); ++i) {
        const bool has_height =
            std::ranges::any_of(graph_[inputs_[i].node].type.shape(),
                                [&](const Size &size) { return size.is(height_); });
        if (has_height && !(is_cut(inputs_[i]) && files.inputs[i].has_rows_in_order())) {
            return false;
        }
    }
    return std::ranges::all_of(outputs_, [&](const Port &port) { return is_cut(port); });
}

std::vector<TensorType> PageRunner::output_types(std::span<const Tensor> inputs) const {
    const std::vector<DLTensor> described(inputs.begin(), inputs.end());
    std::vector<const DLTensor *> pointers;
    std::ranges::transform(described, std::back_inserter(pointers),
                           [](const DLTensor &one) { return &one; });
    const std::vector<sylvite_shape> shapes = loaded_.output_shapes(pointers, params_);
    const std::vector<Port> all = graph_.ports_of(PlanValue::Kind::output);
    std::vector<TensorType> types;
    for (size_t i = 0; i < all.size(); ++i) {
        if (all[i].refusal.empty()) {
            TensorType &type = types.emplace_back(graph_[all[i].node].type);
            std::copy_n(shapes[i].shape, type.rank, type.extents.begin());
        }
    }
    return types;
}

bool PageRunner::stream(int threads, io::Conversion &files, Times &times) const {
    // Those that are cut into strips never get any data here. The others, such as a lookup table,
    // are read whole.
    std::vector<Tensor> whole;
    std::vector<RowSource> sources;
    int64_t widest = 0;
    for (size_t i = 0; i < inputs_.size(); ++i) {
        io::InputFile &file = files.inputs[i];
        whole.push_back(Tensor::view(dtype_of(file.type().type), nullptr,
                                     shape_for(graph_[inputs_[i].node].type, file)));
        if (is_cut(inputs_[i])) {
            sources.push_back(source_of(file));
            widest = std::max(widest, row_bytes(file.type()));
        }
    }
    const std::vector<TensorType> results = output_types(whole);
    for (size_t i = 0; i < results.size(); ++i) {
        if (!files.outputs[i].takes_rows_of(results[i]) ||
            row_bytes(without_batch(results[i])) == 0) {
            return false;
        }
        widest = std::max(widest, row_bytes(without_batch(results[i])));
    }
    const int64_t height = without_batch(results[0]).extents[0].value();
    const auto needs = [&](IndexRange wanted) {
        const int64_t top = std::max<int64_t>(wanted.begin - halo_.value_or(0), 0);
        return IndexRange{top / row_period_ * row_period_,
                          std::min(wanted.end + halo_.value_or(0), height)};
    };
    // With no strips, it gives only the shapes.
    const auto inputs_of = [&](const StripPlan::Strips &strips, int64_t rows) {
        std::vector<Tensor> tensors = whole;
        for (size_t i = 0, next = 0; i < tensors.size(); ++i) {
            if (is_cut(inputs_[i])) {
                tensors[i] = rows_at(strips.empty() ? nullptr : strips[next++].row(0),
                                     type_of(whole[i]), rows);
            }
        }
        return tensors;
    };
    const auto new_filter = [&]() -> StripPlan::Filter {
        return [&, buffers = std::make_shared<std::vector<StripBuffer>>(results.size())](
                   sylvite_context *context, const StripPlan::Strips &needed, IndexRange wanted) {
            const IndexRange rows = needs(wanted);
            std::vector<Tensor> outputs;
            StripPlan::Strips kept;
            for (size_t i = 0; i < results.size(); ++i) {
                const StripView made = buffers->at(i).view(without_batch(results[i]), rows.count());
                outputs.push_back(rows_at(made.row(0), results[i], rows.count()));
                // The rows near a cut see a border that is not there, and are dropped.
                kept.push_back(made.part(wanted.begin - rows.begin, wanted.count()));
            }
            loaded_.run(context, inputs_of(needed, rows.count()), params_, outputs);
            return kept;
        };
    };
    const StripPlan plan{.rows = {0, height},
                         .needs = needs,
                         .bytes = [&](IndexRange wanted) { return needs(wanted).count() * widest; },
                         .new_filter = new_filter};
    const std::vector<IndexRange> strips = plan.strips();
    if (strips.size() == 1) {
        return false;
    }
    // The pipeline may ask something of the height that the whole has and a strip lacks.
    std::set<int64_t> heights;
    std::ranges::transform(strips, std::inserter(heights, heights.end()),
                           [&](IndexRange wanted) { return needs(wanted).count(); });
    try {
        for (const int64_t rows : heights) {
            std::ignore = output_types(inputs_of({}, rows));
        }
    } catch (const Error &) {
        return false;
    }

    for (size_t i = 0; i < inputs_.size(); ++i) {
        if (!is_cut(inputs_[i])) {
            whole[i] = times.reading.of(
                [&] { return read_for(graph_[inputs_[i].node].type, files.inputs[i]); });
        }
    }
    const std::vector<Inheritance> inherited =
        meanings_of_outputs(graph_, whole, meanings_of(files.inputs), params_);
    std::vector<RowSink> sinks;
    for (size_t i = 0; i < results.size(); ++i) {
        files.outputs[i].begin_page(results[i], inherited[i].meaning,
                                    files.inputs.at(inherited[i].source));
        sinks.push_back(sink_of(files.outputs[i]));
    }
    run_in_strips(plan, sources, sinks, threads, times);
    return true;
}

void PageRunner::run_whole(const Context &context, io::Conversion &files, Times &times) const {
    std::vector<Tensor> inputs;
    inputs.reserve(inputs_.size());
    for (size_t i = 0; i < inputs_.size(); ++i) {
        inputs.push_back(times.reading.of(
            [&] { return read_for(graph_[inputs_[i].node].type, files.inputs[i]); }));
    }
    const std::vector<Tensor> outputs = loaded_.allocate_outputs(inputs, params_);
    times.filtering.of([&] { loaded_.run(context, inputs, params_, outputs); });
    const std::vector<Inheritance> inherited =
        meanings_of_outputs(graph_, inputs, meanings_of(files.inputs), params_);
    for (size_t i = 0; i < outputs.size(); ++i) {
        times.writing.of([&] {
            files.outputs[i].write_page(outputs[i], inherited[i].meaning,
                                        files.inputs.at(inherited[i].source));
        });
    }
}

void PageRunner::run(const Context &context, io::Conversion &files, Times &times) const {
    for (size_t i = 0; i < inputs_.size(); ++i) {
        choose_indices(graph_[inputs_[i].node].type, files.inputs[i]);
    }
    const bool may_stream = halo_ && is_host(sylvite_context_device(context)) && can_stream(files);
    if (!may_stream || !stream(sylvite_context_threads(context), files, times)) {
        run_whole(context, files, times);
    }
}

} // namespace sylvite
