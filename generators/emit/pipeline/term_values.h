// The terms of a definition by index as Halide expressions.
#pragma once

#include "generators/emit/pipeline/term_lanes.h"
#include "generators/emit/pipeline/term_reads.h"

#include <deque>

namespace sylvite::aot {

class TermWriter {
public:
    using Bindings = std::map<language::TermId, Expr>;

    // The result's indices are bound to x, y, c and n. `loops` has those of a scatter.
    explicit TermWriter(const NodeUse &use, const Bindings &loops = {});

    // An i64 comes as an i32 if its range allows.
    Expr value(language::TermId id);

private:
    // The variables that one iteration of a loop binds, and the terms that depend on them.
    struct Iteration {
        Bindings bound, values{}, truths{};
    };

    // It is the innermost iteration that binds one of the term's variables.
    Iteration &home_of(language::TermId id);
    Expr computed(language::TermId id);
    Expr tabulated(language::TermId id);
    // Says whether it is a remainder of the column, as in x % 2.
    [[nodiscard]] bool is_phase(language::TermId id) const;
    Expr phase(language::TermId id);
    // The term as a boolean.
    Expr truth(language::TermId id);
    Expr computed_truth(language::TermId id);
    Expr function(const language::Term &term);
    Expr integer_function(const language::Term &term);
    Expr read(const language::Term &term, std::optional<Type> real);
    Expr reduction(const language::Term &term);
    // The loops before `looped` are not written out.
    Expr reduction_in_lanes(const language::Term &term, size_t looped, const LaneChoice &choice);
    // These are the totals before the first element.
    [[nodiscard]] Totals start_of(const language::Term &term, language::TermId element) const;
    // Takes `so_far` through every value of the loops from `first` on, which are written out.
    std::vector<Expr> unrolled(const language::Term &term, language::TermId element, size_t first,
                               std::vector<Expr> so_far);
    std::vector<Expr> step(const language::Term &term, language::TermId element,
                           const std::vector<Expr> &so_far);
    [[nodiscard]] size_t first_unrolled(const language::Term &term) const;
    [[nodiscard]] bool is_costly(language::TermId id) const;
    [[nodiscard]] language::TermId index_along(int dimension) const;

    const NodeUse &use_;
    const language::Definition &definition_;
    TermReader reader_;
    std::deque<Iteration> iterations_;
    std::map<language::TermId, Func> phases_;
    bool is_in_table_ = false;
};

} // namespace sylvite::aot
