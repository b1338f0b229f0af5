// The values that one thread computes, as a graph in which equal values are one node. Positions are
// kept as linear sums, so that the neighbours of different pixels are seen to be the same, and
// tests against an image's edge are settled wherever the thread's bounds settle them.
#pragma once

#include "generators/algorithms/image.h"

#include <deque>
#include <unordered_map>

namespace sylvite::gpu::vectors {

using namespace algorithm; // NOLINT(google-build-using-namespace): schedules name its Vars.

// This is thrown for an algorithm that cannot be written out for a thread.
struct Unsuited : std::exception {};

// A constant plus whole multiples of values, which go by their numbers in the graph.
struct Linear {
    std::map<int, int64_t> terms{};
    int64_t constant = 0;

    // Returns this sum plus `times` the other.
    [[nodiscard]] Linear plus(const Linear &other, int64_t times = 1) const;
    [[nodiscard]] Linear plus(int64_t number) const { return {terms, constant + number}; }
    [[nodiscard]] int64_t factor(int term) const;
    [[nodiscard]] Linear with(int term, const Linear &value) const;
    // Returns q and r, where the sum is divisor * q + r and all of r's numbers are below `divisor`
    // and not negative.
    [[nodiscard]] std::pair<Linear, Linear> divided(int64_t divisor) const;

    friend auto operator<=>(const Linear &, const Linear &) = default;
};

// A value has one of these bits for each thing that it changes with.
enum Varies : uint8_t { kWithVector = 1, kWithThread = 2, kWithRow = 4, kWithData = 8 };

struct Value {
    Expr name;       // This variable stands for it in other values.
    Expr definition; // A counter has none.
    std::vector<int> operands{};
    unsigned varies = 0;
    int cost = 0;                          // This estimates its instructions.
    int depth = 0;                         // This counts the longest chain of operands.
    Linear sum{};                          // An i32 has one, which is at least the value itself.
    std::optional<Linear> least{}, most{}; // These are made of earlier values.
    std::optional<Linear> test{};          // A comparison holds where this is not negative.
    int integer = -1; // A float that is made from an integer's bits has that integer's number.
};

// An expression is *simple* if it is a constant or the name of a value.
class Values {
public:
    // Returns the simple form of an expression over values, parameters and constants.
    Expr of(const Expr &expression);
    Expr of(const Linear &sum);
    // Makes one value of the whole expression, just as it is spelt.
    Expr whole(const Expr &definition, unsigned varies = 0);
    void set_integer(const Expr &real, const Expr &integer) {
        values_[number_of(real)].integer = number_of(integer);
    }
    // The statement gives this value, which runs from 0 to below `extent`.
    Expr counter(unsigned varies, const Expr &extent);

    // These two record what the launch guarantees of sizes, and come before any counter. The first
    // returns false if that cannot be expressed, or cannot hold.
    bool assume_multiple(const Expr &size, int divisor);
    void assume_at_least(const Expr &size, int least);

    // These take simple expressions. The number of a constant is -1.
    [[nodiscard]] int number_of(const Expr &simple) const;
    [[nodiscard]] Linear linear(const Expr &simple) const;
    [[nodiscard]] unsigned varies(const Expr &simple) const;
    [[nodiscard]] unsigned varies(const Linear &sum) const;

    // Returns the definition of a value, with replace(operand) for each of its operands.
    [[nodiscard]] Expr rewritten(int number, const std::function<Expr(int)> &replace) const;

    const Value &operator[](int number) const { return values_[number]; }

private:
    Expr add(Value value);
    Expr reduced(const Expr &operation);
    Expr reduced_position(const Expr &operation, const Linear &a, const Linear &b);
    Expr extreme(const Linear &a, const Linear &b, bool is_greater);
    Expr is_not_negative(Linear sum);
    [[nodiscard]] std::optional<int64_t> lowest(Linear sum) const;
    [[nodiscard]] bool is_ordered(const Linear &low, const Linear &high) const;

    std::deque<Value> values_;
    std::unordered_map<const ir::IRNode *, int> numbers_;
    std::map<Expr, Expr, ir::IRDeepCompare> by_definition_;
    std::map<Linear, Expr> by_sum_;
};

// Returns `expression` with replace(child) for each of its children.
Expr with_children(const Expr &expression, const std::function<Expr(const Expr &)> &replace);

} // namespace sylvite::gpu::vectors
