// The program that writes one family's kernel table, or its kernels for one SIMD level.
#include "generators/aot/family.h"
#include "generators/aot/object_file.h"

#include <CLI/CLI.hpp>

#include <iostream>

int main(int argc, char **argv) try {
    using namespace sylvite::aot;
    LevelSet levels = 0;
    int level = 0;
    std::string table;
    std::string archive;
    std::string cache;
    CLI::App app("Writes the prebuilt kernels of one operator family.");
    app.add_option("--levels", levels, "A bit for each sylvite_simd of the build")->required();
    app.add_option("--table", table, "The header to write");
    app.add_option("--archive", archive, "The static library to write")
        ->needs(app.add_option("--level", level, "The sylvite_simd of the library"))
        ->needs(app.add_option("--cache", cache, "Where compiled kernels are kept"));
    CLI11_PARSE(app, argc, argv);
    if (!table.empty()) {
        const std::string text = kernel_table(family(), levels);
        Halide::Internal::write_entire_file(table, text.data(), text.size());
    }
    if (!archive.empty()) {
        write_archive(compile_level(family(), levels, level, cache, archive + ".members"), archive);
    }
    return 0;
} catch (const Halide::Error &error) {
    std::cerr << error.what() << '\n';
    return 1;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
