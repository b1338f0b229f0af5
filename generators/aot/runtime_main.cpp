// Writes Sylvite's renamed Halide runtime, for this architecture or for the target given.
#include "generators/aot/object_file.h"
#include "generators/aot/targets.h"

#include <iostream>

int main(int argc, char **argv) try {
    using namespace sylvite::aot;
    const std::vector<std::string> arguments(argv, argv + argc);
    write_runtime_object(argc > 2 ? kernel_target(Halide::Target(arguments[2]))
                                  : kernel_target(SYLVITE_SIMD_BASELINE),
                         arguments.at(1));
    return 0;
} catch (const Halide::Error &error) {
    std::cerr << error.what() << '\n';
    return 1;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
