#include "runtime/catalogue/description/footprint.h"

namespace sylvite {

IndexRange AxisFootprint::needs(IndexRange wanted, int64_t input_size, int64_t result_size) const {
    const IndexRange all{0, input_size};
    const auto clipped = [&](int64_t begin, int64_t end) {
        return IndexRange{std::max<int64_t>(begin, 0), std::min(end, input_size)};
    };
    const int64_t begin = wanted.begin * stride + first;
    const int64_t end = (wanted.end - 1) * stride + first + taps;
    switch (kind) {
    case Kind::window:
        // A mirror reads as far into the image as the window hangs out of it.
        return clipped(std::min(begin, 2 * input_size - 1 - end), std::max(end, 1 - begin));
    case Kind::wrapped_window:
        return begin < 0 || end > input_size ? all : IndexRange{begin, end};
    case Kind::resampled: {
        // The margin allows for rounding. Near the start, all the taps are pushed inwards.
        const int64_t margin = taps < input_size ? taps / 2 + 2 : input_size;
        const auto centre = [&](int64_t i) { return (2 * i + 1) * input_size / (2 * result_size); };
        return clipped(centre(wanted.begin) - margin,
                       std::max<int64_t>(centre(wanted.end - 1) + margin, taps));
    }
    case Kind::anywhere:
        break;
    }
    return all;
}

} // namespace sylvite
