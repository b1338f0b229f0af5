// The derivative of each function, written once for the nodes of a graph and for the terms of a
// definition. Both are known by their numbers.
#pragma once

#include "generators/graph/functions.h"

#include <optional>
#include <vector>

namespace sylvite::language {

class Slopes {
public:
    Slopes() = default;
    Slopes(const Slopes &) = delete;
    Slopes &operator=(const Slopes &) = delete;
    virtual ~Slopes() = default;

    // The share of `dy`, the gradient for y = function(operands), that goes to operand i. A change
    // must pass through that operand.
    int share(Function function, const std::vector<int> &operands, int y, size_t i, int dy);

    // What select, min, max, a slice or a pooling window discards gets a gradient of zero. That
    // must stay zero on its way back, although the discarded value and its slope may be NaN or
    // infinite. These two see to that.
    int times(int dy, int factor);
    int over(int dy, int divisor);

protected:
    virtual int of(Function function, std::vector<int> operands) = 0;
    virtual int number(double value) = 0;
    // The value of a literal that is one number.
    [[nodiscard]] virtual std::optional<double> literal(int id) const = 0;
    // Whether it is a constant that is neither zero, infinite nor NaN, even as an f32.
    [[nodiscard]] virtual bool is_ordinary(int id) const = 0;
    [[nodiscard]] virtual bool is_made_of_integers(int id) const = 0;
};

} // namespace sylvite::language
