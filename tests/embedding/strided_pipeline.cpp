// Runs a generated pipeline on padded and upside-down buffers. It has no OpenCV within reach.
#include "doubled.h"
#include "sylvite/strided.hpp"

#include "check.h"

namespace {

template <typename Action>
bool is_refused(const Action &action, const std::string &words) {
    try {
        action();
    } catch (const sylvite::Error &error) {
        return std::string(error.what()).find(words) != std::string::npos;
    }
    return false;
}

} // namespace

int main() {
    using sylvite::Strided;
    constexpr int64_t kHeight = 5, kWidth = 37, kPitch = 120, kResultPitch = 115;
    std::vector<uint16_t> source(kHeight * kPitch);
    for (size_t i = 0; i < source.size(); ++i) {
        source[i] = static_cast<uint16_t>(i);
    }
    const uint16_t *last_row = &source[(kHeight - 1) * kPitch];
    std::vector<float> result(kHeight * kResultPitch, -1);

    // A copy must not point into the view that it was made from.
    Strided input(source.data(), 1, 1, 1, 0);
    input = Strided(last_row, kHeight, kWidth, 3, -2 * kPitch).bgr_as_rgb();
    sylvite::check(
        doubled(nullptr, input, Strided(result.data(), kHeight, kWidth, 3, 4 * kResultPitch)));
    for (int64_t y = 0; y < kHeight; ++y) {
        for (int64_t x = 0; x < kResultPitch; ++x) {
            const int64_t read = (kHeight - 1 - y) * kPitch + x / 3 * 3 + 2 - x % 3;
            CHECK(result[y * kResultPitch + x] ==
                  static_cast<float>(x < 3 * kWidth ? 2 * read : -1));
        }
    }

    CHECK(is_refused([&] { Strided(last_row, 2, kWidth, 3, kPitch); }, "rows are 120 bytes apart"));
    CHECK(is_refused([&] { Strided(last_row, 2, kWidth, 3, 241); }, "a stride of 241 bytes"));
    CHECK(is_refused([&] { return input.plane(); }, "needs 1 channel, but got 3"));
    CHECK(is_refused([&] { return Strided(last_row, 1, 2, 2, 8).bgr_as_rgb(); }, "but got 2"));
}
