#include "generators/emit/generator_main.h"

#include "generators/emit/object_file.h"

#include <CLI/CLI.hpp>

#include <iostream>

namespace sylvite::aot {

namespace {

void generate(int argc, char **argv, const TableWriter &table_of, const ObjectWriter &objects_of) {
    setenv("SYLVITE_DEBUG", "1", 0);
    LevelSet levels = 0;
    int level = 0;
    std::string table;
    std::string archive;
    std::string cache;
    CLI::App app("Writes prebuilt kernels.");
    app.add_option("--levels", levels, "A bit for each sylvite_simd of the build")->required();
    app.add_option("--level", level, "The sylvite_simd of the library, for a family");
    app.add_option("--table", table, "The source file to write");
    app.add_option("--archive", archive, "The static library to write")
        ->needs(app.add_option("--cache", cache, "Where compiled kernels are kept"));
    app.parse(argc, argv);
    if (!table.empty()) {
        const std::string text = table_of(levels);
        ir::write_entire_file(table, text.data(), text.size());
    }
    if (!archive.empty()) {
        std::filesystem::create_directories(cache);
        std::filesystem::create_directories(archive + ".members");
        write_archive(objects_of(levels, level, cache, archive + ".members"), archive);
    }
}

} // namespace

int exit_status_of(const std::function<void()> &action) noexcept try {
    action();
    return 0;
} catch (const Halide::Error &error) {
    std::cerr << error.what() << '\n';
    return 1;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}

int generator_main(int argc, char **argv, const TableWriter &table_of,
                   const ObjectWriter &objects_of) noexcept {
    return exit_status_of([&] { generate(argc, argv, table_of, objects_of); });
}

} // namespace sylvite::aot
