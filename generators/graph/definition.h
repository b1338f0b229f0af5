// A definition by index gives one element of a tensor as a formula of that element's indices. The
// formula is a graph of terms, each of which is one number for given values of its variables.
#pragma once

#include "generators/graph/functions.h"
#include "generators/graph/size_bounds.h"
#include "runtime/catalogue/description/border.h"

namespace sylvite::language {

using TermId = int;

// The last two count positions from 0, in the order of the loops, and give the first of equals.
enum class Reduction : uint8_t { sum, min, max, argmin, argmax };

inline std::string_view name_of(Reduction reduction) {
    constexpr std::array<std::string_view, 5> kNames{"sum", "min", "max", "argmin", "argmax"};
    return kNames.at(static_cast<size_t>(reduction));
}

// What a read outside a tensor gives.
struct Extension {
    Border border = Border::replicate;
    double value = 0; // It is for a constant border.
};

struct Term {
    enum class Kind : uint8_t {
        number,
        size,
        variable,  // It runs from 0 up to, but not including, `size`.
        read,      // It has an operand for each axis of the tensor.
        function,  // One of type i64 is exact arithmetic on integers of any types.
        reduction, // Its operands are the value and then the variables, outermost first.
    };
    // How firmly a term holds to its type when it meets another.
    enum class Strength : uint8_t {
        literal, // It is made of literals, sizes and variables alone.
        param,
        tensor,
    };

    Kind kind;
    ElementType type;
    Strength strength = Strength::literal;
    std::vector<TermId> operands{};
    double number = 0; // A cast that has one makes an index, and saturates there.
    Size size{};
    Function function{};
    Reduction reduction{};
    // An arg-min or arg-max with a second operand gives that, and the least of it among equals.
    bool has_position = false;

    // These are a read's. In a Definition, `tensor` counts the node's operands, and until then it
    // is a node.
    int tensor = -1;
    std::vector<Size> shape{};
    Extension extension{};
    bool is_inside = false; // Wherever its value matters, its indices lie within the tensor.

    Range range{};                   // An integer's values lie in it.
    std::vector<TermId> variables{}; // It depends on these, which are sorted.
    bool reads_data = false;         // It depends on a tensor that is not a constant.
    int depth = 1;

    [[nodiscard]] std::span<const TermId> loops() const {
        return std::span(operands).subspan(has_position ? 2 : 1);
    }
    [[nodiscard]] bool depends_on(TermId variable) const {
        return std::ranges::binary_search(variables, variable);
    }
};

// How a definition reads one axis of an operand: at (step * i + offset) / divisor, rounded down,
// where i is one of the result's indices.
struct Reach {
    int axis = -1;                 // The result's axis that has i, or -1 if it follows none.
    int64_t step = 1, divisor = 1; // Both are 0 where they are not literals.
    // It has the offsets, divided by the divisor, if they follow from literals alone.
    std::optional<Range> offsets{};
    bool reads_data = false;
    double overhang = 0; // The index may lie this far outside the operand.

    [[nodiscard]] bool is_dense() const { return axis >= 0 && step == 1 && divisor == 1; }
    [[nodiscard]] bool is_shift() const { return is_dense() && offsets; }
    [[nodiscard]] int64_t halo() const {
        return axis >= 0 && offsets ? static_cast<int64_t>(offsets->magnitude()) : 0;
    }
    [[nodiscard]] bool is_plain() const { return is_shift() && halo() == 0; }
};

// The footprint of all the reads of one operand. A tensor that is read in several ways is several
// operands.
struct OperandReach {
    std::vector<Reach> axes;
    Border border;
};

// One amount that a scatter adds for each value of its loops.
struct Deposit {
    // It has an index for each axis of the result. Where that is the axis's own variable, each
    // element along the axis collects by itself.
    std::vector<TermId> targets;
    TermId amount;
    Extension extension{Border::constant}; // With a constant border, a target outside is dropped.
    bool is_inside = false;                // This is as in a Term.
};

struct Definition {
    std::vector<Term> terms;     // Each comes after its operands.
    std::vector<TermId> indices; // It has a variable for each axis of the result.
    TermId value = -1;
    // A scatter has these in place of a value.
    std::vector<TermId> loops{};
    std::vector<Deposit> deposits{};

    std::vector<OperandReach> reaches{};
    // For each index, whether it does more than to say where neighbours are read.
    std::vector<bool> is_positional{};
    // The most steps that its loops take for one element, or for one of a scatter's own axes.
    Size steps = 1;

    const Term &operator[](TermId id) const { return terms.at(id); }
    [[nodiscard]] bool has_loops() const {
        return std::ranges::count(terms, Term::Kind::reduction, &Term::kind) > 0;
    }
    // The free sizes that are values in it, or that bound its loops.
    [[nodiscard]] std::vector<Size> free_sizes() const {
        std::vector<Size> found;
        for (TermId id = 0; id < std::ssize(terms); ++id) {
            if (!terms[id].size.is_known() && std::ranges::count(indices, id) == 0) {
                found.push_back(terms[id].size);
            }
        }
        return found;
    }
};

} // namespace sylvite::language
