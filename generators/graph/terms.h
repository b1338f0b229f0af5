// Makes the terms of definitions, with their types and ranges. Equal terms are made only once.
#pragma once

#include "generators/graph/graph.h"

#include <unordered_map>

namespace sylvite::language {

constexpr size_t kMaxTermsInPipeline = size_t{1} << 18;
constexpr int kMaxTermDepth = 512;
// A float that becomes an index saturates here, which leaves room for arithmetic in 32 bits.
constexpr double kFarthestIndex = 0x1p30;

// Whether the elements of integer tensors count as integers, as they do inside an index's brackets,
// or become floats when arithmetic meets them.
enum class Arithmetic : uint8_t { floats, integers };

using Substitution = std::map<TermId, TermId>;

class Terms {
public:
    // A reference to a term lasts only until the next is made.
    const Term &operator[](TermId id) const { return terms_.at(id); }
    Range bounds_of(const Size &size) { return bounds_.of(size); }

    // The pool: terms.cpp.

    TermId whole(int64_t value);
    TermId real(double value);
    // A number that has exactly this type.
    TermId typed(double value, ElementType type);
    TermId size(const Size &size);
    // Each call gives a new one.
    TermId variable(const Size &extent);
    std::vector<TermId> variables(std::span<const Size> extents);
    // The indices must be integers. `is_whole` says that a weak constant's entries are too.
    TermId read(NodeId id, const Node &node, std::vector<TermId> indices, Extension extension = {},
                bool is_whole = false);
    // Makes `term` as it stands, and works out what follows from its operands.
    TermId make(Term term);
    TermId substituted(TermId id, const Substitution &substitution);
    // Copies a node's definition into the pool, with new variables. The result has no terms of its
    // own: its numbers are those of the pool.
    Definition imported(const Node &node);
    // Every term that one of `roots` depends on, in rising order.
    [[nodiscard]] std::vector<TermId> behind(const std::vector<TermId> &roots) const;
    // The size that an integer term equals, if it depends on sizes alone.
    [[nodiscard]] std::optional<Size> as_size(TermId id) const;

    // The rules for types: term_types.cpp.

    TermId apply(Function function, std::vector<TermId> operands,
                 Arithmetic arithmetic = Arithmetic::integers);
    TermId converted(TermId id, ElementType type, Function function = Function::cast);
    // Makes a weak term a value in its own right.
    TermId settled(TermId id);
    // Where `condition` is 0, the value is left out.
    TermId reduced(Reduction reduction, const std::vector<TermId> &loops, TermId value,
                   std::optional<TermId> condition = {});
    // Like an arg-min or arg-max, but it gives `position`.
    TermId first_position(Reduction reduction, const std::vector<TermId> &loops, TermId value,
                          TermId position);
    TermId mean(const std::vector<TermId> &loops, TermId value,
                std::optional<TermId> condition = {});
    // The position of an iteration of `loops` among all of them.
    TermId flat_position(const std::vector<TermId> &loops);
    // Interpolates linearly along each axis whose position is a float. read(indices) gives an
    // element.
    TermId sampled(const std::vector<TermId> &positions,
                   const std::function<TermId(const std::vector<TermId> &)> &read);
    // Says whether it is an integer that is made of literals, sizes and variables.
    [[nodiscard]] bool is_whole(TermId id) const;
    // Says whether it can be only 0 or 1.
    [[nodiscard]] bool is_truth(TermId id) const;

    TermId plus(TermId a, TermId b) { return apply(Function::add, {a, b}); }
    TermId minus(TermId a, TermId b) { return apply(Function::subtract, {a, b}); }
    TermId times(TermId a, TermId b) { return apply(Function::multiply, {a, b}); }
    TermId both(TermId a, TermId b) { return apply(Function::min, {a, b}); }
    // Whether `position` is from 0 up to, but not including, `extent`.
    TermId is_within(TermId position, const Size &extent);
    // `value` where `condition` holds, and otherwise zero.
    TermId masked(TermId condition, TermId value);

private:
    TermId intern(Term term);
    [[nodiscard]] std::optional<TermId> simplified(const Term &term);
    [[nodiscard]] Range range_of(const Term &term);
    [[nodiscard]] ElementType real_type(std::span<const TermId> ids) const;
    [[nodiscard]] ElementType common_type(std::span<const TermId> ids, Arithmetic arithmetic) const;
    // Converts an operand for a function, which leaves it as weak as it was.
    TermId coerced(TermId id, ElementType type);
    TermId as_index(TermId real);

    std::vector<Term> terms_;
    std::unordered_map<std::string, TermId> known_;
    Substitution widened_; // It has weak floats as they are when they are computed in f64.
    SizeBounds bounds_;
};

Range range_of(ElementType type);

} // namespace sylvite::language
