#include "apps/pipelines/linker/object.h"

#include "apps/imageio/files.h"
#include "runtime/base/error.h"

#include <cstring>

namespace sylvite::linker {
namespace {

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
    require(offset <= bytes.size() && size <= bytes.size() - offset, "it is cut short");
    return bytes.substr(offset, size);
}

template <typename Record>
std::vector<Record> records_in(std::string_view bytes) {
    std::vector<Record> records(bytes.size() / sizeof(Record));
    for (size_t i = 0; i < records.size(); ++i) {
        std::memcpy(&records[i], &bytes[i * sizeof(Record)], sizeof(Record));
    }
    return records;
}

} // namespace

Object::Object(const std::filesystem::path &path) : name(path.filename()) {
    const std::string file = io::read_file(path);
    try {
        const Elf64_Ehdr header = records_in<Elf64_Ehdr>(slice(file, 0, sizeof header)).front();
        require(file.starts_with(ELFMAG) && header.e_ident[EI_CLASS] == ELFCLASS64 &&
                    header.e_ident[EI_DATA] == ELFDATA2LSB && header.e_type == ET_REL,
                "it is not a relocatable ELF object of 64 bits");
        machine = header.e_machine;
        for (const Elf64_Shdr &section : records_in<Elf64_Shdr>(
                 slice(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)))) {
            sections.push_back(
                {.header = section,
                 .bytes = section.sh_type == SHT_NOBITS
                              ? std::string(section.sh_size, '\0')
                              : std::string(slice(file, section.sh_offset, section.sh_size))});
        }
        const auto section_at = [&](size_t index) -> Section & {
            require(index < sections.size(), "it has no section {}", index);
            return sections[index];
        };
        const auto string_at = [&](size_t table, size_t offset) {
            const std::string &strings = section_at(table).bytes;
            require(offset < strings.size(), "a name lies outside its table");
            return std::string(&strings[offset]);
        };
        for (Section &section : sections) {
            section.name = string_at(header.e_shstrndx, section.header.sh_name);
            if (section.header.sh_type == SHT_RELA) {
                section_at(section.header.sh_info).relocations =
                    records_in<Elf64_Rela>(section.bytes);
            } else if (section.header.sh_type == SHT_SYMTAB) {
                for (const Elf64_Sym &entry : records_in<Elf64_Sym>(section.bytes)) {
                    symbols.push_back({string_at(section.header.sh_link, entry.st_name), entry});
                }
            }
        }
    } catch (const Error &error) {
        refuse("cannot link {}: {}", name, error.what());
    }
}

} // namespace sylvite::linker
