#include "apps/filter/step.h"

#include "apps/picture/samples.h"
#include "runtime/catalogue/description/image_type.h"
#include "runtime/core/device/device.h"
#include "runtime/dispatch/by_name.h"

namespace sylvite {
namespace {

using enum ElementType;

int64_t channels_of(const TensorType &type) {
    return type.rank >= 3 ? type.shape().back().value() : 1;
}

// Any tensor in C order, with its last two axes as a row of pixels.
StripView rows_of(const Tensor &tensor) {
    const TensorType type = type_of(tensor);
    const int64_t channels = channels_of(type);
    const int64_t width = type.rank >= 2 ? type.extents[std::max(type.rank - 2, 1)].value() : 1;
    const auto rows = static_cast<int64_t>(tensor.size()) / std::max<int64_t>(width * channels, 1);
    return {tensor.data<std::byte>(), type.type, rows, width, channels};
}

bool takes(const Operator &op, std::string_view name) {
    return std::ranges::count(op.parameters, name, &Parameter::name) > 0;
}

void set_number(Arguments &arguments, std::string_view name, double number) {
    arguments.set(arguments.index_of(name), Value::of_number(number));
}

// The type of the first result for a first input of `type`, or none if the call refuses that.
std::optional<ElementType> result_for(const language::BoundCall &call,
                                      std::vector<TensorType> inputs, ElementType type) {
    inputs[0].type = type;
    try {
        return call.op->infer(inputs, call.arguments)[0].type;
    } catch (const Error &) {
        return std::nullopt;
    }
}

// Files hold types that few kernels take, and these go through floats. Of an array's types only
// bool and f16 do, since floats hold them exactly and nothing need be assumed of their range.
bool goes_through_floats(const language::BoundCall &call, const std::vector<TensorType> &inputs,
                         const Meaning &meaning) {
    const ElementType type = inputs[0].type;
    const bool is_usual = type == u8 || type == u16 || type == f32 || type == f64;
    const bool may =
        meaning.bands ? !is_usual && is_real_sample(type) : type == boolean || type == f16;
    return may && !result_for(call, inputs, type);
}

// The call's effect on a picture, and none where it reads the channels from another axis.
PictureEffect effect_of(const language::BoundCall &call, const TensorType &input, double white) {
    const int down = input.rank == 4 ? 1 : 0;
    const PictureCall seen{call.arguments, static_cast<double>(input.extents[down].value()),
                           static_cast<double>(input.extents[down + 1].value()), white};
    PictureEffect effect = call.op->picture(seen);
    if (takes(*call.op, "layout") && layout_of(call.arguments) == Layout::nchw && input.rank > 2) {
        effect.alpha = AlphaUse::channel;
        effect.samples = Samples::mixed;
        effect.placement = {.has_moved = true};
    }
    return effect;
}

// Whether the operator's own alpha=true does all that the effect asks.
bool minds_alpha_itself(const Operator &op, AlphaUse use, const Meaning &meaning,
                        const TensorType &given) {
    const int64_t last = channels_of(given) - 1;
    return takes(op, "alpha") && meaning.bands && meaning.bands->alpha == last &&
           meaning.bands->colours == last &&
           (use == AlphaUse::weight ||
            (use == AlphaUse::kept && meaning.white == white_of(given.type)));
}

// Whether the call's result has the type of its input, whatever that is.
bool keeps_type(const language::BoundCall &call, const std::vector<TensorType> &inputs) {
    return result_for(call, inputs, u16) == u16 && result_for(call, inputs, f32) == f32;
}

} // namespace

Step::Step(const language::BoundCall &written, bool chooses_alpha, std::vector<TensorType> inputs,
           const Meaning &before)
    : call(written), input(inputs.at(0)), given(input) {
    const bool is_widened = goes_through_floats(call, inputs, before);
    if (is_widened) {
        given.type = needs_doubles(input.type) ? f64 : f32;
    }
    const PictureEffect effect = effect_of(call, input, before.float_white(given.type));
    if (!chooses_alpha) {
        treat_alpha(effect.alpha, before);
    }

    // A blurred mask is no longer bool.
    bool returns_to_type = is_widened && keeps_type(call, inputs) &&
                           (input.type != boolean || effect.samples != Samples::mixed);
    if (!is_widened &&
        (adapter.use == AlphaUse::weight || adapter.use == AlphaUse::kept_as_weight)) {
        // The picture's own type must suit the call, although the kernel is given floats.
        std::ignore = call.op->infer(inputs, call.arguments);
        given.type = real_result(given.type);
        returns_to_type = true;
        skips_opaque = effect.samples == Samples::two_level && is_integer(input.type);
    }
    if (before.bands && before.float_white(given.type) != 1 && !effect.white_argument.empty() &&
        !call.arguments.has(effect.white_argument)) {
        set_number(call.arguments, effect.white_argument, effect.white_share * before.white);
    }

    inputs[0] = given;
    const OutputTypes types = call.op->infer(inputs, call.arguments);
    made = types[0];
    results.assign(types.begin(), types.begin() + std::ssize(call.op->outputs));
    if (returns_to_type) {
        results[0].type = input.type;
    }
    meaning =
        before.after(effect, input.type, results[0].type, channels_of(input), channels_of(made));
    set_scales(effect, before, returns_to_type);
}

void Step::treat_alpha(AlphaUse use, const Meaning &before) {
    if (!before.bands || !before.bands->alpha || use == AlphaUse::ignored) {
        return;
    }
    if (minds_alpha_itself(*call.op, use, before, given)) {
        set_number(call.arguments, "alpha", 1);
    } else {
        adapter.use = use;
        adapter.bands = *before.bands;
    }
}

void Step::set_scales(const PictureEffect &effect, const Meaning &before, bool returns_to_type) {
    const double padding = takes(*call.op, "value") ? call.arguments.real("value") : 0;
    const bool pads = adapter.use == AlphaUse::weight && std::isnormal(padding) && padding > 0;
    adapter.input_white = before.white;
    adapter.result_white = meaning.white;
    adapter.full_weight = pads ? padding : before.white;
    adapter.gain = effect.gain;
    if (before.bands && (effect.range == Range::relative || effect.range == Range::normalized)) {
        adapter.input_scale = 1 / before.float_white(given.type);
    }
    if (effect.range == Range::relative) {
        adapter.result_scale = 1 / adapter.input_scale;
    } else if (returns_to_type && effect.range != Range::kept) {
        adapter.result_scale = meaning.white;
    }
    // A cast that keeps white keeps alpha by itself.
    if (call.op == &describe::convert() && meaning.white == before.white) {
        adapter.use = AlphaUse::channel;
    }
}

std::vector<Tensor> Step::run(sylvite_context *context, std::vector<Tensor> tensors,
                              bool is_last) const {
    Tensor original = tensors.at(0);
    if ((prepares() || finishes()) &&
        (!is_host(original.device()) || !original.strides().empty())) {
        original = original.to_host(context);
    }
    const bool is_adapted = (prepares() || finishes()) && adapts(rows_of(original));
    const bool is_finished = is_adapted && finishes();
    if (is_adapted && prepares()) {
        tensors[0] = Tensor(dtype_of(given.type), original.shape());
        adapter.prepare(rows_of(original), rows_of(tensors[0]));
    }
    std::vector<Tensor> outputs = allocate_outputs(*call.op, tensors, call.arguments,
                                                   is_last || is_finished ? nullptr : context);
    apply_into(*call.op, context, tensors, call.arguments, outputs);
    if (is_finished) {
        tensors.clear();
        const Tensor unfinished = outputs[0];
        if (made.type != results[0].type) {
            outputs[0] = Tensor(dtype_of(results[0].type), unfinished.shape());
        }
        adapter.finish(rows_of(original), rows_of(unfinished), rows_of(outputs[0]));
    }
    return outputs;
}

} // namespace sylvite
