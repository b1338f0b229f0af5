#include "tests/support/correlation_kernels.h"

#include "tests/support/every_kernel.h"

namespace sylvite::test {

void for_correlation_variants(
    const std::function<void(const std::string &call, const Tensors &inputs)> &visit) {
    Random random(1);
    for (const ElementType type : {f32, f64}) {
        const auto maps = [&](int channels) { return noise(random, type, {1, 4, 5, channels}); };
        const Tensor a = maps(4);
        const Tensor b = maps(4);
        visit("correlation_lookup(radius=1, levels=2)", {a, b, maps(2)});
        for (const char *map : {"a", "b"}) {
            visit(message("correlation_lookup_grad(wrt={}, radius=1, levels=2)", map),
                  {a, maps(2), maps(18)});
        }
        if (type == f32) {
            visit("stereo_volume(disparities=3, groups=2)", {a, b});
            visit("stereo_volume_grad(disparities=3, groups=2)", {a, b, maps(6)});
            visit("spatial_correlation(patch_size=[2, 3])", {a, b});
            visit("spatial_correlation_grad(patch_size=[2, 3])", {a, b, maps(6)});
        }
    }
}

} // namespace sylvite::test
