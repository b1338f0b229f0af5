#include "runtime/catalogue/pool.h"
#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

using enum ElementType;

constexpr int64_t kMaxSpan = 1 << 20;

std::vector<Parameter> parameters(Pooling pooling) {
    static const Choices paddings{"padding", {"valid", "same", "same_lower", "centered"}};
    return {
        Parameter::list("kernel", 2, 1, kMaxSpan, "The window's [height, width]."),
        Parameter::list("stride", 2, 1, kMaxSpan, "The step between windows; kernel if left out.")
            .optional(),
        Parameter::list("padding", 4, 0, kMaxMargin,
                        "A rule, or [top, bottom, left, right] with each less than the span.")
            .or_word(paddings),
        Parameter::flag("ceil_mode", false,
                        "Rounds the size up, but drops a last window that starts in the padding."),
        pooling == Pooling::max
            ? Parameter::list("dilation", 2, 1, kMaxSpan, "The step between a window's taps.")
                  .defaults_to(1)
            : Parameter::flag("count_include_pad", false,
                              "Divides by the padding too, but not by ceil_mode's overhang."),
        layout_parameter(),
    };
}

void place_padding(WindowAxis<Size> &window, const Arguments &arguments, int axis) {
    const std::string_view rule = arguments.word("padding");
    const Size span = window.span();
    if (rule.empty()) {
        const std::span<const int64_t> sides = arguments.list("padding");
        window.before = sides[size_t{2} * axis];
        window.after = sides[size_t{2} * axis + 1];
        require(max(window.before, window.after) < span,
                "padding is {}, but must be less than the window's span of {}", sides, span);
    } else if (rule != "valid") {
        const Size last_start = (ceil_div(window.size, window.stride) - 1) * window.stride;
        const Size total = rule == "centered" ? span - 1 : max(last_start + span - window.size, 0);
        window.before = rule == "same_lower" ? total - total / 2 : total / 2;
        window.after = total - window.before;
        require_supported(total <= 2 * kMaxMargin,
                          "kernel={} with padding={} pads by {}, but the limit is {} a side",
                          arguments.list("kernel"), rule, total, kMaxMargin);
    }
}

// Padding is less than the span, so only taps further apart than the image is long can miss it.
void require_every_window_meets_image(const WindowAxis<Size> &window, const Arguments &arguments) {
    if ((window.dilation <= window.size || window.dilation <= 1).is_certain()) {
        return;
    }
    const Size early =
        ceil_div(window.before.is_known() ? window.before : window.span(), window.stride);
    for (int64_t index = 0; index < early.value(); ++index) {
        const Size start = index * window.stride - window.before;
        require(index >= window.windows || start >= 0 || start % window.dilation < window.size,
                "dilation is {}, which leaves a window on nothing but padding along an axis of {}",
                arguments.list("dilation"), window.size);
    }
}

template <Pooling pooling>
OutputTypes forward_rule(InputTypes inputs, const Arguments &arguments) {
    ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    image.h = window_axis(pooling, arguments, 0, image.h).windows;
    image.w = window_axis(pooling, arguments, 1, image.w).windows;
    return {image.tensor()};
}

template <Pooling pooling>
OutputTypes backward_rule(InputTypes inputs, const Arguments &arguments) {
    require_type(inputs[1], "dy", forward_rule<pooling>(inputs, arguments)[0], "like the pooled x");
    return {inputs[0]};
}

// Padding is less than the span, so whatever its rule, window i lies within span - 1 of i * stride.
Footprints footprints_of(const WindowAxis<Size> &rows, const WindowAxis<Size> &columns,
                         bool backward) {
    const auto around = [&](const WindowAxis<Size> &axis) {
        return AxisFootprint::around(axis.span().value() - 1, backward ? 1 : axis.stride.value());
    };
    const bool is_dense = rows.stride.is(1) && columns.stride.is(1);
    const Footprint x{is_dense ? Access::stencil : Access::scaled, around(rows), around(columns)};
    const Footprint dy = is_dense ? x : Footprint::anywhere(Access::scaled);
    return {x, dy};
}

template <Pooling pooling, bool backward>
Traits traits(InputTypes inputs, const Arguments &arguments) {
    const ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    const std::array windows{window_axis(pooling, arguments, 1, image.w),
                             window_axis(pooling, arguments, 0, image.h)};
    const bool dense = windows[0].stride.is(1);
    Traits result{.footprints = footprints_of(windows[1], windows[0], backward),
                  .flat = dense && !backward ? FlatUse::forward : FlatUse::never,
                  .gradient = backward                  ? Gradient::none
                              : pooling == Pooling::max ? Gradient::general
                                                        : Gradient::linear};
    result.derived = backward ? pool_grad_parameters(windows[0], windows[1])
                              : pool_parameters(windows[0], windows[1], image);
    add_pool_conditions(result.derived, windows[0], windows[1], image);
    return result;
}

