// One call of a local operator, made a strip of rows at a time. It follows from its footprint.
#pragma once

#include "apps/filter/step.h"

namespace sylvite {

// Memory for strips of one image, which grows to the tallest.
class StripBuffer {
public:
    StripView view(const TensorType &image, int64_t rows);

private:
    std::unique_ptr<std::byte, void (*)(void *)> memory_{nullptr, std::free};
    int64_t bytes_ = 0;
};

// What one step writes: the operator's input and result where it has an adapter, and its own.
struct StepBuffers {
    StripBuffer given, made, result;
};

class StripStep {
public:
    // None if the call needs its whole input. `step` must outlive the result.
    static std::optional<StripStep> of(const Step &step);

    // The rows of the input that these rows of the result depend on. Neither end ever falls.
    [[nodiscard]] IndexRange needs(IndexRange wanted) const;

    // Those rows of the whole image's result, in `buffers` or within `needed`.
    StripView run(sylvite_context *context, const StripView &needed, IndexRange wanted,
                  StepBuffers &buffers) const;

private:
    explicit StripStep(const Step &step);

    [[nodiscard]] const Footprint &footprint() const { return traits_.footprints[0]; }
    // The kernel of such a call is told where the strip lies, and makes only the wanted rows.
    [[nodiscard]] bool resamples() const {
        return footprint().rows.kind == AxisFootprint::Kind::resampled;
    }

    const Step *step_;
    Traits traits_;
};

} // namespace sylvite
