// Writes an object such as a user's own Halide project has: a pipeline with a whole runtime.
#include <Halide.h>

int main(int /*argc*/, char **argv) {
    const Halide::Var x;
    Halide::Func squares;
    Halide::Func result;
    squares(x) = x * x;
    result(x) = squares(x) + squares(x + 1);
    squares.compute_root().parallel(x);
    result.compile_to_object(argv[1], {}, "foreign_pipeline", Halide::get_host_target());
}
