// This draws a flow field in HSV, with direction as hue and speed as saturation.
#pragma once

#include "generators/algorithms/numbers.h"

#include <numbers>

namespace sylvite::algorithm {

// Returns atan2(v, u) to within 0.002, which is half a step of 8-bit colour, in arithmetic that
// vectorises.
inline Expr fast_angle(const Expr &v, const Expr &u) {
    constexpr float kPi = std::numbers::pi_v<float>;
    const Expr ratio = min(abs(u), abs(v)) / max(max(abs(u), abs(v)), 1e-30F);
    const Expr octant = ratio * (kPi / 4 + (1 - ratio) * (0.2447F + 0.0663F * ratio));
    const Expr quadrant = select(abs(v) > abs(u), kPi / 2 - octant, octant);
    const Expr half = select(u < 0, kPi - quadrant, quadrant);
    return select(v < 0, -half, half);
}

struct FlowColor {
    Func column_top; // This is the highest squared speed in each column, indexed (x, n).
    Func top_speed;  // This is the speed that gets full colour, indexed (n).
    Func result;
};

// Full colour stands for `max_motion`, or if that is 0 for each image's highest speed.
inline FlowColor flow_color(const Image &field, const Expr &max_motion) {
    const auto component = [&](const Expr &column, const Expr &row, int axis) -> Expr {
        return field.at(column, row, axis, n);
    };
    const auto is_known = [&](const Expr &column, const Expr &row) {
        return is_less(abs(component(column, row, 0)), 1e9F) &&
               is_less(abs(component(column, row, 1)), 1e9F);
    };
    const auto squared_speed = [&](const Expr &column, const Expr &row) {
        const Expr u = component(column, row, 0);
        const Expr v = component(column, row, 1);
        return choose(is_known(column, row), u * u + v * v, 0.0F);
    };
    FlowColor s{Func("column_top"), Func("top_speed")};
    const RDom rows(0, select(max_motion > 0, 0, field.height), "rows");
    s.column_top(x, n) = 0.0F;
    s.column_top(x, n) = max(s.column_top(x, n), squared_speed(x, rows));
    const RDom columns(0, field.width, "columns");
    s.top_speed(n) =
        select(max_motion > 0, cast<float>(max_motion), sqrt(maximum(s.column_top(columns, n))));

    const Expr saturation = min(sqrt(squared_speed(x, y)) / max(s.top_speed(n), 1e-30F), 1);
    const Expr angle = fast_angle(component(x, y, 1), component(x, y, 0));
    // In sixths of a turn, each primary is full within 1 of its own hue and gone at 2.
    const Expr turn = angle * (3 / std::numbers::pi_v<float>)-cast<float>(2 * c);
    const Expr distance = abs(turn - 6 * round(turn / 6));
    const Expr level = 255 * (1 - saturation * clamp(distance - 1, 0, 1));
    s.result = define("flow_color",
                      select(is_known(x, y), to_type(Halide::UInt(8), level), cast<uint8_t>(0)));
    return s;
}

} // namespace sylvite::algorithm
