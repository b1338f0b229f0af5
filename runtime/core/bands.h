// A kernel that cannot use a view as it lies is run on one band of rows at a time. Each band is
// repacked in a core's own cache, so the view costs no trip through memory and little scratch.
#pragma once

#include "runtime/core/call.h"
#include "runtime/core/image_view.h"

#include <functional>
#include <vector>

namespace sylvite {

class Bands {
public:
    // A row of the results must depend on no more than `halo` rows to either side, nor on where it
    // is.
    explicit Bands(int64_t halo) : halo_(halo) {}

    // Adds a tensor on the host, which the kernel needs to be stored so. The results come last. An
    // input has their height, or one row that repeats.
    void add(const ImageView &image, Storage storage, bool is_result) {
        tensors_.push_back({image, storage, is_result});
    }

    // Says whether some tensor needs repacking, and bands are the better way to do it.
    [[nodiscard]] bool are_worthwhile() const;

    // `kernel` is given the tensors of one band, and returns its result. Several may run at once.
    void run(Call &call, const std::function<int(std::span<ImageView>)> &kernel) const;

private:
    struct Tensor {
        ImageView image;
        Storage storage;
        bool is_result;
    };

    [[nodiscard]] int64_t height() const { return tensors_.back().image.y.extent; }
    // Counts a row of each view, and with `is_for_bands` of each result that has a halo to drop.
    [[nodiscard]] int64_t bytes_of_copied_row(bool is_for_bands) const;
    [[nodiscard]] int64_t rows_per_band() const;
    int run_band(Call &call, int64_t first, int64_t count,
                 const std::function<int(std::span<ImageView>)> &kernel) const;

    int64_t halo_;
    std::vector<Tensor> tensors_;
};

} // namespace sylvite
