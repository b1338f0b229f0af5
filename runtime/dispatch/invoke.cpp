#include "runtime/dispatch/invoke.h"

#include "runtime/core/overlap.h"
#include "runtime/core/transfer.h"
#include "runtime/dispatch/prebuilt.h"

namespace sylvite {
namespace {

Tensors given(const Operator &op, Tensors inputs) {
    while (inputs.size() > op.required_inputs() && inputs.back() == nullptr) {
        inputs = inputs.first(inputs.size() - 1);
    }
    return inputs;
}

// Runs the shape rule. It leaves the inputs' shapes in `views`, which has a place for each.
OutputTypes infer(const Operator &op, Tensors inputs, const Arguments &arguments,
                  std::span<View> views) {
    std::array<TensorType, kMaxInputs> types;
    for (size_t i = 0; i < inputs.size(); ++i) {
        views[i] = view_of_shape(inputs[i], op.inputs.at(i).name);
        types[i] = type_of(views[i]);
    }
    return op.infer({types.data(), inputs.size()}, arguments);
}

void require_separate(const Operator &op, std::span<const View> inputs,
                      std::span<const View> outputs) {
    for (size_t o = 0; o < outputs.size(); ++o) {
        if (outputs[o].data == nullptr) {
            continue;
        }
        const std::string_view name = op.outputs[o].name;
        require_distinct_elements(outputs[o], name);
        for (size_t i = 0; i < inputs.size(); ++i) {
            if (!op.inputs[i].may_be_output || !same_elements(outputs[o], inputs[i])) {
                require_apart(outputs[o], name, inputs[i], op.inputs[i].name);
            }
        }
        for (size_t other = 0; other < o; ++other) {
            if (outputs[other].data != nullptr) {
                require_apart(outputs[o], name, outputs[other], op.outputs[other].name);
            }
        }
    }
}

View stand_in_for(Call &call, const View &view) {
    const View dense = view.in_c_order();
    for (const Axis &axis : dense.used_axes()) {
        require_fits_kernel(axis.stride);
    }
    return placed_in(call, call.scratch(dense.bytes()), dense);
}

// Kernels clamp their reads to a tensor's edge, so an empty one is passed as zeros.
View zeros_for(Call &call, const View &empty) {
    const View zeros = stand_in_for(call, empty);
    fill_with_zeros(call, zeros);
    return zeros;
}

View input_on_device(Call &call, const View &input, const View &output) {
    if (input.elements() == 0) {
        return zeros_for(call, input);
    }
    if (!is_host(input.device)) {
        // Kernels take it that no output is an input.
        return same_elements(input, output) ? duplicate(call, input) : input;
    }
    const View copy = stand_in_for(call, input);
    transfer(call, input, copy);
    return copy;
}

void invoke_on_device(const Invocation &given, const KernelTable &kernels) {
    Call &call = given.call;
    std::array<View, kMaxInputs> inputs;
    std::array<View, kMaxOutputs> outputs;
    for (size_t i = 0; i < given.outputs.size(); ++i) {
        View &output = outputs.at(i) = given.outputs[i];
        if (given.wants(i)) {
            require_usable(call, output, given.op.outputs[i].name);
            output = is_host(output.device) ? stand_in_for(call, output) : output;
        }
    }
    for (size_t i = 0; i < given.inputs.size(); ++i) {
        require_usable(call, given.inputs[i], given.op.inputs[i].name);
        inputs.at(i) = input_on_device(call, given.inputs[i], outputs[0]);
    }
    Invocation moved(given.op, call, given.arguments, {inputs.data(), given.inputs.size()},
                     {outputs.data(), given.outputs.size()});
    run_prebuilt(moved, kernels);
    for (size_t i = 0; i < given.outputs.size(); ++i) {
        if (given.wants(i) && is_host(given.outputs[i].device)) {
            transfer(call, outputs.at(i), given.outputs[i]);
        }
    }
}

} // namespace

sylvite_shape shape_of(const TensorType &type) {
    sylvite_shape shape{dtype_of(type.type), type.rank, {}};
    for (int i = 0; i < type.rank; ++i) {
        shape.shape[i] = type.extents[i].value();
    }
    return shape;
}

OutputTypes infer_outputs(const Operator &op, Tensors inputs, const Arguments &arguments) {
    std::array<View, kMaxInputs> views;
    return infer(op, given(op, inputs), arguments, views);
}

void invoke(const Operator &op, const KernelTable &kernels, sylvite_context *context,
            Tensors inputs, const Arguments &arguments, Tensors outputs) {
    inputs = given(op, inputs);
    std::array<View, kMaxInputs + kMaxOutputs> views;
    const OutputTypes wanted = infer(op, inputs, arguments, views);
    const std::span input_views(views.data(), inputs.size());
    const std::span output_views(views.data() + kMaxInputs, outputs.size());
    double elements = 0;
    DeviceChoice choice(context);
    for (size_t i = 0; i < inputs.size(); ++i) {
        attach_memory(input_views[i], *inputs[i], op.inputs[i].name);
        choice.add(input_views[i], op.inputs[i].name);
        elements += static_cast<double>(input_views[i].elements());
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
        if (outputs[i] == nullptr && outputs[outputs.size() - 1 - i] != nullptr) {
            output_views[i] = view_of_type(wanted[i]);
            continue;
        }
        output_views[i] = view_of(outputs[i], op.outputs[i].name);
        choice.add(output_views[i], op.outputs[i].name);
        require_type(type_of(output_views[i]), op.outputs[i].name, wanted[i], "to hold the result");
        elements += static_cast<double>(output_views[i].elements());
    }
    require_separate(op, input_views, output_views);
    if (output_views[0].elements() == 0) {
        return;
    }
    if (op.check_side_inputs != nullptr) {
        op.check_side_inputs(input_views, arguments);
    }
    Call call(context, elements, choice.device());
    Invocation invocation(op, call, arguments, input_views, output_views);
    if (call.is_on_device()) {
        invoke_on_device(invocation, kernels);
    } else {
        for (View &input : input_views) {
            input = input.elements() > 0 ? input : zeros_for(call, input);
        }
        run_prebuilt(invocation, kernels);
    }
}

void invoke_on_strip(const Operator &op, const KernelTable &kernels, sylvite_context *context,
                     const DLTensor &input, const Arguments &arguments, const DLTensor &output,
                     const StripPlace &place) {
    const View from = view_of(&input, op.inputs[0].name);
    const View to = view_of(&output, op.outputs[0].name);
    Call call(context, static_cast<double>(from.elements() + to.elements()));
    Invocation invocation(op, call, arguments, {&from, 1}, {&to, 1});
    invocation.strip = &place;
    run_prebuilt(invocation, kernels);
}

} // namespace sylvite
