// One call of a local operator, made a strip of rows at a time. It follows from the call's traits.
#pragma once

#include "apps/imageio/strip_view.h"
#include "generators/language/binding.h"

namespace sylvite {

struct RowRange {
    int64_t begin, end;

    [[nodiscard]] int64_t count() const { return end - begin; }
};

// Memory for strips of one image, which grows to the tallest.
class StripBuffer {
public:
    io::StripView view(const TensorType &image, int64_t rows);

private:
    std::unique_ptr<std::byte, void (*)(void *)> memory_{nullptr, std::free};
    int64_t bytes_ = 0;
};

class Footprint {
public:
    // None if the call needs its whole input. `call` must outlive the result.
    static std::optional<Footprint> of(const language::BoundCall &call, const TensorType &input,
                                       const TensorType &result);

    // The rows of the input that these rows of the result depend on. Neither end ever falls.
    [[nodiscard]] RowRange needs(RowRange wanted) const;

    // Those rows of the whole image's result, in `buffer` or within `needed`.
    io::StripView run(sylvite_context *context, const io::StripView &needed, RowRange wanted,
                      StripBuffer &buffer) const;

private:
    enum class Kind : uint8_t { stencil, crop, resize };

    Footprint(const language::BoundCall &call, const TensorType &input, const TensorType &result);

    [[nodiscard]] int64_t measure(std::string_view name) const;

    const language::BoundCall *call_;
    TensorType input_, result_;
    Traits traits_;
    Kind kind_ = Kind::stencil;
};

} // namespace sylvite
