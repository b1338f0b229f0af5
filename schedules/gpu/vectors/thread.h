// A Thread is the program of one thread, for one choice of its shape. It owns a vector of each row
// in a band of rows, and goes down them in a loop.
#pragma once

#include "schedules/gpu/vectors/expansion.h"
#include "schedules/gpu/vectors/schedule.h"
#include "schedules/gpu/vectors/sequence.h"

namespace sylvite::gpu::vectors {

struct ThreadShape {
    int lanes;
    int rows_at_once = 1;
    bool carries_loads = true; // Otherwise it loads a row again wherever it needs one.
};

class Thread {
public:
    // Throws Unsuited.
    Thread(const StagedOutput &output, VectorShape image, ThreadShape shape,
           SimplifiedDefinitions &simplified);
    Thread(const Thread &) = delete;
    Thread &operator=(const Thread &) = delete;
    ~Thread() = default;

    [[nodiscard]] const ThreadShape &shape() const { return shape_; }
    // These have the lanes that it relies on.
    [[nodiscard]] const std::vector<Tensor> &inputs() const { return image_.inputs; }
    [[nodiscard]] bool reads_in_vectors(const Tensor &input) const {
        return accesses_.read_in_vectors.contains(input.buffer.name());
    }
    [[nodiscard]] bool computes_in(Type type);
    [[nodiscard]] const Sequence &loop() const { return *loop_; }
    [[nodiscard]] int tables() const { return static_cast<int>(tables_->entries().size()); }

    // These two count instructions for each element of the result.
    [[nodiscard]] double cost() const;
    [[nodiscard]] int cost_with_sharing() const { return expansion_->cost_with_sharing(); }

    // `rows` is the height of a band, or 0 to choose that at the launch.
    [[nodiscard]] ir::Stmt launch(int threads, int rows, Halide::DeviceAPI api);

private:
    void assume_sizes(Tensor &tensor);
    std::vector<Write> writes_of(const StagedOutput &output, int row);
    [[nodiscard]] Expr band_height(int rows) const;
    [[nodiscard]] ir::Stmt band(const Expr &first, const Expr &rows, std::set<int> &uniforms);
    [[nodiscard]] ir::Stmt filled_tables(const Expr &thread, int threads, std::set<int> &uniforms);

    VectorShape image_;
    ThreadShape shape_;
    Values values_;
    Accesses accesses_{values_};
    // These are the thread's counters, each with its extent. The first is its vector and the last
    // its image, and the band of rows is counted after the first `counted_before_band_`.
    std::vector<std::pair<Expr, Expr>> counters_;
    size_t counted_before_band_ = 1;
    Place corner_;
    std::unique_ptr<Expansion> expansion_;
    std::unique_ptr<ByteTables> tables_;
    std::vector<std::vector<Write>> writes_; // There is a list for each of the rows at once.
    std::unique_ptr<Sequence> loop_;
};

} // namespace sylvite::gpu::vectors
