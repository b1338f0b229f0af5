// A thread reads and writes a tensor's elements as the words of aligned vectors.
#pragma once

#include "runtime/base/storage.h"
#include "schedules/gpu/vectors/values.h"

#include <span>

namespace sylvite::gpu::vectors {

struct Tensor {
    Halide::Parameter buffer;
    Image sizes;
    Storage storage = Storage::any;
    int lanes = 0; // This is as in a TensorLayout.

    // Returns how many elements lie densely together.
    [[nodiscard]] Expr run() const;
    // Returns how many elements one access moves.
    [[nodiscard]] int step() const;
};

// These are simple expressions for x, y, c and n.
using Place = std::array<Expr, 4>;

// One store. Its index counts elements of the value's type, and both are simple.
struct Write {
    Halide::Parameter buffer;
    Expr index;
    std::vector<Expr> words;
};

class Accesses {
public:
    explicit Accesses(Values &values) : values_(values) {}

    // Outside a dense run the value is unspecified. Every other position is clamped.
    Expr read(Tensor tensor, const Place &place);
    // `elements` lie densely from `first`, and fill whole accesses.
    std::vector<Write> write(const Tensor &tensor, const Place &first,
                             const std::vector<Expr> &elements);

    // Returns a narrow unsigned integer as an f32, without the slow unit that converts.
    Expr as_float(const Expr &element);

    // These are the names of the buffers that were read in vectors.
    std::set<std::string> read_in_vectors;

private:
    Expr row_start(const Tensor &tensor, const Place &place);
    Linear place_in_run(const Tensor &tensor, const Place &place);
    Expr word_at(const Tensor &tensor, const Expr &row, const Linear &vector, int64_t word);
    Expr shifted_word(const std::function<Expr(int64_t)> &aligned, int64_t word, const Expr &bytes,
                      int unit, int least_unit);
    Expr packed(std::span<const Expr> elements);
    Expr read_one(const Tensor &tensor, const Place &place);

    Values &values_;
    // For each narrow element, this has its word and its first bit there.
    std::map<int, std::pair<Expr, int>> fields_;
};

ir::Stmt store_of(const Write &write, const std::function<Expr(const Expr &)> &spelt);

} // namespace sylvite::gpu::vectors
