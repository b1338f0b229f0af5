#include "generators/emit/digest.h"

#include "runtime/base/text.h"

#include <Halide.h>
#include <link.h>
#include <xxhash.h>

#include <cstdio>

namespace sylvite::aot {
namespace {

// The notes of the loaded program or library that holds `address`. Among them is its build ID,
// which the linker computed from its whole content.
std::string notes_of_image_at(const void *address) {
    struct Search {
        uintptr_t address;
        std::string notes;
    } search{reinterpret_cast<uintptr_t>(address)};
    const auto visit = [](dl_phdr_info *image, size_t, void *given) {
        Search &wanted = *static_cast<Search *>(given);
        bool holds_address = false;
        wanted.notes.clear();
        for (const auto &segment : std::span(image->dlpi_phdr, image->dlpi_phnum)) {
            const uintptr_t start = image->dlpi_addr + segment.p_vaddr;
            holds_address |= segment.p_type == PT_LOAD && wanted.address - start < segment.p_memsz;
            if (segment.p_type == PT_NOTE) {
                // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
                wanted.notes.append(reinterpret_cast<const char *>(start), segment.p_memsz);
            }
        }
        return holds_address ? 1 : 0;
    };
    dl_iterate_phdr(visit, &search);
    return search.notes;
}

} // namespace

std::string content_digest(std::string_view bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    std::string digits(kDigestLength, '0');
    std::snprintf(digits.data(), digits.size() + 1, "%016jx%016jx", uintmax_t{hash.high64},
                  uintmax_t{hash.low64});
    return digits;
}

std::string halide_identity() {
    const char *llvm_flags = std::getenv("HL_LLVM_ARGS");
    return message(
        "Halide {}.{}.{} {} {}", HALIDE_VERSION_MAJOR, HALIDE_VERSION_MINOR, HALIDE_VERSION_PATCH,
        content_digest(notes_of_image_at(reinterpret_cast<void *>(&Halide::load_plugin))),
        llvm_flags != nullptr ? llvm_flags : "");
}

std::string program_identity() {
    return content_digest(notes_of_image_at(reinterpret_cast<void *>(&program_identity)));
}

} // namespace sylvite::aot
