#include "schedules/gpu/vectors/schedule.h"

#include "runtime/base/text.h"
#include "schedules/gpu/vectors/thread.h"

namespace sylvite::gpu {
namespace {

using vectors::Tensor;
using vectors::Thread;
using vectors::ThreadShape;

// A thread may have 255 registers, and needs some fifty of them for addresses and borders.
constexpr int kMostRegisters = 180;
// A longer loop would overflow the cache of instructions, and be slow to compile.
constexpr int kMostInstructions = 2400;

// The narrowest tensor gets the widest access, as long as the widest needs only two. A thread of
// fewer lanes is tried too, since it holds less.
std::vector<int> lanes_to_try(const StagedOutput &output, const VectorShape &shape) {
    std::vector<Type> types = output.value.types();
    for (const Tensor &input : shape.inputs) {
        if (input.storage != Storage::any) {
            types.push_back(input.buffer.type());
        }
    }
    const auto [narrowest, widest] = std::ranges::minmax(types, {}, &Type::bytes);
    const int most =
        std::min(kWidestAccess / narrowest.bytes(), 2 * kWidestAccess / widest.bytes());
    std::vector<int> lanes;
    for (int count = std::min({most, 4, std::max(8 / narrowest.bytes(), 2)}); count <= most;
         count *= 2) {
        lanes.push_back(count);
    }
    return lanes;
}

bool fits(const Thread &thread) {
    return thread.loop().registers() <= kMostRegisters &&
           thread.loop().instructions() <= kMostInstructions;
}

// What is carried costs registers, and fewer threads then fit the card to hide the wait for memory.
double weight_of(const Thread &thread) {
    return thread.cost() * (1 + static_cast<double>(thread.loop().carried.size()) / 300);
}

// Each carried value is moved once for each time round the loop, so a loop that takes several rows
// spends less on that. It also takes longer to compile, so the saving must be a twentieth.
int rows_at_once(const Thread &thread) {
    const int instructions = thread.loop().instructions();
    const auto moves = static_cast<int>(thread.loop().carried.size());
    const int wanted = moves >= instructions / 7 ? 3 : moves >= instructions / 10 ? 2 : 1;
    return moves == 0 ? 1 : std::clamp(kMostInstructions / instructions, 1, wanted);
}

class ShapeSearch {
public:
    ShapeSearch(const StagedOutput &output, VectorShape image)
        : output_(output), image_(std::move(image)) {}

    std::unique_ptr<Thread> run() {
        const bool is_free = image_.lanes == 0;
        const std::vector lanes =
            is_free ? lanes_to_try(output_, image_) : std::vector{image_.lanes};
        std::unique_ptr<Thread> first = thread_of({lanes.front()});
        if (first == nullptr) {
            return nullptr;
        }
        // A tensor that is not read in vectors after all need not be aligned, so the thread is
        // made again with nothing assumed of its size.
        bool is_changed = false;
        for (Tensor &input : image_.inputs) {
            if (input.storage != Storage::any && !first->reads_in_vectors(input)) {
                input.storage = Storage::any;
                is_changed = true;
            }
        }
        if (std::ranges::count(image_.inputs, Storage::any, &Tensor::storage) ==
            std::ssize(image_.inputs)) {
            return nullptr;
        }
        for (const int count : lanes) {
            std::unique_ptr<Thread> thread = count == lanes.front() && !is_changed
                                                 ? std::exchange(first, nullptr)
                                                 : thread_of({count});
            if (thread != nullptr && !thread->loop().carried.empty()) {
                consider(thread_of({.lanes = count, .carries_loads = false}));
            }
            consider(std::move(thread));
        }
        if (best_ == nullptr) {
            return nullptr;
        }
        for (int rows = rows_at_once(*best_); rows > best_->shape().rows_at_once; --rows) {
            consider(thread_of({best_->shape().lanes, rows, best_->shape().carries_loads}));
        }
        return is_free && best_->cost() > best_->cost_with_sharing() ? nullptr : std::move(best_);
    }

private:
    std::unique_ptr<Thread> thread_of(const ThreadShape &shape) {
        try {
            return std::make_unique<Thread>(output_, image_, shape, simplified_);
        } catch (const vectors::Unsuited &) {
            return nullptr;
        }
    }

    void consider(std::unique_ptr<Thread> thread) {
        if (thread != nullptr && fits(*thread) &&
            (best_ == nullptr || weight_of(*thread) < weight_of(*best_))) {
            best_ = std::move(thread);
        }
    }

    const StagedOutput &output_;
    VectorShape image_;
    vectors::SimplifiedDefinitions simplified_;
    std::unique_ptr<Thread> best_;
};

std::string summary_of(const Thread &thread, bool holds_pixels) {
    const size_t carried = thread.loop().carried.size();
    return message("a thread for each {} {}", thread.shape().lanes,
                   holds_pixels ? "pixels" : "elements") +
           (carried == 0 ? "" : message(", which carries {} values down its rows", carried)) +
           (thread.tables() == 0 ? "" : message(", with lookup tables: {}", thread.tables()));
}

} // namespace

std::optional<Vectored> schedule_vectors(StagedOutput &output, VectorShape shape,
                                         const GroupKnobs &knobs, const Halide::Target &target) {
    std::vector<Expr> zeros;
    std::ranges::transform(output.value.types(), std::back_inserter(zeros), ir::make_zero);
    output.result = Func("result");
    output.result(x, y, c, n) = Tuple(zeros);
    const bool holds_pixels = shape.holds_pixels;
    const Storage storage = shape.result.storage;
    const int channels = static_cast<int>(literal(shape.result.sizes.channels).value_or(1));
    const std::unique_ptr<Thread> thread = ShapeSearch(output, std::move(shape)).run();
    if (thread == nullptr) {
        return std::nullopt;
    }
    Vectored made{.summary = summary_of(*thread, holds_pixels), .instructions = thread->cost()};
    std::vector<Type> types = output.value.types();
    for (Tensor input : thread->inputs()) {
        made.lanes.push_back(input.lanes);
        types.push_back(input.buffer.type());
        if (input.lanes > 0) {
            input.buffer.set_host_alignment(input.step() * input.buffer.type().bytes());
        }
    }
    made.lanes.push_back(thread->shape().lanes * (storage == Storage::packed ? channels : 1));
    for (Halide::OutputImageParam &buffer : output.result.output_buffers()) {
        buffer.set_host_alignment(
            std::gcd(made.lanes.back() * buffer.type().bytes(), kWidestAccess));
    }
    // The tiled schedule computes its tables of f64 on the host, where these would be in each
    // thread.
    const Type wide = Halide::Float(64);
    if (thread->computes_in(wide) && std::ranges::count(types, wide) == 0) {
        return std::nullopt;
    }
    // A block has 65536 registers, so 256 threads can always launch.
    const int most_threads = thread->loop().registers() <= 24 ? 1024 : 256;
    const int usual_threads = thread->loop().carried.empty() ? 256 : 128;
    made.knobs.block_height = 1;
    made.knobs.block_width =
        knobs.block_width > 0
            ? std::min(knobs.block_width * std::max(knobs.block_height, 1), most_threads)
            : usual_threads;
    // The launch chooses where no height is given. The tuner starts from what a large image gets.
    made.knobs.thread_rows = knobs.thread_rows > 0 ? knobs.thread_rows : 16;
    made.statement =
        thread->launch(made.knobs.block_width, knobs.thread_rows,
                       target.has_feature(Halide::Target::CUDA) ? Halide::DeviceAPI::CUDA
                                                                : Halide::DeviceAPI::OpenCL);
    return made;
}

} // namespace sylvite::gpu
