// The file of a shared library: its sections, their addresses, and the headers that describe them.
#pragma once

#include "apps/pipelines/linker/machine.h"

#include <elf.h>

#include <array>
#include <string>

namespace sylvite::linker {

// The sections, in the order of the file and of their headers.
enum Part : uint16_t {
    kNone,
    // These are read-only.
    kHash,
    kDynamicSymbols,
    kDynamicNames,
    kDynamicRelocations,
    kConstants,
    // These are executable.
    kStubs,
    kCode,
    // The dynamic loader writes these, and then makes them read-only.
    kPointers,
    kSlots,
    kDynamic,
    // This stays writable.
    kData,
    // These are not loaded. Profilers and debuggers read them.
    kSymbols,
    kSymbolNames,
    kPartNames,
    kParts,
};

struct Place {
    Part part = kNone;
    uint64_t offset = 0;

    Place operator+(uint64_t bytes) const { return {part, offset + bytes}; }
};

// It is made in three steps: the parts grow, they get their addresses, and their bytes are patched.
class Image {
public:
    explicit Image(const Machine &machine);

    Place append(Part part, std::string_view bytes, uint64_t alignment = 1);
    template <typename Record>
    Place append_record(Part part, const Record &record) {
        return append(part, bytes_of(record), alignof(Record));
    }
    // Gives the offset of `text`, which ends with a zero there.
    uint32_t append_name(Part part, const std::string &text);
    [[nodiscard]] uint64_t size(Part part) const { return parts_[part].size(); }
    // The local symbols of a table come first, and its header says how many they are.
    void end_local_symbols(Part table);

    // No part may grow after this.
    void assign_addresses();
    [[nodiscard]] uint64_t address(Place place) const {
        return headers_[place.part].sh_offset + place.offset;
    }

    template <typename Record>
    [[nodiscard]] Record read(Place place) const {
        Record record{};
        parts_[place.part].copy(reinterpret_cast<char *>(&record), sizeof record, place.offset);
        return record;
    }
    template <typename Record>
    void write(Place place, const Record &record) {
        parts_[place.part].replace(place.offset, sizeof record, bytes_of(record));
    }

    [[nodiscard]] std::string file() const;

private:
    template <typename Record>
    static std::string_view bytes_of(const Record &record) {
        return {reinterpret_cast<const char *>(&record), sizeof record};
    }
    using Segments = std::array<Elf64_Phdr, 6>;
    [[nodiscard]] Segments segments() const;

    const Machine &machine_;
    std::array<Elf64_Shdr, kParts> headers_{};
    std::array<std::string, kParts> parts_;
};

} // namespace sylvite::linker
