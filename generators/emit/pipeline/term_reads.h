// How a definition's reads reach its operands, with their borders. None ever leaves a tensor.
#pragma once

#include "generators/emit/pipeline/node_values.h"
#include "generators/fusion/definition_reads.h"

namespace sylvite::aot {

// An index as an i32 within an axis, with the condition that a constant border does not stand in.
struct BorderedIndex {
    Expr index, is_inside;
};

// With `is_mostly_inside`, Halide takes the loop that moves the index apart, into edges and a
// middle.
BorderedIndex bordered_index(const Expr &index, const Expr &extent, Border border,
                             bool is_mostly_inside = false);

class TermReader {
public:
    explicit TermReader(const NodeUse &use);

    // `indices` has an integer for each axis. With `real`, the element is converted to that float,
    // which for a window is done once and not for each tap.
    Expr read(const language::Term &term, const std::vector<Expr> &indices,
              std::optional<Type> real = {});

    [[nodiscard]] fusion::ReadForm form_of(int operand) const { return forms_.at(operand); }

private:
    [[nodiscard]] Expr constant_at(const language::Term &term,
                                   const std::vector<Expr> &indices) const;
    [[nodiscard]] bool is_worth_staging(const language::Term &term) const;
    Func window_of(const language::Term &term, std::optional<Type> real);

    const NodeUse &use_;
    std::vector<fusion::ReadForm> forms_;
    std::map<std::string, Func> windows_;
};

} // namespace sylvite::aot
