#include "schedules/knobs.h"

namespace sylvite {

const std::vector<Knob> &all_knobs() {
    using K = GroupKnobs;
    static const std::vector<Knob> knobs{
        {"tile_width",
         &K::tile_width,
         65536,
         {32, 64, 128, 256, 512, 768, 1024, 2048, 4096, 16384}},
        {"tile_height", &K::tile_height, 4096, {4, 8, 16, 32, 64, 128, 256}},
        {"vectors", &K::vectors, 8, {1, 2, 4}},
        {"unrolled_rows", &K::unrolled_rows, 8, {1, 2, 4}},
        {"prefetch", &K::prefetch, 65536, {0, 512, 2048, 8192, 32768}},
        {"prefetch_rows", &K::prefetch_rows, 64, {0, 1, 2, 4}},
        {"block_width", &K::block_width, 1024, {8, 16, 32, 64, 128, 256}},
        {"block_height", &K::block_height, 64, {1, 2, 4, 6, 8, 16, 32}},
        {"thread_rows", &K::thread_rows, 64, {1, 2, 4, 8, 16}},
        {"band_rows", &K::band_rows, 8, {1, 2, 3, 4}},
        {"register_width", &K::register_width, 16, {3, 4, 5, 7, 8, 9, 11}},
        {"pass_channels", &K::pass_channels, 1024, {4, 8, 16, 32, 64, 128, 256}},
        {"parallelism", &K::parallelism, 65536, {}},
        {"beam_size", &K::beam_size, 1024, {}}};
    return knobs;
}

void fill_in(GroupKnobs &knobs, const GroupKnobs &usual) {
    for (const Knob &knob : all_knobs()) {
        if (!knob.is_set(knobs)) {
            knobs.*knob.field = usual.*knob.field;
        }
    }
}

} // namespace sylvite
