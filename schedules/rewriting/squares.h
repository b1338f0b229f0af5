// The square of a difference of bytes does not fit an i16. A sum of such squares is still cheaper
// in integers than in floats, since one instruction multiplies and adds.
#pragma once

#include "schedules/rewriting/sums.h"

namespace sylvite::rewriting {

// Returns an f32 sum of squares as a conversion from 32-bit integers, if that gives the same bits.
std::optional<Expr> as_whole_squares(const Expr &value, Sums &sums);

} // namespace sylvite::rewriting
