// Runs local work from files to files, holding only a few strips of rows.
#pragma once

#include "apps/imageio/input_file.h"
#include "apps/imageio/output_file.h"
#include "apps/jobs/times.h"
#include "runtime/catalogue/description/footprint.h"

#include <functional>

namespace sylvite {

// The bytes in one row of [h, w] or [h, w, c].
int64_t row_bytes(const TensorType &image);

// Memory for strips of one image, which grows to the tallest.
class StripBuffer {
public:
    StripView view(const TensorType &image, int64_t rows);

private:
    std::unique_ptr<std::byte, void (*)(void *)> memory_{nullptr, std::free};
    int64_t bytes_ = 0;
};

// An image whose rows are read from the top, none of them twice.
struct RowSource {
    TensorType type;
    std::function<void(int64_t top, const StripView &to)> read;
    std::function<void()> finish = [] {}; // It is called after the last strip.
};

// It is given an image's rows from the top.
using RowSink = std::function<void(const StripView &)>;

// The files must outlive these. The rows come as they are stored.
RowSource source_of(io::InputFile &file);
RowSink sink_of(io::OutputFile &file);
// The tensor is an image on the host, in C order. The sink fills it from row `top`.
RowSource source_of(const Tensor &tensor);
RowSink sink_of(const Tensor &tensor, int64_t top);

// Each strip of the results is made apart from the others, from the inputs' rows that it needs.
// All inputs have one height, and so have all results.
struct StripPlan {
    using Strips = std::vector<StripView>;
    // From the needed rows of each input, this makes the wanted rows of each result. They are
    // valid until its next call.
    using Filter =
        std::function<Strips(sylvite_context *, const Strips &needed, IndexRange wanted)>;

    IndexRange rows; // These rows of the results are made.
    // The rows of the inputs that these rows of the results depend on. Neither end ever falls.
    std::function<IndexRange(IndexRange wanted)> needs;
    // The bytes of the largest image that a strip passes through.
    std::function<int64_t(IndexRange wanted)> bytes;
    std::function<Filter()> new_filter; // Each thread has its own.

    // The rows of the results in each strip.
    [[nodiscard]] std::vector<IndexRange> strips() const;
};

// Strips are decoded and encoded in order, while other threads filter their neighbours.
void run_in_strips(const StripPlan &plan, std::span<const RowSource> inputs,
                   std::span<const RowSink> outputs, int threads, Times &times);

} // namespace sylvite
