#include "generators/emit/symbol_table.h"

#include <elf.h>

#include <cstring>

namespace sylvite::aot {
namespace {

template <typename Record>
Record read_at(const std::vector<char> &object, size_t offset) {
    Record record{};
    std::memcpy(&record, &object.at(offset), sizeof record);
    return record;
}

// Gives the section whose header is at `header_offset` new content, at the end of the file.
void replace_section(std::vector<char> &object, size_t header_offset, const void *content,
                     size_t bytes) {
    constexpr size_t kAlignment = 8;
    auto header = read_at<Elf64_Shdr>(object, header_offset);
    header.sh_offset = (object.size() + kAlignment - 1) / kAlignment * kAlignment;
    header.sh_size = bytes;
    object.resize(header.sh_offset + bytes);
    std::memcpy(&object.at(header.sh_offset), content, bytes);
    std::memcpy(&object.at(header_offset), &header, sizeof header);
}

} // namespace

// Relocations refer to symbols by number, so further names go after all the old symbols. The old
// strings stay too, because the names of sections are among them.
void rename_symbols(std::vector<char> &object, const Renaming &renaming) {
    const auto file = read_at<Elf64_Ehdr>(object, 0);
    const auto header_at = [&](size_t index) { return file.e_shoff + index * sizeof(Elf64_Shdr); };
    for (size_t index = 0; index < file.e_shnum; ++index) {
        const auto table = read_at<Elf64_Shdr>(object, header_at(index));
        if (table.sh_type != SHT_SYMTAB) {
            continue;
        }
        const auto old_strings = read_at<Elf64_Shdr>(object, header_at(table.sh_link));
        std::string strings(&object.at(old_strings.sh_offset), old_strings.sh_size);
        std::vector<Elf64_Sym> symbols;
        std::vector<Elf64_Sym> aliases;
        for (size_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
            const auto symbol = read_at<Elf64_Sym>(object, table.sh_offset + at);
            const std::string old_name(&strings.at(symbol.st_name));
            std::vector<Elf64_Sym> *list = &symbols;
            for (const std::string &name :
                 renaming(old_name, ELF64_ST_BIND(symbol.st_info) != STB_LOCAL)) {
                list->push_back(symbol);
                if (name != old_name) {
                    list->back().st_name = strings.size();
                    strings += name + '\0';
                }
                list = &aliases;
            }
        }
        symbols.insert(symbols.end(), aliases.begin(), aliases.end());
        replace_section(object, header_at(index), symbols.data(),
                        symbols.size() * sizeof(Elf64_Sym));
        replace_section(object, header_at(table.sh_link), strings.data(), strings.size());
    }
}

} // namespace sylvite::aot
