#include "runtime/dispatch/widened.h"

#include "runtime/core/transfer.h"
#include "runtime/dispatch/copy.h"
#include "runtime/dispatch/prebuilt.h"

namespace sylvite {

void run_widened(Invocation &invocation, const KernelTable &table) {
    Call &call = invocation.call;
    invocation.set_layout(layout_of(invocation.arguments));
    std::vector<ScratchMemory> memory;
    // A copy keeps its channels innermost if they are so, which leaves both in the same order.
    const auto wide_like = [&](View view) {
        const bool has_pixels = invocation.image_of(view).channels_are_innermost();
        const AxisOrder order =
            axis_order(view.rank, view.rank == 2 ? Layout::nhwc : layout_of(invocation.arguments));
        int64_t elements = 1;
        for (const int index : has_pixels ? std::array{order.c, order.w, order.h, order.n}
                                          : std::array{order.w, order.h, order.c, order.n}) {
            if (index >= 0) {
                Axis &axis = view.axes.at(index);
                axis.stride = axis.extent > 1 ? elements : 0;
                require_fits_kernel(axis.stride);
                elements *= axis.extent;
            }
        }
        view.type = ElementType::f32;
        memory.push_back(call.borrow(view.bytes()));
        return placed_in(call, memory.back().get(), view);
    };
    std::vector<View> inputs(invocation.inputs.begin(), invocation.inputs.end());
    std::vector<View> outputs(invocation.outputs.begin(), invocation.outputs.end());
    for (View &input : inputs) {
        if (is_half(input.type)) {
            const ImageView halves = invocation.image_of(input);
            input = wide_like(input);
            copy_converted(call, halves, invocation.image_of(input));
        }
    }
    const auto is_narrowed = [&](size_t i) {
        return invocation.wants(i) && is_half(invocation.outputs[i].type);
    };
    for (size_t i = 0; i < outputs.size(); ++i) {
        outputs[i] = is_narrowed(i) ? wide_like(outputs[i]) : outputs[i];
    }
    Invocation wide(invocation.op, call, invocation.arguments, inputs, outputs);
    run_prebuilt(wide, table);
    for (size_t i = 0; i < outputs.size(); ++i) {
        if (const View &output = invocation.outputs[i]; is_narrowed(i)) {
            copy_converted(call, invocation.image_of(outputs[i]), invocation.image_of(output));
        }
    }
}

} // namespace sylvite
