// This copies a band of a view to or from dense scratch, on one thread. The usual views each have a
// loop of their own, in which the copy is dense loads, shuffles and dense stores.
#pragma once

#include "schedules/cpu/loops.h"

namespace sylvite::cpu {

inline void schedule_repack(const Halide::ImageParam &from, Func to, const Target &target) {
    const Halide::OutputImageParam output = to.output_buffer();
    const int lanes = lanes_of(to.type(), target);
    const Expr is_wide = output.width() >= lanes;
    to.never_partition_all();
    // A stride of 0 here leaves that of the channels free.
    const auto lies = [](const Halide::OutputImageParam &buffer, int pixel, int channel) {
        const Expr along_rows = buffer.dim(0).stride() == pixel;
        return channel == 0 ? along_rows : along_rows && buffer.dim(2).stride() == channel;
    };
    const Var channel("channel");
    const auto by_pixels = [&](int channels, const Expr &condition) {
        return to.specialize(is_wide && output.dim(2).extent() == channels && condition)
            .split(c, c, channel, channels, TailStrategy::GuardWithIf)
            .reorder(channel, x, y, c);
    };
    // Planes, reversed channels, and three channels of four.
    struct Layout {
        int channels, pixel, channel;
    };
    for (const auto &[channels, pixel, step] :
         {Layout{2, 1, 0}, {3, 1, 0}, {4, 1, 0}, {3, 3, -1}, {4, 4, -1}, {3, 4, 1}, {3, 4, -1}}) {
        by_pixels(channels, lies(from, pixel, step) && lies(output, channels, 1))
            .unroll(channel)
            .vectorize(x, lanes);
        Stage spread = by_pixels(channels, lies(from, channels, 1) && lies(output, pixel, step));
        // What lies between pixels is not the tensor's, and no vector store can leave it out.
        pixel > channels ? spread.vectorize(channel).unroll(x, 4)
                         : spread.unroll(channel).vectorize(x, lanes);
    }
    for (const int pixel : {1, 2, 3, 4}) {
        to.specialize(is_wide && lies(from, pixel, 0) && lies(output, 1, 0)).vectorize(x, lanes);
    }
}

} // namespace sylvite::cpu
