#include "runtime/core/repack.h"

#include "runtime/core/halide_hooks.h"

#include <algorithm>

// generators/emit/runtime_main.cpp compiles these.
using RepackKernel = int(const void *call, halide_buffer_t *from, halide_buffer_t *to);
extern "C" RepackKernel sylvite_repack_u8_baseline, sylvite_repack_u16_baseline,
    sylvite_repack_u32_baseline, sylvite_repack_u8_avx2, sylvite_repack_u16_avx2,
    sylvite_repack_u32_avx2;

namespace sylvite {
namespace {

RepackKernel *kernel_for([[maybe_unused]] const Call &call, ElementType type) {
    const size_t index = size_of(type) / 2;
#ifdef __x86_64__
    if (call.target().simd >= SYLVITE_SIMD_AVX2) {
        return std::array{sylvite_repack_u8_avx2, sylvite_repack_u16_avx2,
                          sylvite_repack_u32_avx2}[index];
    }
#endif
    return std::array{sylvite_repack_u8_baseline, sylvite_repack_u16_baseline,
                      sylvite_repack_u32_baseline}[index];
}

// Gives the axes the roles that the kernel's loops expect, whatever they mean to the caller. A
// short axis that is dense on either side holds the channels, and the others follow the
// destination.
std::array<ImageView, 2> in_kernel_order(ImageView from, ImageView to) {
    if (from.is_stored(Storage::packed) && to.is_stored(Storage::packed) &&
        to.x.extent * to.c.extent <= kMaxExtent) {
        from.reshape(Reshape::flat_rows, Storage::packed);
        to.reshape(Reshape::flat_rows, Storage::packed);
    }
    std::array axes{&ImageView::x, &ImageView::y, &ImageView::c, &ImageView::n};
    std::ranges::sort(axes, {}, [&](Axis ImageView::*axis) {
        return (to.*axis).extent == 1 ? INT64_MAX : std::abs((to.*axis).stride);
    });
    auto *const channels = std::ranges::find_if(axes, [&](Axis ImageView::*axis) {
        const int64_t extent = (to.*axis).extent;
        return extent > 1 && extent <= 4 &&
               (std::abs((from.*axis).stride) == 1 || std::abs((to.*axis).stride) == 1);
    });
    if (channels != axes.end()) {
        std::rotate(channels, channels + 1, axes.end());
    }
    const auto ordered = [&](const ImageView &image) {
        return ImageView{image.data,     bits_type(image.type), image.*axes[0],
                         image.*axes[1], image.*axes[3],        image.*axes[2]};
    };
    return {ordered(from), ordered(to)};
}

int run_kernel(Call &call, const ImageView &from, const ImageView &to) {
    return kernel_for(call, from.type)(&call, from.buffer().raw(), to.buffer().raw());
}

} // namespace

bool can_repack(const ImageView &image) {
    return image.suits(Storage::any) && size_of(image.type) <= 4;
}

int repack(Call &call, const ImageView &from, const ImageView &to) {
    const auto [source, destination] = in_kernel_order(from, to);
    return run_kernel(call, source, destination);
}

void repack_in_parallel(Call &call, const ImageView &from, const ImageView &to) {
    constexpr int64_t kElementsPerTask = 1 << 15;
    const std::array images = in_kernel_order(from, to);
    const ImageView &all = images[1];
    const int64_t rows =
        std::max<int64_t>(kElementsPerTask / (all.x.extent * all.c.extent * all.n.extent), 1);
    call.check(run_tasks(&call, static_cast<int>((all.y.extent + rows - 1) / rows), [&](int i) {
        const int64_t count = std::min(rows, all.y.extent - i * rows);
        return run_kernel(call, images[0].rows(i * rows, count), all.rows(i * rows, count));
    }));
}

} // namespace sylvite
