// Both passes have a thread for each element, and neighbouring threads read or write neighbouring
// costs of one pixel. No thread adds to another's element.
#pragma once

#include "generators/algorithms/stereo_lookup.h"
#include "schedules/gpu/loops.h"

namespace sylvite::gpu {

// A pixel has too few channels to fill whole blocks, so threads run on into the next pixel.
inline void thread_for_each_channel(Func result) {
    thread_for_each(result.reorder(c, x).fuse(c, x, x), {x, y, n});
}

// Each thread sums the two cells that it blends. Its neighbour reads one of them too, from cache,
// which costs less than a second launch would.
inline void schedule_stereo_lookup(const StereoLookup &s) {
    thread_for_each_channel(s.result);
}

} // namespace sylvite::gpu
