// An operator's tensors and arguments, checked, and the copies of them that its kernels need.
#pragma once

#include "runtime/catalogue/description/image_type.h"
#include "runtime/core/call.h"
#include "runtime/core/image_view.h"

namespace sylvite {

// Returns a view with no data and no strides.
inline View view_of_type(const TensorType &type) {
    View view{.type = type.type, .rank = type.rank};
    for (int axis = 0; axis < type.rank; ++axis) {
        view.axes.at(axis).extent = type.extents.at(axis).value();
    }
    return view;
}

// Where the tensors of a call lie, when they are only some rows of its input and its result.
struct StripPlace {
    TensorType whole_input;
    int64_t source_top, result_top; // They replace the derived parameters of these names.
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

    // The view of a result that the caller has left out has only its shape and type.
    [[nodiscard]] bool wants(size_t output) const { return outputs[output].data != nullptr; }

    // This says how tensors are read as images, and must come before the calls below.
    void set_layout(Layout layout) { layout_ = layout; }

    [[nodiscard]] ImageView image_of(const View &view) const {
        const AxisOrder order = axis_order(view.rank, view.rank == 2 ? Layout::nhwc : layout_);
        const auto axis = [&](int index) { return index >= 0 ? view.axes[index] : Axis{}; };
        return {view.data,     view.type,     axis(order.w),  axis(order.h),
                axis(order.c), axis(order.n), view.allocation};
    }

    // Both lie in scratch. The copy of an input serves the kernels of every output.
    ImageView copy_of_input(size_t index, Storage storage);
    ImageView stand_in_for_output(size_t index, Storage storage);

    // Copies out the stand-in, if the last kernel wrote to one.
    void finish_output();

private:
    struct StandIn {
        ImageView image;
        ScratchMemory memory;
    };

    [[nodiscard]] StandIn stand_in_for(const ImageView &image, Storage storage) const;

    Layout layout_ = Layout::nhwc;
    std::array<std::optional<StandIn>, kMaxInputs> copies_;
    std::optional<std::pair<size_t, StandIn>> pending_; // An output's index and its stand-in.
};

} // namespace sylvite
