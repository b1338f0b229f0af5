// Reads a relocatable ELF object of 64 bits, little-endian.
#pragma once

#include <elf.h>

#include <filesystem>
#include <string>
#include <vector>

namespace sylvite::linker {

struct Object {
    struct Section {
        std::string name;
        Elf64_Shdr header;
        std::string bytes; // Zeros, for a section that takes no room in the file.
        std::vector<Elf64_Rela> relocations;
    };
    struct Symbol {
        std::string name;
        Elf64_Sym entry;

        [[nodiscard]] int binding() const { return ELF64_ST_BIND(entry.st_info); }
        [[nodiscard]] bool is_defined() const { return entry.st_shndx != SHN_UNDEF; }
    };

    // Refuses a file of another kind, and one whose tables point outside it.
    explicit Object(const std::filesystem::path &path);

    std::string name;
    int machine;
    std::vector<Section> sections;
    std::vector<Symbol> symbols;
};

} // namespace sylvite::linker
