#include "runtime/core/bands.h"

#include "runtime/core/halide_hooks.h"
#include "runtime/core/repack.h"

#include <algorithm>

namespace sylvite {
namespace {

// With a wider halo, computing it twice costs more than a whole copy does.
constexpr int64_t kWidestBandHalo = 4;
constexpr int64_t kRowsForEachOfHalo = 16;
constexpr int64_t kBandBytes = 192 << 10;
// Past this, a band is not worth having, and its strides may not fit a kernel.
constexpr int64_t kMostBandBytes = 16 << 20;

int64_t bytes_of_row(const ImageView &image) {
    return image.x.extent * image.c.extent * image.n.extent * size_of(image.type);
}

} // namespace

int64_t Bands::bytes_of_copied_row(bool is_for_bands) const {
    int64_t bytes = 0;
    for (const auto &[image, storage, is_result] : tensors_) {
        bytes += !image.suits(storage) || (is_for_bands && is_result && halo_ > 0)
                     ? bytes_of_row(image)
                     : 0;
    }
    return bytes;
}

int64_t Bands::rows_per_band() const {
    // Tiles have a multiple of eight rows.
    return std::max(kBandBytes / bytes_of_copied_row(true) / 8 * 8 + 8, kRowsForEachOfHalo * halo_);
}

bool Bands::are_worthwhile() const {
    const auto takes_part = [&](const Tensor &tensor) {
        const ImageView &image = tensor.image;
        return image.data != nullptr && can_repack(image) && bytes_of_row(image) > 0 &&
               (image.y.extent == height() || (image.y.extent == 1 && !tensor.is_result));
    };
    const auto is_small = [&](const Tensor &tensor) {
        return bytes_of_row(tensor.image) <= kMostBandBytes / rows_per_band();
    };
    if (halo_ < 0 || halo_ > kWidestBandHalo || !std::ranges::all_of(tensors_, takes_part)) {
        return false;
    }
    // To pass a much larger result through scratch would cost more than a whole copy of the views.
    const int64_t bytes_of_views = bytes_of_copied_row(false);
    return bytes_of_views > 0 && bytes_of_copied_row(true) <= 3 * bytes_of_views &&
           height() >= 4 * rows_per_band() && std::ranges::all_of(tensors_, is_small);
}

void Bands::run(Call &call, const std::function<int(std::span<ImageView>)> &kernel) const {
    const int64_t rows = rows_per_band();
    call.check(run_tasks(&call, static_cast<int>((height() + rows - 1) / rows), [&](int band) {
        return run_band(call, band * rows, std::min(rows, height() - band * rows), kernel);
    }));
}

// The kernel takes the band and its halo for a whole image. It gives wrong rows where that has a
// false edge, but they all lie in the halo, and so a result then passes through scratch too.
int Bands::run_band(Call &call, int64_t first, int64_t count,
                    const std::function<int(std::span<ImageView>)> &kernel) const {
    const int64_t top = std::max<int64_t>(first - halo_, 0);
    const int64_t rows = std::min(first + count + halo_, height()) - top;
    const auto give_back = [&](void *memory) { sylvite_halide_free(&call, memory); };
    std::vector<std::unique_ptr<void, decltype(give_back)>> scratch;
    std::vector<ImageView> bands;
    for (const auto &[image, storage, is_result] : tensors_) {
        const ImageView part = image.y.extent == 1 ? image : image.rows(top, rows);
        ImageView &band = bands.emplace_back(part);
        auto &memory = scratch.emplace_back(nullptr, give_back);
        if (image.suits(storage) && (!is_result || halo_ == 0)) {
            continue;
        }
        memory.reset(sylvite_halide_malloc(&call, bytes_of_row(part) * part.y.extent));
        band = part.made_dense(static_cast<std::byte *>(memory.get()), storage);
        if (const int failure = memory == nullptr ? halide_error_code_out_of_memory
                                : is_result       ? 0
                                                  : repack(call, part, band)) {
            return failure;
        }
    }
    std::vector<ImageView> given = bands;
    int result = kernel(given);
    for (size_t i = 0; i < tensors_.size() && result == 0; ++i) {
        if (tensors_[i].is_result && scratch[i] != nullptr) {
            result = repack(call, bands[i].rows(first - top, count),
                            tensors_[i].image.rows(first, count));
        }
    }
    return result;
}

} // namespace sylvite
