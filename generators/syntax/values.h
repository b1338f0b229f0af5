// What an expression evaluates to, and what a name can be bound to.
#pragma once

#include "generators/graph/graph.h"

#include <variant>

namespace sylvite::language {

// A number, or lists of them nested evenly. It is known when compiling, and is computed in f64.
struct Constant {
    std::vector<double> values; // They are in C order.
    std::vector<int64_t> shape{};
    bool is_whole = false;        // It is made of whole literals, and so counts as integers.
    std::optional<NodeId> node{}; // The graph has it already.

    static Constant whole(int64_t value) { return {{static_cast<double>(value)}, {}, true}; }
    [[nodiscard]] bool is_number() const { return shape.empty(); }
};

// One number, which may depend on index variables.
struct Element {
    TermId term;
};

struct WholeTensor {
    NodeId node;
    Extension extension{};
    std::optional<NodeId> outside{}; // This param takes the place of the extension's value.
    // Its floats come of arithmetic on integers within an index's brackets, so it can be an index.
    bool is_whole = false;
};

// A bare word, such as reflect, on its way through a function to an operator.
struct Word {
    std::string text;
};

struct List;

// A Size here is never a known one, which is a Constant.
using Bound = std::variant<Constant, Size, Element, WholeTensor, Word, List>;

struct List {
    std::vector<Bound> items;
    bool is_results = false; // A call gave them, and each must get a name.
    int depth = 1;           // It counts the lists within it too.
};

inline Bound bound_of(const Size &size) {
    return size.is_known() ? Bound(Constant::whole(size.value())) : Bound(size);
}

// Applies a function with NumPy's broadcasting. It gives none if the shapes do not fit together or
// if the result would be large.
std::optional<Constant> apply_to_constants(Function function,
                                           const std::vector<Constant> &operands);

// Constants of one shape become one constant.
Bound list_of_items(std::vector<Bound> items);

// The entries along a constant's first axis.
std::vector<Bound> items_of(const Constant &constant);
Constant item_of(const Constant &constant, int64_t position);

// The numbers and other values that it holds, which is what a copy costs.
size_t weight_of(const Bound &value);

} // namespace sylvite::language
