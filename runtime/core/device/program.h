// Finds the Program of a Halide kernel that is about to run.
#pragma once

#include <functional>
#include <string>

namespace sylvite {

// Points `state` at the Program, unless an earlier call has. Only then is `source` asked for the
// text. `context` is the kernel's Call, which is given any failure, and the result is Halide's
// code.
int find_program(void *context, void **state, const std::function<std::string()> &source);

} // namespace sylvite
