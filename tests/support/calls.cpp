#include "tests/support/calls.h"

#include "apps/filter/chain.h"
#include "runtime/base/target.h"
#include "runtime/core/cpu.h"
#include "runtime/dispatch/by_name.h"

#include <cmath>

namespace sylvite::test {

namespace {

[[gnu::constructor]] void run_on_the_test_device() {
    const std::optional<DLDevice> device = test_device();
    if (device && sylvite_context_set_device(nullptr, *device, nullptr) != SYLVITE_OK) {
        std::fprintf(stderr, "%s\n", sylvite_last_error());
        std::_Exit(1);
    }
}

} // namespace

std::optional<DLDevice> test_device() {
    const char *name = std::getenv("SYLVITE_TEST_DEVICE");
    if (name == nullptr) {
        return std::nullopt;
    }
    return DLDevice{std::string_view(name) == "cuda" ? kDLCUDA : kDLOpenCL, 0};
}

Tensors run(const std::string &chain, const Tensors &inputs, sylvite_context *context) {
    std::vector<TensorType> types;
    for (const Tensor &input : inputs) {
        types.push_back(type_of(input));
    }
    return FittedChain(Chain(chain), types, {}).run(context, inputs);
}

void run_into(const std::string &call, const Tensors &inputs, const Tensors &outputs,
              sylvite_context *context) {
    const language::BoundCall bound = language::bind_chain({"call", call}).at(0);
    apply_into(*bound.op, context, inputs, bound.arguments, outputs);
}

std::vector<sylvite_simd> simd_levels() {
    std::vector levels{SYLVITE_SIMD_BASELINE, SYLVITE_SIMD_AVX2, SYLVITE_SIMD_AVX512};
    std::erase_if(levels, [](sylvite_simd level) {
        return !has_simd(level) ||
               std::string_view(SYLVITE_BUILT_TARGETS).find(name_of(KernelTarget{level})) ==
                   std::string_view::npos;
    });
    return test_device() ? std::vector{levels.back()} : levels;
}

Tolerance rounding(ElementType type, double terms) {
    // Two sums in f32 that differ at all may round to neighbouring halves.
    if (is_half(type)) {
        const Tolerance sum = rounding(f32, terms);
        return {sum.absolute, sum.relative + (type == f16 ? 0x1p-10 : 0x1p-7)};
    }
    const double epsilon = is_integer(type) ? 0 : type == f32 ? 0x1p-23 : 0x1p-52;
    return {4 * epsilon * std::sqrt(terms), 4 * epsilon * std::sqrt(terms)};
}

Tolerance nearest(ElementType type, double terms) {
    return is_integer(type) ? Tolerance{0.5, 0x1p-22 * terms} : rounding(type, terms);
}

testing::AssertionResult are_close(const std::vector<double> &got, const std::vector<double> &want,
                                   Tolerance tolerance) {
    if (got.size() != want.size()) {
        return testing::AssertionFailure() << got.size() << " elements, not " << want.size();
    }
    for (size_t i = 0; i < got.size(); ++i) {
        const double allowed = tolerance.absolute + tolerance.relative * std::abs(want[i]);
        const bool close = std::isfinite(want[i])
                               ? std::abs(got[i] - want[i]) <= allowed
                               : got[i] == want[i] || (std::isnan(got[i]) && std::isnan(want[i]));
        if (!close) {
            return testing::AssertionFailure() << message("element {} of {} is {}, not {} +- {}", i,
                                                          got.size(), got[i], want[i], allowed);
        }
    }
    return testing::AssertionSuccess();
}

std::filesystem::path shared_data() {
    return std::filesystem::path(SYLVITE_SOURCE_DIR).parent_path() / "shared";
}

} // namespace sylvite::test
