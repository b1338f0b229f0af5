#include "apps/pipelines/linker/linker.h"

#include "apps/pipelines/linker/image.h"
#include "apps/pipelines/linker/object.h"
#include "runtime/base/error.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

namespace sylvite::linker {
namespace {

using Route = Relocation::Route;

// It is kNone for a section that is left out.
Part part_for(const Object::Section &section) {
    const uint64_t flags = section.header.sh_flags;
    const uint32_t type = section.header.sh_type;
    if ((flags & SHF_ALLOC) == 0 || type == SHT_NOTE || section.name == ".eh_frame") {
        return kNone;
    }
    require_supported((type == SHT_PROGBITS || type == SHT_NOBITS) && (flags & SHF_TLS) == 0,
                      "the section {} is neither code nor plain data", section.name);
    if ((flags & SHF_EXECINSTR) != 0) {
        return kCode;
    }
    if ((flags & SHF_WRITE) == 0) {
        return kConstants;
    }
    return section.name.starts_with(".data.rel.ro") ? kPointers : kData;
}

struct Symbol : Object::Symbol {
    Place place; // Its part is kNone if another library is to define it.
    uint32_t dynamic_index = 0;
    std::optional<Place> slot, stub;

    [[nodiscard]] bool is_ours() const { return place.part != kNone; }
};

class Linker {
public:
    explicit Linker(const Machine &machine) : machine_(machine), image_(machine) {}

    // The sections join their parts, and the global symbols those of the same names.
    void add(const Object &object) {
        require(object.machine == machine_.number, "it is for another architecture");
        std::vector<Place> places;
        for (const Object::Section &section : object.sections) {
            const Part part = part_for(section);
            places.push_back(part == kNone
                                 ? Place{}
                                 : image_.append(part, section.bytes, section.header.sh_addralign));
        }
        std::vector<Symbol *> symbols;
        for (const Object::Symbol &symbol : object.symbols) {
            const size_t section = symbol.entry.st_shndx;
            symbols.push_back(
                &declare({symbol, section < places.size() ? places[section] + symbol.entry.st_value
                                                          : Place{}}));
        }
        for (size_t i = 0; i < places.size(); ++i) {
            if (places[i].part != kNone) {
                add_references(object.sections[i], places[i], symbols);
            }
        }
    }

    std::string link(const std::string &needed) {
        for (const Reference &reference : references_) {
            route(reference);
        }
        add_symbol_table(kDynamicSymbols, kDynamicNames);
        add_symbol_table(kSymbols, kSymbolNames);
        add_hash_table();
        image_.append(kDynamicRelocations, std::string(pointers_.size() * sizeof(Elf64_Rela), '\0'),
                      alignof(Elf64_Rela));
        add_dynamic_section(needed);

        image_.assign_addresses();
        for (const auto &[field, target] : addresses_) {
            image_.write(field, image_.address(target));
        }
        for (const auto &[place, relocation, target] : patches_) {
            image_.write(place, relocation->patched(image_.read<uint32_t>(place),
                                                    image_.address(place), image_.address(target)));
        }
        write_dynamic_relocations();
        return image_.file();
    }

private:
    // A relocation of an object.
    struct Reference {
        Place place;
        const Relocation *relocation;
        Symbol *symbol;
        int64_t addend;
    };
    // One that this linker applies.
    struct Patch {
        Place place;
        const Relocation *relocation;
        Place target;
    };
    // One that it leaves to the dynamic loader.
    struct Pointer {
        Place place;
        const Symbol *symbol;
        int64_t addend;
    };

    // Of several symbols with one name, a definition wins, and then one that is not weak.
    Symbol &declare(const Symbol &symbol) {
        if (symbol.binding() == STB_LOCAL) {
            return locals_.emplace_back(symbol);
        }
        require_supported(symbol.is_ours() == symbol.is_defined() &&
                              ELF64_ST_TYPE(symbol.entry.st_info) != STT_GNU_IFUNC,
                          "the symbol {} is neither code nor plain data", symbol.name);
        const auto rank = [](const Symbol &some) {
            return std::pair(some.is_ours(), some.binding() != STB_WEAK);
        };
        const auto [found, is_new] = globals_.try_emplace(symbol.name, symbol);
        Symbol &known = found->second;
        const std::pair strongest(true, true);
        require(is_new || rank(known) != strongest || rank(symbol) != strongest,
                "{} is defined twice", symbol.name);
        if (rank(symbol) > rank(known)) {
            known = symbol;
        }
        return known;
    }

    void add_references(const Object::Section &section, Place start,
                        std::span<Symbol *const> symbols) {
        for (const Elf64_Rela &entry : section.relocations) {
            const Relocation &relocation = machine_.relocation(ELF64_R_TYPE(entry.r_info));
            const size_t number = ELF64_R_SYM(entry.r_info);
            const bool is_pointer = relocation.route == Route::pointer;
            const size_t bytes = is_pointer ? sizeof(uint64_t) : sizeof(uint32_t);
            require(number < symbols.size() && bytes <= section.bytes.size() &&
                        entry.r_offset <= section.bytes.size() - bytes,
                    "a relocation of {} points outside its tables", section.name);
            Symbol *symbol = symbols[number];
            require(symbol->is_ours() || symbol->binding() != STB_LOCAL,
                    "{} refers to a section that is not loaded", section.name);
            require(!is_pointer || start.part == kPointers || start.part == kData,
                    "{} holds an address, so it is not position-independent", section.name);
            references_.push_back({start + entry.r_offset, &relocation, symbol, entry.r_addend});
        }
    }

