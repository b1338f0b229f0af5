// What a linker must know of x86-64 and AArch64: the relocations of position-independent code in
// the small code model, and the stub that jumps to a function of another library.
#pragma once

#include <cstdint>
#include <vector>

namespace sylvite::linker {

struct Relocation {
    // How the code reaches its symbol.
    enum class Route {
        direct,  // By its distance, so it must be in this library.
        call,    // Likewise, or through a stub if it is in another.
        slot,    // Through a slot of the global offset table, which the dynamic loader fills.
        pointer, // By a whole address in data, which the dynamic loader writes.
    };

    uint32_t type;
    Route route;
    // The new value of the 32 bits at the address `place`. A pointer has none.
    uint32_t (*patched)(uint32_t word, int64_t place, int64_t target);
};

struct Machine {
    // Where a stub refers to its slot.
    struct StubField {
        int offset;
        uint32_t type;
        int addend;
    };

    // `number` is ELF's e_machine.
    static const Machine &numbered(int number);
    // Refuses a type that is not in the list.
    [[nodiscard]] const Relocation &relocation(uint32_t type) const;

    int number;
    uint64_t page_bytes; // The largest that Linux may use.
    // The dynamic loader's relocations: an address in this library, a symbol's address in data, and
    // one in a slot.
    uint32_t relative, absolute, global_data;
    std::vector<uint32_t> stub;
    std::vector<StubField> stub_fields;
    std::vector<Relocation> relocations;
};

} // namespace sylvite::linker
