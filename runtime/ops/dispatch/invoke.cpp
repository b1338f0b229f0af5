#include "runtime/ops/dispatch/invoke.h"

#include "runtime/core/overlap.h"

namespace sylvite {
namespace {

Tensors given(const Operator &op, Tensors inputs) {
    while (inputs.size() > op.required_inputs() && inputs.back() == nullptr) {
        inputs = inputs.first(inputs.size() - 1);
    }
    return inputs;
}

void require_separate(const Operator &op, std::span<const View> inputs,
                      std::span<const View> outputs) {
    for (size_t o = 0; o < outputs.size(); ++o) {
        const std::string_view name = op.outputs[o].name;
        require_distinct_elements(outputs[o], name);
        for (size_t i = 0; i < inputs.size(); ++i) {
            if (!op.inputs[i].may_be_output || !same_elements(outputs[o], inputs[i])) {
                require_apart(outputs[o], name, inputs[i], op.inputs[i].name);
            }
        }
        for (size_t other = 0; other < o; ++other) {
            require_apart(outputs[o], name, outputs[other], op.outputs[other].name);
        }
    }
}

} // namespace

TensorType type_of(const View &view) {
    TensorType type{.type = view.type, .rank = view.rank};
    for (int i = 0; i < view.rank; ++i) {
        type.extents[i] = view.axes[i].extent;
    }
    return type;
}

sylvite_shape shape_of(const TensorType &type) {
    sylvite_shape shape{dtype_of(type.type), type.rank, {}};
    for (int i = 0; i < type.rank; ++i) {
        shape.shape[i] = type.extents[i].value();
    }
    return shape;
}

OutputTypes infer_outputs(const Operator &op, Tensors inputs, const Arguments &arguments) {
    inputs = given(op, inputs);
    std::array<TensorType, kMaxInputs> types;
    for (size_t i = 0; i < inputs.size(); ++i) {
        types[i] = type_of(view_of_shape(inputs[i], op.inputs.at(i).name));
    }
    return op.infer({types.data(), inputs.size()}, arguments);
}

void invoke(const Operator &op, Runner runner, sylvite_context *context, Tensors inputs,
            const Arguments &arguments, Tensors outputs) {
    const OutputTypes wanted = infer_outputs(op, inputs, arguments);
    inputs = given(op, inputs);
    std::array<View, kMaxInputs + kMaxOutputs> views;
    const std::span input_views(views.data(), inputs.size());
    const std::span output_views(views.data() + kMaxInputs, outputs.size());
    double elements = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
        input_views[i] = view_of(inputs[i], op.inputs[i].name);
        elements += static_cast<double>(input_views[i].elements());
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
        output_views[i] = view_of(outputs[i], op.outputs[i].name);
        require_type(type_of(output_views[i]), op.outputs[i].name, wanted[i], "to hold the result");
        elements += static_cast<double>(output_views[i].elements());
    }
    require_separate(op, input_views, output_views);
    if (output_views[0].elements() > 0) {
        Call call(context, elements);
        Invocation invocation(op, call, arguments, input_views, output_views);
        runner(invocation);
        invocation.finish();
    }
}

} // namespace sylvite
