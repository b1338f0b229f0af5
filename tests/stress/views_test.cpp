// Every operator gives a dense tensor's result for any view of the same values.
#include "runtime/dispatch/by_name.h"
#include "tests/support/every_kernel.h"
#include "tests/support/guarded_scratch.h"

#include <cmath>

namespace sylvite::test {
namespace {

// Another view may choose another kernel, which rounds differently.
void expect_alike(const Tensors &got, const Tensors &wanted) {
    for (size_t i = 0; i < got.size(); ++i) {
        EXPECT_TRUE(are_close(values_of(got[i]), values_of(wanted[i]),
                              rounding(type_of(got[i]).type, 10000)));
    }
}

// place(like) gives memory for each input and output.
template <typename Place>
void expect_same_in(const std::string &call, const Tensors &inputs, const Place &place) {
    SCOPED_TRACE(message("{} on {}", call, type_of(inputs[0])));
    const Tensors wanted = run(call, inputs);
    Tensors given;
    for (const Tensor &input : inputs) {
        assign(given.emplace_back(place(input)), values_of(input));
    }
    Tensors outputs;
    std::ranges::transform(wanted, std::back_inserter(outputs), place);
    ASSERT_NO_THROW(run_into(call, given, outputs, context_with_guarded_scratch()));
    expect_alike(outputs, wanted);
}

// Tensors keep their strides here, so that each call launches the kernel that it was found for.
TEST(EveryKernel, IsReachedAndStaysWithinItsTensors) {
    Random random(1);
    LaunchLog log;
    for_every_kernel([&](const std::string &call, const Tensors &inputs) {
        for (const sylvite_simd level : simd_levels()) {
            const Context plain;
            plain.set_simd(level);
            const Tensors wanted = run(call, inputs, plain);
            SCOPED_TRACE(message("{} on {} at level {}", call, type_of(inputs[0]), int{level}));
            std::vector<GuardedTensor> memory;
            const auto guarded_like = [&](const Tensor &like) {
                return memory.emplace_back(type_of(like).type, like.shape(), random, false)
                    .tensor();
            };
            Tensors given = inputs;
            for (Tensor &input : given) {
                if (input.strides().empty()) {
                    const std::vector<double> values = values_of(input);
                    assign(input = guarded_like(input), values);
                }
            }
            Tensors outputs;
            std::ranges::transform(wanted, std::back_inserter(outputs), guarded_like);
            const Context context = context_with_guarded_scratch();
            context.set_simd(level);
            log.watch(context);
            ASSERT_NO_THROW(run_into(call, given, outputs, context));
            expect_alike(outputs, wanted);
            EXPECT_TRUE(std::ranges::all_of(memory, &GuardedTensor::gaps_are_untouched));
        }
    });
    EXPECT_THAT(log.missed(GpuApi::none), testing::IsEmpty());
}

TEST(Views, MayBeReversedGappedTransposedOrUnaligned) {
    Random random(1);
    for_every_kernel([&](const std::string &call, const Tensors &inputs) {
        for (int round = 0; round < 3; ++round) {
            std::vector<GuardedTensor> memory;
            expect_same_in(call, inputs, [&](const Tensor &like) {
                return memory.emplace_back(type_of(like).type, like.shape(), random, true).tensor();
            });
            EXPECT_TRUE(std::ranges::all_of(memory, &GuardedTensor::gaps_are_untouched)) << call;
        }
    });
}

std::vector<int64_t> dense_strides(const std::vector<int64_t> &shape) {
    std::vector<int64_t> strides(shape.size());
    std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), int64_t{1},
                        std::multiplies());
    return strides;
}

TEST(Views, MayRepeatElements) {
    for_every_kernel([&](const std::string &call, const Tensors &inputs) {
        for (size_t axis = 0; axis < inputs[0].shape().size(); ++axis) {
            SCOPED_TRACE(message("{} on {}, along axis {}", call, type_of(inputs[0]), axis));
            std::vector<int64_t> strides = dense_strides(inputs[0].shape());
            strides[axis] = 0;
            Tensors repeated = inputs;
            repeated[0] = inputs[0].as_strided(inputs[0].shape(), strides);
            Tensors dense = inputs;
            dense[0] =
                tensor_of(type_of(inputs[0]).type, inputs[0].shape(), values_of(repeated[0]));
            expect_alike(run(call, repeated, context_with_guarded_scratch()), run(call, dense));
        }
    });
}

