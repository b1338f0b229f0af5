#include "apps/pipelines/linker/machine.h"

#include "runtime/base/error.h"

#include <elf.h>

#include <algorithm>

namespace sylvite::linker {
namespace {

using enum Relocation::Route;

int64_t within_bits(int bits, int64_t distance) {
    const int64_t limit = int64_t{1} << (bits - 1);
    require_supported(distance >= -limit && distance < limit,
                      "the library is too large: a distance does not fit in {} bits", bits);
    return distance;
}

uint32_t with_field(uint32_t word, int first_bit, int bits, int64_t value) {
    const uint32_t mask = ((1U << bits) - 1) << first_bit;
    return (word & ~mask) | (static_cast<uint32_t>(value) << first_bit & mask);
}

uint32_t distance(uint32_t /*word*/, int64_t place, int64_t target) {
    return within_bits(32, target - place);
}

// B and BL count instructions.
uint32_t branch(uint32_t word, int64_t place, int64_t target) {
    return with_field(word, 0, 26, within_bits(26, (target - place) >> 2));
}

// ADRP counts pages of 4 KiB, and keeps the count's two lowest bits apart from the rest.
uint32_t page(uint32_t word, int64_t place, int64_t target) {
    const int64_t pages = within_bits(21, (target >> 12) - (place >> 12));
    return with_field(with_field(word, 29, 2, pages), 5, 19, pages >> 2);
}

// The ADD, load or store after an ADRP counts from the page's start, in units of its access.
template <int kBytes>
uint32_t in_page(uint32_t word, int64_t /*place*/, int64_t target) {
    require(target % kBytes == 0, "an access of {} bytes is not aligned", kBytes);
    return with_field(word, 10, 12, (target & 0xFFF) / kBytes);
}

} // namespace

const Machine &Machine::numbered(int number) {
    static const Machine x86_64{
        .number = EM_X86_64,
        .page_bytes = 4096,
        .relative = R_X86_64_RELATIVE,
        .absolute = R_X86_64_64,
        .global_data = R_X86_64_GLOB_DAT,
        .stub = {0x000025FF, 0xCCCC0000}, // jmp *slot(%rip); int3; int3
        .stub_fields = {{2, R_X86_64_PC32, -4}},
        .relocations = {{R_X86_64_64, pointer, nullptr},
                        {R_X86_64_PC32, direct, distance},
                        {R_X86_64_PLT32, call, distance},
                        {R_X86_64_GOTPCREL, slot, distance},
                        {R_X86_64_GOTPCRELX, slot, distance},
                        {R_X86_64_REX_GOTPCRELX, slot, distance}},
    };
    static const Machine aarch64{
        .number = EM_AARCH64,
        .page_bytes = 65536,
        .relative = R_AARCH64_RELATIVE,
        .absolute = R_AARCH64_ABS64,
        .global_data = R_AARCH64_GLOB_DAT,
        // adrp x16, slot; ldr x17, [x16, :lo12:slot]; br x17
        .stub = {0x90000010, 0xF9400211, 0xD61F0220},
        .stub_fields = {{0, R_AARCH64_ADR_PREL_PG_HI21, 0}, {4, R_AARCH64_LDST64_ABS_LO12_NC, 0}},
        .relocations = {{R_AARCH64_ABS64, pointer, nullptr},
                        {R_AARCH64_PREL32, direct, distance},
                        {R_AARCH64_CALL26, call, branch},
                        {R_AARCH64_JUMP26, call, branch},
                        {R_AARCH64_ADR_PREL_PG_HI21, direct, page},
                        {R_AARCH64_ADD_ABS_LO12_NC, direct, in_page<1>},
                        {R_AARCH64_LDST8_ABS_LO12_NC, direct, in_page<1>},
                        {R_AARCH64_LDST16_ABS_LO12_NC, direct, in_page<2>},
                        {R_AARCH64_LDST32_ABS_LO12_NC, direct, in_page<4>},
                        {R_AARCH64_LDST64_ABS_LO12_NC, direct, in_page<8>},
                        {R_AARCH64_LDST128_ABS_LO12_NC, direct, in_page<16>},
                        {R_AARCH64_ADR_GOT_PAGE, slot, page},
                        {R_AARCH64_LD64_GOT_LO12_NC, slot, in_page<8>}},
    };
    require_supported(number == EM_X86_64 || number == EM_AARCH64,
                      "cannot link for ELF's machine {}", number);
    return number == EM_X86_64 ? x86_64 : aarch64;
}

const Relocation &Machine::relocation(uint32_t type) const {
    const auto found = std::ranges::find(relocations, type, &Relocation::type);
    require_supported(found != relocations.end(), "relocations of type {} are not supported", type);
    return *found;
}

} // namespace sylvite::linker
