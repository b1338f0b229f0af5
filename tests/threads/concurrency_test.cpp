// Calls from many threads at once, and forks among them. ThreadSanitizer runs these too.
#include "sylvite/sylvite.hpp"
#include "tests/support/forked.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <random>
#include <thread>

namespace sylvite::test {
namespace {

// Large enough to be shared between threads.
class Work {
public:
    Work() {
        std::minstd_rand engine(1); // NOLINT(bugprone-random-generator-seed)
        std::generate_n(image_.data<float>(), image_.size(), [&] { return engine() % 100; });
    }

    [[nodiscard]] std::vector<float> results(sylvite_context *context) const {
        GaussianBlurArgs blur;
        blur.sigma = 1;
        CorrelationArgs offsets;
        offsets.max_displacement = 1;
        MaxPoolArgs window;
        window.kernel[0] = window.kernel[1] = 2;
        const Tensor volume =
            correlation(gaussian_blur(image_, blur, context), image_, offsets, context);
        const Tensor sums = integral_image(max_pool(volume, window, context), {}, context);
        return {sums.data<float>(), sums.data<float>() + sums.size()};
    }

private:
    Tensor image_{dtype_of<float>(), {2, 150, 170, 3}};
};

// The first calls of the process are among these, so they race to set it up.
TEST(Threads, CallAtOnceOnSharedAndSeparateContexts) {
    const Work work;
    const Context shared;
    shared.set_threads(4);
    shared.set_scratch_limit(1 << 20);
    std::array<std::vector<float>, 16> results;
    std::vector<std::jthread> callers;
    for (size_t i = 0; i < results.size(); ++i) {
        callers.emplace_back([&, i] {
            const Context own;
            own.set_threads(3);
            sylvite_context *context = std::array<sylvite_context *, 3>{shared, own}.at(i % 3);
            results.at(i) = work.results(context);
            for (int round = 0; round < 8; ++round) {
                sylvite_context_release_scratch(context);
                EXPECT_EQ(work.results(context), results.at(i));
            }
        });
    }
    callers.clear();
    EXPECT_EQ(std::ranges::count(results, work.results(nullptr)), results.size());
}

TEST(Threads, HaveTheirOwnLastError) {
    EXPECT_EQ(sylvite_context_set_threads(nullptr, -1), SYLVITE_INVALID_ARGUMENT);
    std::thread([] { sylvite_context_set_threads(nullptr, -2); }).join();
    EXPECT_NE(std::string(sylvite_last_error()).find("threads is -1"), std::string::npos);
}

TEST(Fork, LeavesAWorkingPoolWhileOtherThreadsAreMidCall) {
    const Work work;
    const std::vector<float> wanted = work.results(nullptr);
    const Context context;
    context.set_threads(3);
    std::array<std::jthread, 3> busy;
    std::ranges::generate(busy, [&] {
        return std::jthread([&](const std::stop_token &stop) {
            while (!stop.stop_requested()) {
                EXPECT_EQ(work.results(context), wanted);
            }
        });
    });
    for (int round = 0; round < 20; ++round) {
        ASSERT_TRUE(holds_in_child([&] {
            return work.results(context) == wanted &&
                   std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) > 1;
        }));
    }
}

} // namespace
} // namespace sylvite::test
