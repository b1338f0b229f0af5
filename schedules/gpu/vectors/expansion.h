// This writes out an algorithm's stages for the elements that one thread computes. Each stage is
// computed once at each place, and loops of literal length are unrolled.
#pragma once

#include "schedules/gpu/vectors/accesses.h"

namespace sylvite::gpu::vectors {

// It may serve several expansions of one algorithm, and spares them simplifying it again.
using SimplifiedDefinitions = std::map<Expr, Expr, Halide::ExprCompare>;

class Expansion {
public:
    // `vector` is the counter of the thread's place along the result's dense run.
    Expansion(Values &values, Accesses &accesses, const std::vector<Tensor> &inputs,
              const Expr &vector, SimplifiedDefinitions &simplified)
        : values_(values), accesses_(accesses), inputs_(inputs), vector_(values.number_of(vector)),
          simplified_(simplified) {}

    // The arguments and the results are simple.
    const std::vector<Expr> &at(const ir::Function &stage, const std::vector<Expr> &arguments);

    // For each value of a stage, this finds the one that it will equal when the counter `row` has
    // grown by `rows`. A stage that only converts or masks what was loaded counts if `with_loads`.
    [[nodiscard]] std::map<int, Expr> successors(const Expr &row, int rows, bool with_loads) const;

    // Estimates the instructions for one element if every stage were kept in shared memory.
    [[nodiscard]] int cost_with_sharing() const;

private:
    struct Frame;
    struct StageCost {
        int instructions = 0;
        bool is_load = false, is_reduction = false;
    };

    Expr evaluate(const Expr &expression, Frame &frame);
    Expr evaluate_call(const ir::Call &call, Frame &frame);
    Expr read(const ir::Call &call, const std::vector<Expr> &arguments);
    std::vector<Expr> evaluate_all(const std::vector<Expr> &definitions, Frame &frame);
    void update(const ir::Definition &definition, size_t loops, Frame &frame);
    void apply(const ir::Definition &definition, Frame &frame);
    [[nodiscard]] std::vector<Linear> vectors_where(const Expr &condition) const;

    Values &values_;
    Accesses &accesses_;
    const std::vector<Tensor> &inputs_;
    int vector_;
    SimplifiedDefinitions &simplified_;
    std::map<std::pair<std::string, std::vector<Linear>>, std::vector<Expr>> known_;
    std::map<std::string, StageCost> costs_;
    int steps_ = 0;
};

} // namespace sylvite::gpu::vectors
