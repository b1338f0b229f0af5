#include "schedules/gpu/vectors/thread.h"

#include "schedules/lowering/gpu_division.h"

#include <ranges>

namespace sylvite::gpu::vectors {
namespace {

using Halide::Int;

ir::Stmt in_turn(const std::vector<ir::Stmt> &statements) {
    return statements.empty() ? ir::Evaluate::make(0) : ir::Block::make(statements);
}

ir::Stmt serial_loop(const std::string &name, const Expr &extent, const ir::Stmt &body) {
    return ir::For::make(name, 0, extent, ir::ForType::Serial, Halide::Partition::Never,
                         Halide::DeviceAPI::None, body);
}

Expr variable(const std::string &name) {
    return ir::Variable::make(Int(32), name);
}

int channels_of(const Tensor &tensor) {
    return static_cast<int>(literal(tensor.sizes.channels).value_or(0));
}

ir::Stmt carry(int number, const Expr &value) {
    return ir::Store::make(Sequence::register_of(number), value, 0, {}, ir::const_true(), {});
}

} // namespace

Thread::Thread(const StagedOutput &output, VectorShape image, ThreadShape shape,
               SimplifiedDefinitions &simplified)
    : image_(std::move(image)), shape_(shape) {
    Tensor &result = image_.result;
    assume_sizes(result);
    if (result.lanes == 0) {
        throw Unsuited();
    }
    values_.assume_multiple(result.sizes.width, image_.pixel);
    for (Tensor &input : image_.inputs) {
        assume_sizes(input);
    }
    for (const Tensor &tensor : image_.inputs) {
        for (const Expr &size :
             {tensor.sizes.width, tensor.sizes.height, tensor.sizes.channels, tensor.sizes.batch}) {
            if (tensor.lanes > 0) {
                values_.assume_at_least(size, 1);
            }
        }
    }
    values_.assume_at_least(result.sizes.width, image_.least_width * image_.pixel);

    const auto counter = [&](unsigned varies, const Expr &extent) {
        return literal(extent) == 1 && !counters_.empty()
                   ? Expr(0)
                   : counters_.emplace_back(values_.counter(varies, extent), extent).first;
    };
    const Image &sizes = result.sizes;
    const bool runs_along_c = result.storage == Storage::interleaved;
    const Expr vector =
        counter(kWithVector, (runs_along_c ? sizes.channels : sizes.width) / shape.lanes);
    const Expr first = values_.of(vector * shape.lanes);
    corner_[0] = runs_along_c ? counter(kWithThread, sizes.width) : first;
    counted_before_band_ = counters_.size();
    corner_[2] = runs_along_c          ? first
                 : image_.holds_pixels ? Expr(0)
                                       : counter(kWithThread, sizes.channels);
    corner_[3] = counter(kWithThread, sizes.batch);
    corner_[1] = values_.counter(kWithRow, sizes.height);

    expansion_ = std::make_unique<Expansion>(values_, accesses_, image_.inputs, vector, simplified);
    tables_ = std::make_unique<ByteTables>(values_);
    std::vector<Expr> results;
    for (int row = 0; row < shape.rows_at_once; ++row) {
        for (const Write &write : writes_.emplace_back(writes_of(output, row))) {
            results.push_back(write.index);
            results.insert(results.end(), write.words.begin(), write.words.end());
        }
    }
    loop_ = std::make_unique<Sequence>(
        values_, tables_.get(), results,
        expansion_->successors(corner_[1], shape.rows_at_once, shape.carries_loads));
}

void Thread::assume_sizes(Tensor &tensor) {
    const int lanes = tensor.storage == Storage::any      ? 0
                      : tensor.storage == Storage::packed ? shape_.lanes * channels_of(tensor)
                                                          : shape_.lanes;
    tensor.lanes = lanes > 0 && values_.assume_multiple(tensor.run(), lanes) ? lanes : 0;
}

std::vector<Write> Thread::writes_of(const StagedOutput &output, int row) {
    const Storage storage = image_.result.storage;
    const int channels = image_.holds_pixels ? channels_of(image_.result) : 1;
    const auto place_of = [&](int lane, int channel) {
        const bool runs_along_c = storage == Storage::interleaved;
        return Place{values_.of(corner_[0] + (runs_along_c ? 0 : lane)),
                     values_.of(corner_[1] + row),
                     values_.of(corner_[2] + (runs_along_c ? lane : channel)), corner_[3]};
    };
    // Packed pixels are one run, and otherwise each channel is.
    const int runs = storage == Storage::packed ? 1 : channels;
    const int together = channels / runs;
    std::vector<Write> writes;
    for (int i = 0; i < output.result.outputs(); ++i) {
        Tensor tensor = image_.result;
        tensor.buffer = output.result.output_buffers()[i].parameter();
        for (int run = 0; run < runs; ++run) {
            std::vector<Expr> elements;
            for (int element = 0; element < tensor.lanes; ++element) {
                const Place place = place_of(element / together, run + element % together);
                elements.push_back(
                    expansion_->at(output.value.function(), {place.begin(), place.end()})[i]);
            }
            std::ranges::move(accesses_.write(tensor, place_of(0, run), elements),
                              std::back_inserter(writes));
        }
    }
    return writes;
}

bool Thread::computes_in(Type type) {
    return loop_->uses(type) || Sequence(values_, nullptr, tables_->entries()).uses(type);
}

double Thread::cost() const {
    const int channels = image_.holds_pixels ? channels_of(image_.result) : 1;
    return static_cast<double>(loop_->instructions()) /
           (shape_.lanes * shape_.rows_at_once * channels);
}

// Bands are as tall as leaves enough threads to fill a large card. One that carries rows must first
// compute those above it, so it gains more from height, and its card holds fewer threads at once.
Expr Thread::band_height(int rows) const {
    const bool slides = !loop_->carried.empty();
    Expr work = cast<int64_t>(image_.result.sizes.height);
    for (const Expr &extent : std::views::values(counters_)) {
        work *= extent;
    }
    const Expr chosen = cast<int32_t>(slides ? clamp(work >> 16, 4, 64) : clamp(work >> 20, 1, 16));
    return ceil_div(rows > 0 ? rows : chosen, shape_.rows_at_once) * shape_.rows_at_once;
}

ir::Stmt Thread::band(const Expr &first, const Expr &rows, std::set<int> &uniforms) {
    const Expr &height = image_.result.sizes.height;
    const std::string &row = name_of(corner_[1]);
    const auto spelt = [&](const Expr &simple) { return loop_->spelt(simple); };
    std::vector<ir::Stmt> step;
    for (int i = 0; i < shape_.rows_at_once; ++i) {
        std::vector<ir::Stmt> stores;
        for (const Write &write : writes_[i]) {
            stores.push_back(store_of(write, spelt));
        }
        step.push_back(i == 0 ? in_turn(stores)
                              : ir::IfThenElse::make(corner_[1] + i < height, in_turn(stores)));
    }
    std::vector<Expr> carried;
    for (const auto &[number, successor] : loop_->carried) {
        step.push_back(carry(number, spelt(successor)));
        carried.push_back(values_[number].name);
    }
    const Sequence start(values_, tables_.get(), carried);
    std::vector<ir::Stmt> started;
    for (const int number : std::views::keys(loop_->carried)) {
        started.push_back(carry(number, start.spelt(values_[number].name)));
    }
    uniforms.insert(loop_->uniforms.begin(), loop_->uniforms.end());
    uniforms.insert(start.uniforms.begin(), start.uniforms.end());

    ir::Stmt body = ir::Block::make(
        ir::LetStmt::make(row, first, start.around(in_turn(started))),
        serial_loop("step", ceil_div(min(rows, height - first), shape_.rows_at_once),
                    ir::LetStmt::make(row, first + variable("step") * shape_.rows_at_once,
                                      loop_->around(in_turn(step)))));
    for (const int number : std::views::keys(loop_->carried)) {
        const std::string name = Sequence::register_of(number);
        body =
            ir::Allocate::make(name, values_[number].name.type(), Halide::MemoryType::Register, {1},
                               ir::const_true(), ir::Block::make(body, ir::Free::make(name)));
    }
    return body;
}

ir::Stmt Thread::filled_tables(const Expr &thread, int threads, std::set<int> &uniforms) {
    const Expr &index = tables_->index();
    const Sequence entries(values_, nullptr, tables_->entries());
    uniforms.insert(entries.uniforms.begin(), entries.uniforms.end());
    std::vector<ir::Stmt> stores;
    for (int i = 0; i < tables(); ++i) {
        stores.push_back(ByteTables::fill(i, index, entries.spelt(tables_->entries()[i])));
    }
    constexpr int kSharedFence = 2;
    return ir::Block::make(
        serial_loop("turn", (ByteTables::kEntries + threads - 1) / threads,
                    ir::LetStmt::make(name_of(index), variable("turn") * threads + thread,
                                      ir::IfThenElse::make(index < ByteTables::kEntries,
                                                           entries.around(in_turn(stores))))),
        ir::Evaluate::make(ir::Call::make(Int(32), ir::Call::gpu_thread_barrier, {kSharedFence},
                                          ir::Call::Intrinsic)));
}

// All threads lie along one axis, so no warp is left part empty by a short row. The launch
// guarantees that their number fits an i32.
ir::Stmt Thread::launch(int threads, int rows, Halide::DeviceAPI api) {
    const std::string block = "vectors.s0" + ir::gpu_block_name(0);
    const std::string thread = "vectors.s0" + ir::gpu_thread_name(0);
    const Expr band_rows = variable("band_rows");
    std::vector<std::pair<Expr, Expr>> counters = counters_;
    counters.emplace(counters.begin() + static_cast<int>(counted_before_band_), variable("band"),
                     ceil_div(image_.result.sizes.height, band_rows));

    std::set<int> uniforms;
    ir::Stmt body = band(variable("band") * band_rows, band_rows, uniforms);
    const auto rest = [](size_t i) { return variable("rest_" + std::to_string(i)); };
    Expr total = 1;
    for (size_t i = counters.size(); i-- > 0;) {
        const auto &[counter, extent] = counters[i];
        const bool is_last = i + 1 == counters.size();
        body = ir::LetStmt::make(name_of(counter),
                                 is_last ? rest(i) : rest(i) - rest(i + 1) * extent, body);
        body = is_last ? body
                       : ir::LetStmt::make(name_of(rest(i + 1)), quotient(rest(i), extent), body);
        total *= extent;
    }
    const Expr place = cast<uint32_t>(variable(block)) * threads + cast<uint32_t>(variable(thread));
    body = ir::IfThenElse::make(place < cast<uint32_t>(variable("threads")),
                                ir::LetStmt::make(name_of(rest(0)), cast<int32_t>(place), body));
    if (tables() > 0) {
        body = ir::Block::make(filled_tables(variable(thread), threads, uniforms), body);
    }
    constexpr auto kWhole = Halide::Partition::Never;
    body = ir::For::make(thread, 0, threads, ir::ForType::GPUThread, kWhole, api, body);
    body = ir::For::make(block, 0, (variable("threads") - 1) / threads + 1, ir::ForType::GPUBlock,
                         kWhole, api, tables_->allocated(body));
    body = ir::LetStmt::make("band_rows", band_height(rows),
                             ir::LetStmt::make("threads", total, body));
    return ir::unpack_buffers(with_uniforms(values_, uniforms, body));
}

} // namespace sylvite::gpu::vectors
