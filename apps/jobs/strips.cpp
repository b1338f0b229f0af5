#include "apps/jobs/strips.h"

#include "runtime/dispatch/by_name.h"

#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

namespace sylvite {
namespace {

// Enough for a call's own cost not to matter, and little enough to stay in cache.
constexpr int64_t kStripBytes = 2 << 20;
// One decodes and one encodes. Further threads work within the others' kernels.
constexpr int64_t kMostWorkers = 4;

// Doubles the rows while a strip is small, or more than a quarter of it is margin.
int64_t rows_per_strip(const StripPlan &plan) {
    const auto middle = [&](int64_t count) {
        const int64_t top = plan.rows.begin + (plan.rows.count() - count) / 2;
        return IndexRange{top, top + count};
    };
    for (int64_t rows = 8; 2 * rows <= plan.rows.count(); rows *= 2) {
        if (2 * plan.bytes(middle(rows)) > kStripBytes &&
            4 * plan.needs(middle(2 * rows)).count() >= 7 * plan.needs(middle(rows)).count()) {
            return rows;
        }
    }
    return plan.rows.count();
}

StripView view_in(std::byte *memory, const TensorType &image, int64_t rows) {
    return {memory, image.type, rows, image.extents[1].value(),
            image.rank == 3 ? image.extents[2].value() : 1};
}

StripView view_of_image(const Tensor &tensor) {
    return view_in(tensor.data<std::byte>(), type_of(tensor), tensor.shape()[0]);
}

void copy_rows(const StripView &from, const StripView &to) {
    for (int64_t y = 0; y < from.rows(); ++y) {
        std::memcpy(to.row(y), from.row(y), from.width() * from.channels() * size_of(from.type()));
    }
}

class StripRunner {
public:
    StripRunner(const StripPlan &plan, std::span<const RowSource> inputs,
                std::span<const RowSink> outputs, Times &times)
        : plan_(plan), wanted_(plan.strips()), inputs_(inputs), outputs_(outputs), times_(times),
          shared_(inputs.size()) {}

    void run(int threads) {
        const auto workers = std::min<int64_t>({threads, std::ssize(wanted_), kMostWorkers});
        const auto share = static_cast<int>((threads + workers - 1) / workers);
        {
            std::vector<std::jthread> others;
            for (int64_t i = 1; i < workers; ++i) {
                others.emplace_back([&] { work(share); });
            }
            work(share);
        }
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        for (const RowSource &input : inputs_) {
            times_.reading.of(input.finish);
        }
    }

private:
    struct Strip {
        size_t index;
        StripPlan::Strips rows{};
    };

    void work(int threads) noexcept try {
        const Context context;
        context.set_threads(threads);
        std::vector<StripBuffer> read(inputs_.size());
        const StripPlan::Filter filter = plan_.new_filter();
        while (std::optional<Strip> strip = read_next(read)) {
            strip->rows = times_.filtering.of([&, &needed = *strip] {
                return filter(context, needed.rows, wanted_[needed.index]);
            });
            if (!write_in_turn(*strip)) {
                return;
            }
        }
    } catch (...) {
        const std::scoped_lock lock(writing_);
        failure_ = failure_ ? failure_ : std::current_exception();
        turn_passed_.notify_all();
    }

    std::optional<Strip> read_next(std::span<StripBuffer> buffers) {
        const std::scoped_lock lock(reading_);
        // A decoder that throws is not asked again.
        Strip strip{std::exchange(next_to_read_, wanted_.size())};
        if (strip.index == wanted_.size()) {
            return std::nullopt;
        }
        const IndexRange needed = plan_.needs(wanted_[strip.index]);
        const int64_t next = strip.index + 1 < wanted_.size()
                                 ? plan_.needs(wanted_[strip.index + 1]).begin
                                 : needed.end;
        const int64_t held = std::exchange(shared_rows_, std::max<int64_t>(needed.end - next, 0));
        for (size_t i = 0; i < inputs_.size(); ++i) {
            const TensorType &type = inputs_[i].type;
            const StripView rows = buffers[i].view(type, needed.count());
            times_.reading.of([&] {
                copy_rows(shared_[i].view(type, held), rows);
                inputs_[i].read(needed.begin + held, rows.part(held, needed.count() - held));
            });
            copy_rows(rows.part(needed.count() - shared_rows_, shared_rows_),
                      shared_[i].view(type, shared_rows_));
            strip.rows.push_back(rows);
        }
        next_to_read_ = strip.index + 1;
        return strip;
    }

    // False once any thread has failed.
    bool write_in_turn(const Strip &strip) {
        std::unique_lock lock(writing_);
        turn_passed_.wait(lock, [&] { return next_to_write_ == strip.index || failure_; });
        if (failure_) {
            return false;
        }
        for (size_t i = 0; i < outputs_.size(); ++i) {
            times_.writing.of([&] { outputs_[i](strip.rows[i]); });
        }
        ++next_to_write_;
        turn_passed_.notify_all();
        return true;
    }

    const StripPlan &plan_;
    std::vector<IndexRange> wanted_;
    std::span<const RowSource> inputs_;
    std::span<const RowSink> outputs_;
    Times &times_;

    std::mutex reading_;
    size_t next_to_read_ = 0;
    std::vector<StripBuffer> shared_; // The rows that the next strip has in common with the last.
    int64_t shared_rows_ = 0;

    std::mutex writing_;
    std::condition_variable turn_passed_;
    size_t next_to_write_ = 0;
    std::exception_ptr failure_;
};

} // namespace

int64_t row_bytes(const TensorType &image) {
    return (image.extents[1] * (image.rank == 3 ? image.extents[2] : 1) * size_of(image.type))
        .value();
}

StripView StripBuffer::view(const TensorType &image, int64_t rows) {
    constexpr int64_t kCacheLine = 64;
    if (const int64_t bytes = (Size(rows) * row_bytes(image)).value(); bytes > bytes_) {
        // A little more, as the first strip lacks a margin.
        bytes_ = (bytes + bytes / 4 + kCacheLine) / kCacheLine * kCacheLine;
        memory_.reset(static_cast<std::byte *>(std::aligned_alloc(kCacheLine, bytes_)));
        if (memory_ == nullptr) {
            throw std::bad_alloc();
        }
    }
    return view_in(memory_.get(), image, rows);
}

RowSource source_of(io::InputFile &file) {
    return {file.stored_type(),
            [&file](int64_t top, const StripView &to) { file.read_rows(top, to); },
            [&file] { file.finish(); }};
}

RowSink sink_of(io::OutputFile &file) {
    return [&file](const StripView &rows) { file.write_rows(rows); };
}

RowSource source_of(const Tensor &tensor) {
    return {type_of(tensor), [tensor](int64_t top, const StripView &to) {
                copy_rows(view_of_image(tensor).part(top, to.rows()), to);
            }};
}

RowSink sink_of(const Tensor &tensor, int64_t top) {
    return [tensor, top](const StripView &rows) mutable {
        copy_rows(rows, view_of_image(tensor).part(top, rows.rows()));
        top += rows.rows();
    };
}

std::vector<IndexRange> StripPlan::strips() const {
    const int64_t count = rows_per_strip(*this);
    std::vector<IndexRange> found;
    for (int64_t top = rows.begin; top < rows.end; top += count) {
        found.push_back({top, std::min(top + count, rows.end)});
    }
    return found;
}

void run_in_strips(const StripPlan &plan, std::span<const RowSource> inputs,
                   std::span<const RowSink> outputs, int threads, Times &times) {
    StripRunner(plan, inputs, outputs, times).run(threads);
}

} // namespace sylvite