// Kernels take the first of these strides as it is, and reach offsets past 2^31 elements.
TEST(Views, MaySpanMoreThan32Bits) {
    for (const int64_t far : {(int64_t{1} << 31) - 1, (int64_t{1} << 32) + 5}) {
        for_every_kernel([&](const std::string &call, const Tensors &inputs) {
            std::vector<std::shared_ptr<void>> mappings;
            expect_same_in(call, inputs, [&](const Tensor &like) {
                const std::vector<int64_t> &shape = like.shape();
                std::vector<int64_t> strides = dense_strides(shape);
                const int64_t long_enough = std::min<int64_t>(std::ranges::max(shape), 3);
                // A very long axis, as of a wide correlation, would use up the address space.
                const auto axis = std::ranges::min_element(
                    shape, {}, [&](int64_t n) { return std::pair(n < long_enough, n > 256); });
                strides.at(axis - shape.begin()) = far;
                const size_t bytes = far * *axis * size_of(type_of(like).type);
                void *start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
                if (start == MAP_FAILED) {
                    throw std::runtime_error(message("cannot map {} bytes for {}", bytes, call));
                }
                mappings.emplace_back(start, [=](void *) { munmap(start, bytes); });
                return Tensor::view(like.dtype(), start, shape, strides);
            });
        });
    }
}

// No reference is needed to tell that a result depends on stale memory, or on the thread count.
TEST(NanAndInfinity, GiveOneResultAndStayInBounds) {
    Random random(1);
    for_every_kernel([&](const std::string &call, const Tensors &inputs) {
        std::vector<GuardedTensor> memory;
        Tensors spoilt = inputs;
        for (Tensor &input : spoilt) {
            if (const ElementType type = type_of(input).type;
                !is_integer(type) && input.shape().size() > 2) {
                Planes planes(1, 1, 1, static_cast<int>(input.size()));
                planes.values = values_of(input);
                random.spoil(planes);
                input = memory.emplace_back(type, input.shape(), random, false).tensor();
                assign(input, planes.values);
            }
        }
        for (const sylvite_simd level :
             memory.empty() ? std::vector<sylvite_simd>() : simd_levels()) {
            SCOPED_TRACE(message("{} on {} at level {}", call, type_of(inputs[0]), int{level}));
            const std::array contexts{Context(), context_with_guarded_scratch()};
            std::ranges::for_each(contexts, [&](const Context &one) { one.set_simd(level); });
            run(call, inputs, contexts[0]);
            const Tensors first = run(call, spoilt, contexts[0]);
            const Tensors second = run(call, spoilt, contexts[1]);
            for (size_t i = 0; i < first.size(); ++i) {
                EXPECT_TRUE(are_close(values_of(first[i]), values_of(second[i])));
            }
        }
    });
}

TEST(NanAndInfinity, SpreadNoFurtherThanTheWindow) {
    constexpr int64_t kSide = 70;
    constexpr int64_t kSpoilt = 33;
    for (const auto &[call, reach] : std::vector<std::pair<std::string, int>>{
             {"box_blur(radius=2)", 2},
             {"box_blur(radius=20)", 20},
             {"gaussian_blur(sigma=1)", 3},
             {"unsharp(sigma=1)", 3},
             {"convolve(row=[1, 2, 3])", 1},
             {"sobel", 1},
             {"harris", 2},
             {"median", 1},
             {"bilateral(radius=2)", 2},
             {"guided_filter(radius=2)", 4},
             {"erode(radius=9)", 9},
             {"close(radius=1)", 2},
             {"adaptive_threshold(radius=5)", 5},
             {"gamma(gamma=2)", 0},
             {"avg_pool(kernel=5, stride=1, padding=same)", 2}}) {
        Random random(1);
        const Tensor image = noise(random, f32, {kSide, kSide});
        const std::vector<double> clean = values_of(run(call, {image})[0]);
        for (const float bad : {NAN, HUGE_VALF, -HUGE_VALF}) {
            image.data<float>()[kSpoilt * kSide + kSpoilt] = bad;
            std::vector<double> got = values_of(run(call, {image})[0]);
            for (int64_t y = kSpoilt - reach; y <= kSpoilt + reach; ++y) {
                const int64_t first = y * kSide + kSpoilt - reach;
                std::copy_n(&clean[first], 2 * reach + 1, &got[first]);
            }
            EXPECT_TRUE(are_close(got, clean)) << call << " with " << bad;
        }
    }
}

} // namespace
} // namespace sylvite::test
