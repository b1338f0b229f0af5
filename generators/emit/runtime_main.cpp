// Writes Sylvite's renamed Halide runtime, for this architecture or for the target given.
#include "generators/emit/exit_status.h"
#include "generators/emit/object_file.h"
#include "generators/emit/targets.h"

int main(int argc, char **argv) {
    using namespace sylvite::aot;
    return exit_status_of([&] {
        const std::vector<std::string> arguments(argv, argv + argc);
        write_runtime_object(argc > 2 ? for_the_runtime(Halide::Target(arguments[2]))
                                      : halide_target({}),
                             arguments.at(1));
    });
}
