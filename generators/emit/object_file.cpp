#include "generators/emit/object_file.h"

#include "generators/algorithms/halide_internal.h"

#include <elf.h>
#include <unistd.h>

#include <cstring>

namespace sylvite::aot {
namespace {

template <typename Record>
Record read_at(const std::vector<char> &file, size_t offset) {
    Record record{};
    std::memcpy(&record, &file.at(offset), sizeof record);
    return record;
}

template <typename Record>
void write_at(std::vector<char> &file, size_t offset, const Record &record) {
    std::memcpy(&file.at(offset), &record, sizeof record);
}

bool belongs_to_halide(const Elf64_Sym &symbol, std::string_view name) {
    // A COMDAT group is named by a symbol, and so follows it.
    return ELF64_ST_BIND(symbol.st_info) != STB_LOCAL &&
           (name.starts_with("halide_") ||
            (name.starts_with("_Z") &&
             (name.find("Halide") != name.npos || name.find("halide_") != name.npos)));
}

// The new names go after the old ones in a string table that moves to the end of the file.
void rename_halide_symbols(std::vector<char> &file) {
    const auto header = read_at<Elf64_Ehdr>(file, 0);
    const auto section_at = [&](size_t index) {
        return header.e_shoff + index * sizeof(Elf64_Shdr);
    };
    for (size_t index = 0; index < header.e_shnum; ++index) {
        const auto symbols = read_at<Elf64_Shdr>(file, section_at(index));
        if (symbols.sh_type != SHT_SYMTAB) {
            continue;
        }
        auto strings = read_at<Elf64_Shdr>(file, section_at(symbols.sh_link));
        std::string names(&file.at(strings.sh_offset), strings.sh_size);
        for (size_t at = 0; at < symbols.sh_size; at += sizeof(Elf64_Sym)) {
            auto symbol = read_at<Elf64_Sym>(file, symbols.sh_offset + at);
            if (const std::string name(&names.at(symbol.st_name));
                belongs_to_halide(symbol, name)) {
                symbol.st_name = names.size();
                names += "sylvite_" + name + '\0';
                write_at(file, symbols.sh_offset + at, symbol);
            }
        }
        strings.sh_offset = file.size();
        strings.sh_size = names.size();
        write_at(file, section_at(symbols.sh_link), strings);
        file.insert(file.end(), names.begin(), names.end());
    }
}

template <typename Compile>
void write_renamed(const std::filesystem::path &path, const Compile &compile) {
    const std::string draft = path.string() + "." + std::to_string(getpid());
    compile(draft);
    std::vector<char> file = ir::read_entire_file(draft);
    rename_halide_symbols(file);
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
