#include "generators/emit/object_file.h"

#include "generators/algorithms/halide_internal.h"
#include "generators/emit/symbol_table.h"

#include <unistd.h>

namespace sylvite::aot {
namespace {

// A COMDAT group is named by a symbol, and so follows it.
std::vector<std::string> with_own_runtime(const std::string &name, bool is_global) {
    const bool belongs_to_halide = name.starts_with("halide_") ||
                                   (name.starts_with("_Z") && (name.find("Halide") != name.npos ||
                                                               name.find("halide_") != name.npos));
    return {is_global && belongs_to_halide ? "sylvite_" + name : name};
}

template <typename Compile>
void write_renamed(const std::filesystem::path &path, const Compile &compile) {
    const std::string draft = path.string() + "." + std::to_string(getpid());
    compile(draft);
    std::vector<char> file = ir::read_entire_file(draft);
    rename_symbols(file, with_own_runtime);
    ir::write_entire_file(draft, file);
    std::filesystem::rename(draft, path);
}

} // namespace

void write_kernel_object(const Halide::Module &module, const std::filesystem::path &path) {
    write_renamed(path, [&](const std::string &draft) {
        module.compile({{Halide::OutputFileType::object, draft}});
    });
}

void write_runtime_object(const Halide::Target &target, const std::filesystem::path &path) {
    write_renamed(path, [&](const std::string &draft) {
        Halide::compile_standalone_runtime(draft,
                                           target.without_feature(Halide::Target::NoRuntime));
    });
}

void write_archive(const std::vector<std::string> &objects, const std::filesystem::path &path) {
    if (objects.empty()) {
        constexpr std::string_view kEmptyArchive = "!<arch>\n";
        ir::write_entire_file(path, kEmptyArchive.data(), kEmptyArchive.size());
        return;
    }
    Halide::create_static_library(objects, Halide::get_host_target(), path);
}

} // namespace sylvite::aot