template <Pooling pooling>
Operator gradient(std::string_view name, std::string_view summary, std::string_view details) {
    return {.name = name,
            .summary = summary,
            .details = details,
            .inputs = {{"x", "The input of the forward call.", {f32, f64, f16, bf16}},
                       {"dy", "The gradient for its result.", {f32, f64, f16, bf16}}},
            .outputs = {{"dx", "The gradient for x."}},
            .parameters = parameters(pooling),
            .picture = picture::derived,
            .rule = backward_rule<pooling>,
            .traits = traits<pooling, true>};
}

template <Samples samples>
PictureEffect pooled_picture(const PictureCall &call) {
    const Arguments &arguments = call.arguments;
    const std::span<const int64_t> stride =
        arguments.list(arguments.has("stride") ? "stride" : "kernel");
    const std::string_view padding = arguments.word("padding");
    const bool stays = stride[0] == 1 && stride[1] == 1 && !padding.empty() && padding != "valid";
    return {.alpha = AlphaUse::weight,
            .samples = samples,
            .placement = {.has_moved = !stays,
                          .down = 1.0 / static_cast<double>(stride[0]),
                          .across = 1.0 / static_cast<double>(stride[1])}};
}

} // namespace

WindowAxis<Size> window_axis(Pooling pooling, const Arguments &arguments, int axis, Size size) {
    const std::span<const int64_t> kernel = arguments.list("kernel");
    const std::span<const int64_t> stride = arguments.list("stride");
    WindowAxis<Size> window{.size = size,
                            .taps = kernel[axis],
                            .stride = (stride.empty() ? kernel : stride)[axis],
                            .dilation =
                                pooling == Pooling::max ? arguments.list("dilation")[axis] : 1,
                            .before = 0,
                            .after = 0,
                            .windows = 0};
    require_supported(window.span() <= kMaxSpan,
                      "kernel={} with a dilation of {} spans {}, but the limit is {}", kernel,
                      window.dilation, window.span(), kMaxSpan);
    place_padding(window, arguments, axis);
    const Size padded = size + window.before + window.after;
    const Size slack = padded - window.span();
    window.windows =
        arguments.flag("ceil_mode")
            ? min(ceil_div(slack, window.stride) + 1, ceil_div(size + window.before, window.stride))
            : slack / window.stride + 1;
    require(window.windows >= 1, "kernel is {}, whose span of {} does not fit a padded {} of {}",
            kernel, window.span(), axis == 0 ? "height" : "width", padded);
    require_every_window_meets_image(window, arguments);
    return window;
}

const Operator &describe::max_pool() {
    static const Operator description{
        .name = "max_pool",
        .summary = "The maximum of each window.",
        .details =
            "Padding never wins and NaN always does. With span = (kernel - 1) * dilation + 1, an "
            "axis has floor((size + before + after - span) / stride) + 1 windows. valid does not "
            "pad. same pads just enough for ceil(size / stride) windows, with the odd pixel after "
            "(TensorFlow, ONNX SAME_UPPER); same_lower puts it before. centered pads by span - 1 "
            "whatever the stride, with the odd pixel after (AWS Neuron). A window that covers only "
            "padding is refused.",
        .inputs = {{"x", "The images.", {u8, i8, u16, f32, f64, f16, bf16}}},
        .outputs = {{"y", "The maxima."}},
        .parameters = parameters(Pooling::max),
        .gradient = {.calls = {{"max_pool_grad", {"x", kUpstream}, {"x"}}}},
        .picture = pooled_picture<Samples::two_level>,
        .rule = forward_rule<Pooling::max>,
        .traits = traits<Pooling::max, false>};
    return description;
}

const Operator &describe::max_pool_grad() {
    static const Operator description = gradient<Pooling::max>(
        "max_pool_grad", "The gradient of max_pool.",
        "Each window's gradient goes to its first maximum in row-major order, or to its last NaN.");
    return description;
}

const Operator &describe::avg_pool() {
    static const Operator description{
        .name = "avg_pool",
        .summary = "The mean of each window.",
        .details =
            "Sizes and padding rules are those of max_pool. An infinity in x is data, and is "
            "counted.",
        .inputs = {{"x", "The images.", {f32, f64, f16, bf16}}},
        .outputs = {{"y", "The means."}},
        .parameters = parameters(Pooling::average),
        .gradient = {.calls = {{"avg_pool_grad", {"x", kUpstream}, {"x"}}}},
        .picture = pooled_picture<Samples::mixed>,
        .rule = forward_rule<Pooling::average>,
        .traits = traits<Pooling::average, false>};
    return description;
}

const Operator &describe::avg_pool_grad() {
    static const Operator description = gradient<Pooling::average>(
        "avg_pool_grad", "The gradient of avg_pool.", "Reads only the shape of x.");
    return description;
}

} // namespace sylvite
