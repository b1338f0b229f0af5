// One call of a local operator, made a strip of rows at a time. It follows from the call's traits.
#pragma once

#include "apps/filter/step.h"

namespace sylvite {

struct RowRange {
    int64_t begin, end;

    [[nodiscard]] int64_t count() const { return end - begin; }
};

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

class Footprint {
public:
    // None if the call needs its whole input. `step` must outlive the result.
    static std::optional<Footprint> of(const Step &step);

    // The rows of the input that these rows of the result depend on. Neither end ever falls.
    [[nodiscard]] RowRange needs(RowRange wanted) const;

    // Those rows of the whole image's result, in `buffers` or within `needed`.
    StripView run(sylvite_context *context, const StripView &needed, RowRange wanted,
                  StepBuffers &buffers) const;

private:
    enum class Kind : uint8_t { stencil, crop, resize };

    explicit Footprint(const Step &step);

    [[nodiscard]] int64_t measure(std::string_view name) const;

    const Step *step_;
    Traits traits_;
    Kind kind_ = Kind::stencil;
};

} // namespace sylvite
