// Each loaded byte has its offset in the file as its address.
#include "apps/pipelines/linker/image.h"

#include "runtime/base/error.h"

#include <algorithm>

namespace sylvite::linker {
namespace {

struct Kind {
    const char *name;
    uint32_t type;
    uint64_t flags = 0;
    Part link = kNone;
    uint64_t entry_bytes = 0;
};

constexpr uint64_t kExecutable = SHF_ALLOC | SHF_EXECINSTR;
constexpr uint64_t kWritable = SHF_ALLOC | SHF_WRITE;
constexpr std::array<Kind, kParts> kKinds{{
    {"", SHT_NULL},
    {".hash", SHT_HASH, SHF_ALLOC, kDynamicSymbols, sizeof(Elf64_Word)},
    {".dynsym", SHT_DYNSYM, SHF_ALLOC, kDynamicNames, sizeof(Elf64_Sym)},
    {".dynstr", SHT_STRTAB, SHF_ALLOC},
    {".rela.dyn", SHT_RELA, SHF_ALLOC, kDynamicSymbols, sizeof(Elf64_Rela)},
    {".rodata", SHT_PROGBITS, SHF_ALLOC},
    {".plt.got", SHT_PROGBITS, kExecutable},
    {".text", SHT_PROGBITS, kExecutable},
    {".data.rel.ro", SHT_PROGBITS, kWritable},
    {".got", SHT_PROGBITS, kWritable},
    {".dynamic", SHT_DYNAMIC, kWritable, kDynamicNames, sizeof(Elf64_Dyn)},
    {".data", SHT_PROGBITS, kWritable},
    {".symtab", SHT_SYMTAB, 0, kSymbolNames, sizeof(Elf64_Sym)},
    {".strtab", SHT_STRTAB},
    {".shstrtab", SHT_STRTAB},
}};

uint64_t aligned(uint64_t offset, uint64_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

} // namespace

Image::Image(const Machine &machine) : machine_(machine) {
    for (size_t part = 0; part < kParts; ++part) {
        const Kind &kind = kKinds.at(part);
        Elf64_Shdr &header = headers_.at(part);
        header.sh_name = append_name(kPartNames, kind.name);
        header.sh_type = kind.type;
        header.sh_flags = kind.flags;
        header.sh_link = kind.link;
        header.sh_entsize = kind.entry_bytes;
        header.sh_addralign = part == kNone ? 0 : 1;
    }
}

Place Image::append(Part part, std::string_view bytes, uint64_t alignment) {
    alignment = std::max<uint64_t>(alignment, 1);
    // A library may be loaded at any page, and the smallest has 4 KiB.
    require_supported(alignment <= 4096, "an alignment of {} bytes is more than a page", alignment);
    headers_[part].sh_addralign = std::max(headers_[part].sh_addralign, alignment);
    const uint64_t offset = aligned(size(part), alignment);
    parts_[part].resize(offset);
    parts_[part] += bytes;
    return {part, offset};
}

uint32_t Image::append_name(Part part, const std::string &text) {
    return append(part, text + '\0').offset;
}

void Image::end_local_symbols(Part table) {
    headers_[table].sh_info = size(table) / sizeof(Elf64_Sym);
}

void Image::assign_addresses() {
    uint64_t offset = sizeof(Elf64_Ehdr) + sizeof(Segments);
    for (size_t part = kHash; part < kParts; ++part) {
        Elf64_Shdr &header = headers_.at(part);
        const bool changes_permissions = part == kStubs || part == kPointers || part == kData;
        offset = aligned(offset, changes_permissions ? machine_.page_bytes : header.sh_addralign);
        header.sh_offset = offset;
        header.sh_addr = (header.sh_flags & SHF_ALLOC) != 0 ? offset : 0;
        header.sh_size = parts_.at(part).size();
        offset += header.sh_size;
    }
}

Image::Segments Image::segments() const {
    const auto start = [&](Part part) { return address({part}); };
    const auto end = [&](Part part) { return address({part, size(part)}); };
    const auto segment = [](uint32_t type, uint32_t flags, uint64_t from, uint64_t to,
                            uint64_t alignment) {
        return Elf64_Phdr{type, flags, from, from, from, to - from, to - from, alignment};
    };
    const uint64_t page = machine_.page_bytes;
    return {segment(PT_LOAD, PF_R, 0, end(kConstants), page),
            segment(PT_LOAD, PF_R | PF_X, start(kStubs), end(kCode), page),
            segment(PT_LOAD, PF_R | PF_W, start(kPointers), end(kData), page),
            segment(PT_DYNAMIC, PF_R | PF_W, start(kDynamic), end(kDynamic), alignof(Elf64_Dyn)),
            segment(PT_GNU_RELRO, PF_R, start(kPointers), start(kData), 1),
            // Without this, the dynamic loader would make every thread's stack executable.
            segment(PT_GNU_STACK, PF_R | PF_W, 0, 0, 16)};
}

std::string Image::file() const {
    const uint64_t table = aligned(address({kPartNames, size(kPartNames)}), alignof(Elf64_Shdr));
    const Elf64_Ehdr header{
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = static_cast<Elf64_Half>(machine_.number),
        .e_version = EV_CURRENT,
        .e_phoff = sizeof(Elf64_Ehdr),
        .e_shoff = table,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = std::tuple_size_v<Segments>,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = kParts,
        .e_shstrndx = kPartNames,
    };
    std::string file(bytes_of(header));
    file += bytes_of(segments());
    for (size_t part = kHash; part < kParts; ++part) {
        file.resize(headers_.at(part).sh_offset);
        file += parts_.at(part);
    }
    file.resize(table);
    file += bytes_of(headers_);
    return file;
}

} // namespace sylvite::linker
