#include "runtime/core/view.h"
#include "runtime/ops/correlation/geometry.h"
#include "runtime/ops/description/image_type.h"

namespace sylvite {
namespace {

using enum ElementType;

// Keeps pad * stride_1, which compat=tfa_cpu needs, within a kernel's 32 bits.
constexpr double kMaxDistance = 32768;

std::vector<Parameter> parameters() {
    static const Choices compat{"correlation_compat", {"none", "tfa_cpu"}};
    return {
        Parameter::integer("kernel_size", 1, 255, "The side of the patch, which must be odd.")
            .defaults_to(1),
        Parameter::integer("max_displacement", 0, kMaxDistance,
                           "How far the patch moves each way in b."),
        Parameter::integer("stride_1", 1, kMaxDistance, "The step between output pixels.")
            .defaults_to(1),
        Parameter::integer("stride_2", 1, kMaxDistance, "The step between displacements.")
            .defaults_to(1),
        Parameter::integer("pad", 0, kMaxDistance, "The zeros on each side of both images.")
            .defaults_to(0),
        Parameter::choice("compat", compat,
                          "tfa_cpu multiplies pad by stride_1 when it places a patch, as the CPU "
                          "kernel of TensorFlow Addons does."),
        layout_parameter(),
    };
}

OutputTypes forward_rule(InputTypes inputs, const Arguments &arguments) {
    ImageType image = image_type(inputs[0], "a", layout_of(arguments));
    require_type(inputs[1], "b", inputs[0], "like a");
    const CorrelationAxis<int64_t> axis = correlation_axis(arguments);
    const int64_t reach = arguments.integer("max_displacement");
    const int64_t pad = arguments.integer("pad");
    require(axis.taps % 2 == 1, "kernel_size is {}, but must be odd", axis.taps);
    require_supported(image.c * axis.taps * axis.taps <= kMaxExtent,
                      "kernel_size={} with {} channels sums more than the limit of {} products",
                      axis.taps, image.c, kMaxExtent);
    const int64_t lost = 2 * (reach - pad) + axis.taps - 1;
    require(image.h > lost && image.w > lost,
            "max_displacement={} and kernel_size={} with pad={} need an image of at least {} x {}, "
            "but a is {}",
            reach, axis.taps, pad, lost + 1, lost + 1, inputs[0]);
    image.h = ceil_div(image.h - lost, axis.stride);
    image.w = ceil_div(image.w - lost, axis.stride);
    image.c = axis.offsets * axis.offsets;
    return {image.tensor()};
}

OutputTypes backward_rule(InputTypes inputs, const Arguments &arguments) {
    require_type(inputs[2], "dy", forward_rule(inputs, arguments)[0], "like correlation's result");
    return {inputs[0], inputs[1]};
}

template <Gradient gradient>
Traits traits(InputTypes /*inputs*/, const Arguments &arguments) {
    const CorrelationAxis<int64_t> axis = correlation_axis(arguments);
    return {.access = Access::whole,
            .flat = FlatUse::never,
            .gradient = gradient,
            .measures = correlation_measures(axis, axis, 1)};
}

} // namespace

std::vector<Measure> correlation_measures(const CorrelationAxis<int64_t> &columns,
                                          const CorrelationAxis<int64_t> &rows, int64_t groups) {
    const OffsetPhases across = offset_phases(columns, kLongestColumnStep);
    const OffsetPhases down = offset_phases(rows, INT64_MAX);
    std::vector<Measure> measures{{"groups", groups},
                                  {"column_phases", across.phases},
                                  {"column_step", across.step},
                                  {"row_phases", down.phases},
                                  {"row_step", down.step}};
    for (size_t i = 0; i < kCorrelationFields.size(); ++i) {
        measures.push_back({kCorrelationFields[i][0], columns.fields()[i]});
        measures.push_back({kCorrelationFields[i][1], rows.fields()[i]});
    }
    return measures;
}

CorrelationAxis<int64_t> correlation_axis(const Arguments &arguments) {
    const int64_t reach = arguments.integer("max_displacement");
    const int64_t stride = arguments.integer("stride_1");
    const int64_t step = arguments.integer("stride_2");
    const int64_t pad = arguments.integer("pad");
    return {.origin = reach - (arguments.word("compat") == "tfa_cpu" ? pad * stride : pad),
            .stride = stride,
            .taps = arguments.integer("kernel_size"),
            .tap_step = 1,
            .first_offset = -(reach / step) * step,
            .offset_step = step,
            .offsets = 2 * (reach / step) + 1};
}

const Operator &describe::correlation() {
    static const Operator description{
        .name = "correlation",
        .summary =
            "FlowNet's cost volume: how well each patch of a matches displaced patches of b.",
        .details =
            "With k = kernel_size, d = max_displacement, r = floor(d / stride_2) and D = 2r + 1, "
            "the result has D * D channels and ceil((H + 2 pad - 2d - (k - 1)) / stride_1) rows; "
            "columns alike. Row h is centred on h * stride_1 - pad + d + (k - 1) / 2. Channel "
            "(j + r) * D + (i + r) is the mean, over the patch and all channels, of a times b "
            "moved "
            "j * stride_2 rows and i * stride_2 columns. Outside the image both are zero, and "
            "non-finite input beside the border gives 0 or NaN there.",
        .inputs = {{"a", "The first feature map.", {f32, f64}},
                   {"b", "The second, of the same type and shape.", {f32, f64}}},
        .outputs = {{"y", "The cost volume."}},
        .parameters = parameters(),
        .rule = forward_rule,
        .traits = traits<Gradient::general>};
    return description;
}

const Operator &describe::correlation_grad() {
    static const Operator description{
        .name = "correlation_grad",
        .summary = "The gradients of correlation for both feature maps.",
        .details = "Takes the inputs and arguments of the forward call.",
        .inputs = {{"a", "The first feature map.", {f32, f64}},
                   {"b", "The second.", {f32, f64}},
                   {"dy", "The gradient for the cost volume.", {f32, f64}}},
        .outputs = {{"da", "The gradient for a."}, {"db", "The gradient for b."}},
        .parameters = parameters(),
        .rule = backward_rule,
        .traits = traits<Gradient::none>};
    return description;
}

} // namespace sylvite