    // This waits for the last object, which may still define a symbol.
    void route(const Reference &reference) {
        const auto &[place, relocation, symbol, addend] = reference;
        Place target = symbol->place;
        switch (relocation->route) {
        case Route::pointer:
            pointers_.push_back({place, symbol, addend});
            return;
        case Route::direct:
            require(symbol->is_ours(), "cannot link: {} is not defined", symbol->name);
            break;
        case Route::call:
            target = symbol->is_ours() ? target : stub_of(*symbol);
            break;
        case Route::slot:
            target = slot_of(*symbol);
            break;
        }
        patches_.push_back({place, relocation, target + addend});
    }

    Place slot_of(Symbol &symbol) {
        if (!symbol.slot) {
            symbol.slot = image_.append_record(kSlots, uint64_t{0});
            pointers_.push_back({*symbol.slot, &symbol, 0});
        }
        return *symbol.slot;
    }

    Place stub_of(Symbol &symbol) {
        if (!symbol.stub) {
            const Place start{kStubs, image_.size(kStubs)};
            for (const uint32_t word : machine_.stub) {
                image_.append_record(kStubs, word);
            }
            for (const auto &[offset, type, addend] : machine_.stub_fields) {
                patches_.push_back(
                    {start + offset, &machine_.relocation(type), slot_of(symbol) + addend});
            }
            symbol.stub = start;
        }
        return *symbol.stub;
    }

    // The dynamic table has the imports and exports. The other has the private names too.
    void add_symbol_table(Part table, Part names) {
        const bool is_dynamic = table == kDynamicSymbols;
        const auto add = [&](const Symbol &symbol) {
            Elf64_Sym entry = symbol.entry;
            entry.st_name = image_.append_name(names, symbol.name);
            entry.st_shndx = symbol.place.part;
            const Place place = image_.append_record(table, entry);
            addresses_.emplace_back(place + offsetof(Elf64_Sym, st_value), symbol.place);
            return place.offset / sizeof entry;
        };
        add({});
        for (const Symbol &symbol : locals_) {
            const int type = ELF64_ST_TYPE(symbol.entry.st_info);
            if (!is_dynamic && symbol.is_ours() && type != STT_SECTION) {
                add(symbol);
            }
        }
        image_.end_local_symbols(table);
        for (auto &[name, symbol] : globals_) {
            const bool is_hidden = ELF64_ST_VISIBILITY(symbol.entry.st_other) == STV_HIDDEN;
            if (!is_dynamic) {
                add(symbol);
            } else if (symbol.is_ours() ? !is_hidden : has_pointer_to(symbol)) {
                symbol.dynamic_index = add(symbol);
            }
        }
    }

    [[nodiscard]] bool has_pointer_to(const Symbol &symbol) const {
        return std::ranges::find(pointers_, &symbol, &Pointer::symbol) != pointers_.end();
    }

    // Only a few names are ever looked up here, so one bucket chains them all, from last to first.
    void add_hash_table() {
        const uint32_t count = image_.size(kDynamicSymbols) / sizeof(Elf64_Sym);
        const uint32_t buckets = 1;
        image_.append_record(kHash, std::array{buckets, count, count - 1});
        for (uint32_t index = 0; index < count; ++index) {
            image_.append_record(kHash, index == 0 ? 0 : index - 1);
        }
    }

    void add_dynamic_section(const std::string &needed) {
        const auto add = [&](int64_t tag, uint64_t value) {
            return image_.append_record(kDynamic, Elf64_Dyn{tag, {value}});
        };
        const auto add_address = [&](int64_t tag, Part part) {
            addresses_.emplace_back(add(tag, 0) + offsetof(Elf64_Dyn, d_un), Place{part});
        };
        if (!needed.empty()) {
            add(DT_NEEDED, image_.append_name(kDynamicNames, needed));
        }
        add_address(DT_HASH, kHash);
        add_address(DT_SYMTAB, kDynamicSymbols);
        add(DT_SYMENT, sizeof(Elf64_Sym));
        add_address(DT_STRTAB, kDynamicNames);
        add(DT_STRSZ, image_.size(kDynamicNames));
        add_address(DT_RELA, kDynamicRelocations);
        add(DT_RELASZ, image_.size(kDynamicRelocations));
        add(DT_RELAENT, sizeof(Elf64_Rela));
        add(DT_FLAGS, DF_BIND_NOW);
        add(DT_NULL, 0);
    }

    void write_dynamic_relocations() {
        Place next{kDynamicRelocations};
        for (const auto &[place, symbol, addend] : pointers_) {
            Elf64_Rela entry{image_.address(place), 0, addend};
            if (symbol->is_ours()) {
                entry.r_info = ELF64_R_INFO(0, machine_.relative);
                entry.r_addend = image_.address(symbol->place + addend);
            } else {
                const bool is_slot = place.part == kSlots;
                entry.r_info = ELF64_R_INFO(symbol->dynamic_index,
                                            is_slot ? machine_.global_data : machine_.absolute);
            }
            image_.write(next, entry);
            next = next + sizeof entry;
        }
    }

    const Machine &machine_;
    Image image_;
    // References point into these two, whose elements never move.
    std::deque<Symbol> locals_;
    std::map<std::string, Symbol> globals_;
    std::vector<Reference> references_;
    std::vector<Patch> patches_;
    std::vector<Pointer> pointers_;
    // Each is a field of a table, and the place whose address it is to hold.
    std::vector<std::pair<Place, Place>> addresses_;
};

} // namespace

std::string shared_library(std::span<const std::string> objects, const std::string &needed) {
    require(!objects.empty(), "there are no objects to link");
    Linker linker(Machine::numbered(Object(objects.front()).machine));
    for (const std::string &path : objects) {
        const Object object(path);
        try {
            linker.add(object);
        } catch (const Error &error) {
            throw Error(error.status(), message("cannot link {}: {}", object.name, error.what()));
        }
    }
    return linker.link(needed);
}

} // namespace sylvite::linker
