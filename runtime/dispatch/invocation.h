// An operator's tensors and arguments, checked, as its dispatch code gets them.
#pragma once

#include "runtime/catalogue/description/image_type.h"
#include "runtime/core/call.h"
#include "runtime/core/image_view.h"
#include "runtime/dispatch/runner.h"

namespace sylvite {

// The first input and output, for a kernel that takes either layout as planes of dense rows.
struct FlatRows {
    Storage storage;
    ImageView input, output;
    int64_t pixel;
};

// Where the tensors of a call lie, when they are only some rows of its input and its result.
struct StripPlace {
    TensorType whole_input;
    int64_t source_top, result_top; // They replace the measures of these names.
};

class Invocation {
public:
    Invocation(const Operator &op, Call &call, const Arguments &arguments,
               std::span<const View> inputs, std::span<const View> outputs)
        : op(op), call(call), arguments(arguments), inputs(inputs), outputs(outputs) {}

    const Operator &op;
    Call &call;
    const Arguments &arguments;
    std::span<const View> inputs;
    std::span<const View> outputs;
    const StripPlace *strip = nullptr;

    // How tensors are read as images: by the `layout` argument, unless this says otherwise.
    void set_layout(Layout layout) { layout_ = layout; }

    // Planar, or `if_interleaved`: whichever is nearer to how the tensor is stored.
    [[nodiscard]] Storage storage_like(const View &view, Storage if_interleaved) const;

    // The caller's memory where a kernel can use it as it is, and otherwise a copy in scratch.
    ImageView input(size_t index, Storage storage);
    ImageView output(size_t index, Storage storage);

    // Packed or planar, for a kernel that reads up to `halo` pixels to the side.
    [[nodiscard]] Storage flat_storage(int64_t halo) const;
    FlatRows flat_rows(int64_t halo = 0);

    [[nodiscard]] ImageView image_of(const View &view) const;

    // Copies out whatever output() put in scratch.
    void finish();

private:
    std::optional<ImageView> stand_in_for(const ImageView &image, Storage storage);

    std::optional<Layout> layout_;
    std::array<std::optional<ImageView>, kMaxOutputs> stand_ins_;
};

#define SYLVITE_OPERATOR(name)                                                                     \
    namespace run {                                                                                \
    void name(Invocation &invocation);                                                             \
    }                                                                                              \
    namespace run_on_device {                                                                      \
    void name(Invocation &invocation);                                                             \
    }
#include "runtime/catalogue/operators.def"
#undef SYLVITE_OPERATOR

} // namespace sylvite
