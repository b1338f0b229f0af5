// The program that writes one family's kernel table, or its kernels for one SIMD level.
#include "generators/emit/generator_main.h"

int main(int argc, char **argv) {
    using namespace sylvite::aot;
    return generator_main(
        argc, argv, [](LevelSet levels) { return kernel_table(family(), levels); },
        [](auto... options) { return compile_level(family(), options...); });
}
