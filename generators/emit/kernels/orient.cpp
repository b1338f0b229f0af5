// Copies pixels of a few bytes, indexed (byte, x, y, c), between any strides.
#include "schedules/cpu/orient.h"
#include "generators/emit/family.h"

namespace sylvite::aot {

Family family() {
    using namespace algorithm;
    Family variants;
    for (const char *bytes : {"1", "2", "3", "4", "6", "8", "12", "16"}) {
        variants.push_back({"move_pixels",
                            {bytes},
                            TargetSet::general,
                            [=](Signature &signature, const Halide::Target &) {
                                const Halide::ImageParam from =
                                    signature.buffer("from", ElementType::u8, 4, Storage::planar);
                                const Var byte("byte");
                                Func to("to");
                                to(byte, x, y, c) = from(byte, x, y, c);
                                signature.output(to, Storage::planar);
                                cpu::schedule_pixel_moves(from, to, std::stoi(bytes));
                            }});
    }
    return variants;
}

} // namespace sylvite::aot
