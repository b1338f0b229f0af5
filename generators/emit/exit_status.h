// How the programs that write kernels end.
#pragma once

#include <Halide.h>

#include <iostream>

namespace sylvite::aot {

// The exit status of a program whose work is `action`, whose failure it prints.
inline int exit_status_of(const std::function<void()> &action) noexcept try {
    action();
    return 0;
} catch (const Halide::Error &error) {
    std::cerr << error.what() << '\n';
    return 1;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}

} // namespace sylvite::aot
