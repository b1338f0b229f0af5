// A float that is made of bytes, as a weighted sum of small integers. Such a sum can be computed in
// 16 bits, and this keeps account of the error.
#pragma once

#include "schedules/rewriting/ranges.h"

namespace sylvite::rewriting {

// An integer that the kernel computes.
struct Atom {
    Expr raw; // It is a u8 or an i16.
    Range range;
    double step = 1;          // Every value is a multiple of this power of two.
    bool is_computed = false; // It does work that the kernel would otherwise do in floats.
};

// A sum's value where every image that it reads is flat: the offset, plus each image's byte times
// its gain.
struct FlatValue {
    std::map<std::string, double> gains{};
    double offset = 0;

    [[nodiscard]] bool is_whole() const;
    // Says whether it always rounds to the same integer when it is out by up to `error`.
    [[nodiscard]] bool tolerates(double error) const;
};

struct Linear {
    struct Term {
        Atom atom;
        double weight;
    };

    std::vector<Term> terms{};
    double offset = 0;
    double error = 0; // The float differs from the sum by no more than this.
    double bias = 0;  // Nor does it by more than this on average, over the levels of a picture.
    bool may_be_negative_zero = false; // An integer cannot stand for that.
    FlatValue flat{};

    static Linear of_constant(double value) { return {.offset = value, .flat = {.offset = value}}; }

    [[nodiscard]] bool is_exact() const { return error == 0; }
    [[nodiscard]] Range range() const;
    // Returns the largest power of two of which each of its values is a multiple.
    [[nodiscard]] double granularity() const;
    // Says whether it is a u8 as it stands.
    [[nodiscard]] bool is_byte() const;
};

// Both count the error of the f32 operation that they stand for.
Linear operator+(Linear a, const Linear &b);
Linear operator*(Linear a, double factor);

// How one integer stands for a float: it counts units from the origin.
struct Scale {
    double unit = 1, origin = 0;
    Type type = Halide::Int(16);
};

// Returns a scale on which every one of `sums` is exact, if they fit.
std::optional<Scale> exact_scale(const std::vector<Linear> &sums, bool may_be_bytes);

// Returns the finest scale for `range` that leaves room to add two of its values.
Scale fine_scale(const Range &range);

// Returns `sum` as a single term on `scale`, unless it would overflow.
std::optional<Linear> on_scale(const Linear &sum, const Scale &scale);

// Rounds `sum` to the integer `type` as to_type would round its float. If that cannot be exact, the
// result is there only for a u8 that keeps the promises on fixed point in docs/language.md.
std::optional<Expr> rounded_sum(const Linear &sum, Type type);

} // namespace sylvite::rewriting
