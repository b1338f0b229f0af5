#include "apps/filter/strips.h"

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
    int64_t rows = 8;
    const auto middle = [&](int64_t count) {
        const int64_t top = (plan.height() - count) / 2;
        return plan.rows_for({top, top + count});
    };
    for (; 2 * rows <= plan.height(); rows *= 2) {
        const std::vector<IndexRange> ranges = middle(rows);
        int64_t bytes = 0;
        for (size_t i = 0; i < ranges.size(); ++i) {
            const TensorType &type = plan.fitted.types[i];
            const Size row = type.extents[1] * (type.rank == 3 ? type.extents[2] : 1);
            bytes = std::max(bytes, (row * size_of(type.type) * ranges[i].count()).value());
        }
        if (2 * bytes > kStripBytes && 4 * middle(2 * rows)[0].count() >= 7 * ranges[0].count()) {
            return rows;
        }
    }
    return plan.height();
}

void copy_rows(const StripView &from, const StripView &to) {
    std::memcpy(to.row(0), from.row(0), from.row(from.rows()) - from.row(0));
}

class StripRunner {
public:
    StripRunner(const StripPlan &plan, io::InputFile &input, io::OutputFile &output, Times &times)
        : plan_(plan), input_(input), output_(output), times_(times) {}

    void run(int threads) {
        const auto workers = std::min<int64_t>({threads, plan_.strips(), kMostWorkers});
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
        times_.reading.of([&] { input_.finish(); });
    }

private:
    struct Strip {
        int64_t index;
        StripView rows;
    };

    [[nodiscard]] std::vector<IndexRange> rows_of(int64_t strip) const {
        const int64_t top = strip * plan_.strip_rows;
        return plan_.rows_for({top, std::min(top + plan_.strip_rows, plan_.height())});
    }

    void work(int threads) noexcept try {
        const Context context;
        context.set_threads(threads);
        StripBuffer read;
        std::vector<StepBuffers> buffers(plan_.steps.size());
        while (std::optional<Strip> strip = read_next(read)) {
            const std::vector<IndexRange> ranges = rows_of(strip->index);
            for (size_t i = 0; i < plan_.steps.size(); ++i) {
                const auto run = [&, rows = strip->rows] {
                    return plan_.steps[i].run(context, rows, ranges[i + 1], buffers[i]);
                };
                strip->rows = times_.filtering.of(
                    [&] { return plan_.fitted.chain.blame(plan_.fitted.steps[i].call, run); });
            }
            if (!write_in_turn(*strip)) {
                return;
            }
        }
    } catch (...) {
        const std::scoped_lock lock(writing_);
        failure_ = failure_ ? failure_ : std::current_exception();
        turn_passed_.notify_all();
    }

    std::optional<Strip> read_next(StripBuffer &buffer) {
        const std::scoped_lock lock(reading_);
        // A decoder that throws is not asked again.
        const int64_t index = std::exchange(next_to_read_, plan_.strips());
        if (index == plan_.strips()) {
            return std::nullopt;
        }
        const TensorType &type = plan_.fitted.types[0];
        const IndexRange needed = rows_of(index)[0];
        const StripView rows = buffer.view(type, needed.count());
        times_.reading.of([&] {
            if (shared_rows_ > 0) {
                copy_rows(shared_.view(type, shared_rows_), rows);
            }
            input_.read_rows(needed.begin + shared_rows_,
                             rows.part(shared_rows_, needed.count() - shared_rows_));
        });
        const int64_t next = index + 1 < plan_.strips() ? rows_of(index + 1)[0].begin : needed.end;
        shared_rows_ = std::max<int64_t>(needed.end - next, 0);
        if (shared_rows_ > 0) {
            copy_rows(rows.part(next - needed.begin, shared_rows_),
                      shared_.view(type, shared_rows_));
        }
        next_to_read_ = index + 1;
        return Strip{index, rows};
    }

    // False once any thread has failed.
    bool write_in_turn(const Strip &strip) {
        std::unique_lock lock(writing_);
        turn_passed_.wait(lock, [&] { return next_to_write_ == strip.index || failure_; });
        if (failure_) {
            return false;
        }
        times_.writing.of([&] { output_.write_rows(strip.rows); });
        ++next_to_write_;
        turn_passed_.notify_all();
        return true;
    }

    const StripPlan &plan_;
    io::InputFile &input_;
    io::OutputFile &output_;
    Times &times_;

    std::mutex reading_;
    int64_t next_to_read_ = 0;
    StripBuffer shared_; // The rows that the next strip has in common with the last.
    int64_t shared_rows_ = 0;

    std::mutex writing_;
    std::condition_variable turn_passed_;
    int64_t next_to_write_ = 0;
    std::exception_ptr failure_;
};

} // namespace

std::optional<StripPlan> StripPlan::of(const FittedChain &fitted) {
    StripPlan plan{fitted};
    for (const Step &step : fitted.steps) {
        const std::optional<StripStep> in_strips = StripStep::of(step);
        if (!in_strips) {
            return std::nullopt;
        }
        plan.steps.push_back(*in_strips);
    }
    plan.strip_rows = rows_per_strip(plan);
    return plan;
}

std::vector<IndexRange> StripPlan::rows_for(IndexRange wanted) const {
    std::vector<IndexRange> ranges(fitted.types.size(), wanted);
    for (size_t i = steps.size(); i > 0; --i) {
        ranges[i - 1] = steps[i - 1].needs(ranges[i]);
    }
    return ranges;
}

void run_in_strips(const StripPlan &plan, io::InputFile &input, io::OutputFile &output, int threads,
                   Times &times) {
    StripRunner(plan, input, output, times).run(threads);
}

} // namespace sylvite
