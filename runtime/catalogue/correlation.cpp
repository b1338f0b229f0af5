#include "runtime/catalogue/correlation.h"
#include "runtime/catalogue/description/image_type.h"
#include "runtime/catalogue/pool.h"
#include "runtime/core/view.h"

namespace sylvite {
namespace {

using enum ElementType;

// Keeps pad * stride_1, which compat=tfa_cpu needs, within a kernel's 32 bits.
constexpr double kMaxDistance = 32768;

std::vector<Parameter> flownet_parameters() {
    static const Choices compat{"correlation_compat", {"none", "tfa_cpu", "flownet2"}};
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
                          "kernel of TensorFlow Addons does. flownet2 moves every patch "
                          "(kernel_size - 1) / 2 up and to the left, as flownet2-pytorch's does."),
        layout_parameter(),
    };
}

std::vector<Parameter> sampler_parameters() {
    const auto pair = [](std::string_view name, double minimum, double maximum,
                         std::string_view doc) {
        return Parameter::list(name, 2, minimum, maximum, doc).defaults_to(minimum);
    };
    return {pair("kernel_size", 1, 255, "The [height, width] of the window that is summed."),
            pair("patch_size", 1, 4096, "How many displacements there are, down and across."),
            pair("stride", 1, 4096, "The step between output pixels."),
            pair("padding", 0, kMaxDistance, "The zeros on each side of both images."),
            pair("dilation", 1, 4096, "The step between a window's taps."),
            pair("dilation_patch", 1, 4096, "The step between displacements."),
            layout_parameter()};
}

std::vector<Parameter> stereo_parameters() {
    return {Parameter::integer("disparities", 1, kMaxDistance, "How many there are, from 0 on."),
            Parameter::integer("groups", 1, kMaxDistance,
                               "Of consecutive channels. It must divide their number.")
                .defaults_to(1),
            layout_parameter()};
}

std::vector<Parameter> lookup_parameters() {
    return {Parameter::integer("radius", 0, 32, "How far samples reach each way, at every level.")
                .defaults_to(4),
            Parameter::integer("levels", 1, kMaxLookupLevels, "Of the pyramid, b itself included.")
                .defaults_to(4),
            layout_parameter()};
}

CorrelationVariant flownet_variant(const Arguments &arguments) {
    const int64_t reach = arguments.integer("max_displacement");
    const int64_t stride = arguments.integer("stride_1");
    const int64_t step = arguments.integer("stride_2");
    const int64_t pad = arguments.integer("pad");
    const int64_t taps = arguments.integer("kernel_size");
    const std::string_view compat = arguments.word("compat");
    const CorrelationAxis<int64_t> axis{.origin = reach -
                                                  (compat == "tfa_cpu" ? pad * stride : pad) -
                                                  (compat == "flownet2" ? taps / 2 : 0),
                                        .stride = stride,
                                        .taps = taps,
                                        .tap_step = 1,
                                        .first_offset = -(reach / step) * step,
                                        .offset_step = step,
                                        .offsets = 2 * (reach / step) + 1};
    const int64_t lost = 2 * (reach - pad) + axis.taps - 1;
    return {axis, axis, lost, lost};
}

CorrelationVariant sampler_variant(const Arguments &arguments) {
    const auto axis = [&](size_t i) {
        const int64_t offsets = arguments.list("patch_size")[i];
        const int64_t step = arguments.list("dilation_patch")[i];
        return CorrelationAxis<int64_t>{.origin = -arguments.list("padding")[i],
                                        .stride = arguments.list("stride")[i],
                                        .taps = arguments.list("kernel_size")[i],
                                        .tap_step = arguments.list("dilation")[i],
                                        .first_offset = -((offsets - 1) / 2) * step,
                                        .offset_step = step,
                                        .offsets = offsets};
    };
    const auto lost = [](const CorrelationAxis<int64_t> &along) {
        return (along.taps - 1) * along.tap_step + 2 * along.origin;
    };
    const CorrelationAxis<int64_t> columns = axis(1);
    const CorrelationAxis<int64_t> rows = axis(0);
    return {.columns = columns,
            .rows = rows,
            .lost_columns = lost(columns),
            .lost_rows = lost(rows),
            .averages = false};
}

CorrelationVariant stereo_variant(const Arguments &arguments) {
    const auto looking_back = [](int64_t offsets) {
        return CorrelationAxis<int64_t>{0, 1, 1, 1, 1 - offsets, 1, offsets};
    };
    return {.columns = looking_back(arguments.integer("disparities")),
            .rows = looking_back(1),
            .groups = arguments.integer("groups"),
            .is_mirrored = true};
}

ImageType feature_maps(InputTypes inputs, const Arguments &arguments) {
    const ImageType image = image_type(inputs[0], "a", layout_of(arguments));
    require_type(inputs[1], "b", inputs[0], "like a");
    return image;
}

void require_summable(const CorrelationVariant &variant, const Size &channels) {
    require_supported(channels * variant.rows.taps * variant.columns.taps <= kMaxExtent,
                      "a kernel_size of {} x {} with {} channels sums more than the limit of {} "
                      "products",
                      variant.rows.taps, variant.columns.taps, channels, kMaxExtent);
}

ImageType volume_of(ImageType image, const CorrelationVariant &variant) {
    image.h = ceil_div(image.h - variant.lost_rows, variant.rows.stride);
    image.w = ceil_div(image.w - variant.lost_columns, variant.columns.stride);
    image.c = variant.groups * variant.rows.offsets * variant.columns.offsets;
    return image;
}

OutputTypes flownet_rule(InputTypes inputs, const Arguments &arguments) {
    const ImageType image = feature_maps(inputs, arguments);
    const CorrelationVariant variant = flownet_variant(arguments);
    const int64_t taps = variant.rows.taps;
    const int64_t lost = variant.lost_rows;
    require(taps % 2 == 1, "kernel_size is {}, but must be odd", taps);
    require_summable(variant, image.c);
    require(image.h > lost && image.w > lost,
            "max_displacement={} and kernel_size={} with pad={} need an image of at least {} x {}, "
            "but a is {}",
            arguments.integer("max_displacement"), taps, arguments.integer("pad"), lost + 1,
            lost + 1, inputs[0]);
    return {volume_of(image, variant).tensor()};
}

OutputTypes sampler_rule(InputTypes inputs, const Arguments &arguments) {
    const ImageType image = feature_maps(inputs, arguments);
    const CorrelationVariant variant = sampler_variant(arguments);
    require_summable(variant, image.c);
    require(image.h > variant.lost_rows && image.w > variant.lost_columns,
            "kernel_size, dilation and padding need an image of at least {} x {}, but a is {}",
            std::max<int64_t>(variant.lost_rows + 1, 1),
            std::max<int64_t>(variant.lost_columns + 1, 1), inputs[0]);
    return {volume_of(image, variant).tensor()};
}

OutputTypes stereo_rule(InputTypes inputs, const Arguments &arguments) {
    const ImageType image = feature_maps(inputs, arguments);
    const CorrelationVariant variant = stereo_variant(arguments);
    require(image.c % variant.groups == 0,
            "groups is {}, which does not divide the {} channels of a", variant.groups, image.c);
    return {volume_of(image, variant).tensor()};
}

template <auto forward_rule>
OutputTypes backward_rule(InputTypes inputs, const Arguments &arguments) {
    require_type(inputs[2], "dy", forward_rule(inputs, arguments)[0], "like correlation's result");
    return {inputs[0], inputs[1]};
}

// The type of the samples that are taken in a feature map like `image`.
TensorType looked_up(ImageType image, const TensorType &coords, const Arguments &arguments) {
    ImageType places = image;
    places.type = is_half(image.type) && coords.type == f32 ? f32 : image.type;
    places.c = 2;
    require_type(coords, "coords", places.tensor(), "to give x and y for each pixel");
    const int64_t side = 2 * arguments.integer("radius") + 1;
    image.c = arguments.integer("levels") * side * side;
    return image.tensor();
}

OutputTypes lookup_rule(InputTypes inputs, const Arguments &arguments) {
    return {looked_up(feature_maps(inputs, arguments), inputs[2], arguments)};
}

OutputTypes lookup_grad_rule(InputTypes inputs, const Arguments &arguments) {
    const ImageType image = image_type(inputs[0], "other", layout_of(arguments));
    require_type(inputs[2], "dy", looked_up(image, inputs[1], arguments),
                 "like correlation_lookup's result");
    return {inputs[0]};
}

// Each pixel of a looks anywhere in b, from its own coordinates.
template <Gradient gradient>
Traits lookup_traits(InputTypes inputs, const Arguments & /*arguments*/) {
    const Footprint own =
        gradient == Gradient::none ? Footprint::whole() : Footprint{.access = Access::whole};
    return {.footprints = {own, Footprint::whole(), own},
            .flat = FlatUse::never,
            .gradient = gradient,
            .derived = {{"is_bf16", inputs[0].type == bf16 ? 1 : 0}}};
}

template <auto variant_of, CorrelationPass pass>
Traits traits(InputTypes inputs, const Arguments &arguments) {
    const CorrelationVariant variant = variant_of(arguments);
    const ImageType image = image_type(inputs[0], "a", layout_of(arguments));
    Traits whole = correlation_traits(variant, image, volume_of(image, variant), pass);
    whole.gradient = pass == CorrelationPass::forward ? Gradient::general : Gradient::none;
    return whole;
}

// A sum over a patch is a mean, over a window, of a volume of single pixels, which costs a patch's
// area less to make. This holds what the internal operators for that share.
template <auto variant_of>
struct Patches {
    // The volume of single pixels covers every patch.
    static ImageType pixel_volume(InputTypes inputs, const Arguments &arguments) {
        const CorrelationVariant variant = variant_of(arguments);
        const auto covered = [](const CorrelationAxis<int64_t> &axis, const Size &positions) {
            return (positions - 1) * axis.stride + axis.taps;
        };
        ImageType volume = volume_of(image_type(inputs[0], "a", layout_of(arguments)), variant);
        volume.h = covered(variant.rows, volume.h);
        volume.w = covered(variant.columns, volume.w);
        return volume;
    }

    static OutputTypes pixel_rule(InputTypes inputs, const Arguments &arguments) {
        return {pixel_volume(inputs, arguments).tensor()};
    }

    static Traits pixel_traits(InputTypes inputs, const Arguments &arguments) {
        CorrelationVariant variant = variant_of(arguments);
        variant.gain = variant.averages ? 1 : variant.columns.taps * variant.rows.taps;
        variant.columns.taps = variant.columns.stride = variant.rows.taps = variant.rows.stride = 1;
        return correlation_traits(variant, image_type(inputs[0], "a", layout_of(arguments)),
                                  pixel_volume(inputs, arguments), CorrelationPass::forward);
    }

    // Spreading is the gradient of that mean.
    static Traits spread_traits(InputTypes inputs, const Arguments &arguments) {
        const CorrelationVariant variant = variant_of(arguments);
        const ImageType volume =
            volume_of(image_type(inputs[0], "a", layout_of(arguments)), variant);
        const ImageType pixels = pixel_volume(inputs, arguments);
        const auto window = [](const CorrelationAxis<int64_t> &axis, Size size, Size windows) {
            return WindowAxis<Size>{size, axis.taps, axis.stride, 1, 0, 0, windows};
        };
        Traits traits{.footprints = Footprint::anywhere(Access::scaled), .flat = FlatUse::never};
        traits.derived = pool_grad_parameters(window(variant.columns, pixels.w, volume.w),
                                              window(variant.rows, pixels.h, volume.h));
        traits.derived.add("count_include_pad", 0);
        return traits;
    }

    static Operator step(const Operator &forward, std::string_view name, std::string_view summary,
                         const Input &second, decltype(Operator::traits) traits) {
        return {.name = name,
                .summary = summary,
                .inputs = {forward.inputs[0], second},
                .outputs = {{"y", "A volume with an entry for each pixel that a patch covers."}},
                .parameters = forward.parameters,
                .picture = picture::derived,
                .rule = pixel_rule,
                .traits = traits};
    }

    static Operator pixels(const Operator &forward, std::string_view name) {
        return step(forward, name, "The products of single pixels that patches are summed from.",
                    forward.inputs[1], pixel_traits);
    }

    static Operator spread(const Operator &gradient, std::string_view name) {
        return step(gradient, name,
                    "Spreads dy over the pixels of each patch. It reads only the "
                    "shape of a.",
                    gradient.inputs[2], spread_traits);
    }

    static Operator spread_gradient(Operator gradient, std::string_view name) {
        gradient.name = name;
        gradient.summary = "The gradients for both feature maps, from a dy that has been spread.";
        gradient.rule = [](InputTypes inputs, const Arguments &) {
            return OutputTypes{inputs[0], inputs[1]};
        };
        gradient.traits = traits<variant_of, CorrelationPass::spread_backward>;
        gradient.subgraph = nullptr;
        return gradient;
    }

    template <const Operator &(*of_pixels)()>
    static Subgraph forward(InputTypes inputs, const Arguments &arguments) {
        const CorrelationVariant variant = variant_of(arguments);
        if (inputs[0].type == f64 || !has_patches(variant) || !is_compact(variant)) {
            return {};
        }
        const auto &[columns, rows] = std::tie(variant.columns, variant.rows);
        Arguments mean(describe::avg_pool().parameters);
        mean.set(mean.index_of("kernel"), Value::of_list(std::array{rows.taps, columns.taps}));
        mean.set(mean.index_of("stride"), Value::of_list(std::array{rows.stride, columns.stride}));
        mean.set(mean.index_of("layout"), arguments["layout"]);
        return {{&of_pixels(), {0, 1}, arguments}, {&describe::avg_pool(), {2}, mean}};
    }

    template <const Operator &(*spreading)(), const Operator &(*from_spread)()>
    static Subgraph backward(InputTypes inputs, const Arguments &arguments) {
        const CorrelationVariant variant = variant_of(arguments);
        if (inputs[0].type == f64 || !(has_patches(variant) || is_strided(variant)) ||
            !is_compact(variant) || is_on_a_lattice(variant)) {
            return {};
        }
        return {{&spreading(), {0, 2}, arguments}, {&from_spread(), {0, 1, 3}, arguments}};
    }
};

using FlowNetPatches = Patches<flownet_variant>;
using SamplerPatches = Patches<sampler_variant>;

template <auto variant_of, auto forward_rule>
Operator gradient_of(const Operator &forward, std::string_view name, std::string_view summary,
                     decltype(Operator::subgraph) subgraph = nullptr) {
    return {.name = name,
            .summary = summary,
            .details = "Takes the inputs and arguments of the forward call.",
            .inputs = {{"a", "The first feature map.", {f32, f64, f16, bf16}},
                       {"b", "The second.", {f32, f64, f16, bf16}},
                       {"dy", "The gradient for the cost volume.", {f32, f64, f16, bf16}}},
            .outputs = {{"da", "The gradient for a."}, {"db", "The gradient for b."}},
            .parameters = forward.parameters,
            .picture = picture::derived,
            .rule = backward_rule<forward_rule>,
            .traits = traits<variant_of, CorrelationPass::backward>,
            .subgraph = subgraph};
}

} // namespace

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
        .inputs = {{"a", "The first feature map.", {f32, f64, f16, bf16}},
                   {"b", "The second, of the same type and shape.", {f32, f64, f16, bf16}}},
        .outputs = {{"y", "The cost volume."}},
        .parameters = flownet_parameters(),
        .gradient = {.calls = {{"correlation_grad", {"a", "b", kUpstream}, {"a", "b"}}}},
        .picture = picture::derived,
        .rule = flownet_rule,
        .traits = traits<flownet_variant, CorrelationPass::forward>,
        .subgraph = FlowNetPatches::forward<correlation_pixels>};
    return description;
}

const Operator &describe::correlation_grad() {
    static const Operator description = gradient_of<flownet_variant, flownet_rule>(
        correlation(), "correlation_grad", "The gradients of correlation for both feature maps.",
        FlowNetPatches::backward<correlation_spread, correlation_spread_grad>);
    return description;
}

const Operator &describe::spatial_correlation() {
    static const Operator description{
        .name = "spatial_correlation",
        .summary = "The cost volume of spatial-correlation-sampler and mmcv: sums, not means.",
        .details = "Windows lie as a convolution's do, and give the result its height and width. "
                   "With patch_size = [Ph, Pw], channel j * Pw + i is the sum, over the window and "
                   "all channels, of a times b moved j - floor((Ph - 1) / 2) steps of "
                   "dilation_patch down, and by i across alike. Outside the image both are zero.",
        .inputs = correlation().inputs,
        .outputs = correlation().outputs,
        .parameters = sampler_parameters(),
        .gradient = {.calls = {{"spatial_correlation_grad", {"a", "b", kUpstream}, {"a", "b"}}}},
        .picture = picture::derived,
        .rule = sampler_rule,
        .traits = traits<sampler_variant, CorrelationPass::forward>,
        .subgraph = SamplerPatches::forward<spatial_correlation_pixels>};
    return description;
}

const Operator &describe::spatial_correlation_grad() {
    static const Operator description = gradient_of<sampler_variant, sampler_rule>(
        spatial_correlation(), "spatial_correlation_grad",
        "The gradients of spatial_correlation for both feature maps.",
        SamplerPatches::backward<spatial_correlation_spread, spatial_correlation_spread_grad>);
    return description;
}

const Operator &describe::stereo_volume() {
    static const Operator description{
        .name = "stereo_volume",
        .summary = "The group-wise cost volume of a rectified stereo pair.",
        .details = "Channel g * disparities + d is the mean, over the channels of group g, of a "
                   "times the pixel of b that is d columns to the left. Outside the image b is "
                   "zero.",
        .inputs = {{"a", "The left feature map.", {f32, f64, f16, bf16}},
                   {"b", "The right one, of the same type and shape.", {f32, f64, f16, bf16}}},
        .outputs = correlation().outputs,
        .parameters = stereo_parameters(),
        .gradient = {.calls = {{"stereo_volume_grad", {"a", "b", kUpstream}, {"a", "b"}}}},
        .picture = picture::derived,
        .rule = stereo_rule,
        .traits = traits<stereo_variant, CorrelationPass::forward>};
    return description;
}

const Operator &describe::stereo_volume_grad() {
    static const Operator description = gradient_of<stereo_variant, stereo_rule>(
        stereo_volume(), "stereo_volume_grad",
        "The gradients of stereo_volume for both feature maps.");
    return description;
}

const Operator &describe::correlation_lookup() {
    static const Operator description{
        .name = "correlation_lookup",
        .summary = "RAFT's samples of the all-pairs cost volume, which is never built.",
        .details =
            "Level l of the pyramid has the means of b's whole blocks of 2^l x 2^l pixels, and "
            "zeros outside. With r = radius and D = 2r + 1, channel (l * D + i + r) * D + j + r is "
            "the dot product of a's pixel with a bilinear sample of level l at column x / 2^l + i "
            "and row y / 2^l + j, divided by the square root of the number of channels. So the "
            "column offset is the outer one. A coordinate that is not finite is outside.",
        .inputs = {correlation().inputs[0],
                   correlation().inputs[1],
                   {"coords",
                    "Two channels: where each pixel of a looks in b, as x and then y. It has the "
                    "type of a, or may be f32 beside f16 or bf16.",
                    {f32, f64, f16, bf16}}},
        .outputs = {{"y", "The samples."}},
        .parameters = lookup_parameters(),
        .gradient = {.calls = {{"correlation_lookup_grad",
                                {"b", "coords", kUpstream},
                                {"a"},
                                {},
                                {{"wrt", "a"}}},
                               {"correlation_lookup_grad",
                                {"a", "coords", kUpstream},
                                {"b"},
                                {},
                                {{"wrt", "b"}}}},
                     .coordinates = "coords"},
        .picture = picture::derived,
        .rule = lookup_rule,
        .traits = lookup_traits<Gradient::general>};
    return description;
}

const Operator &describe::correlation_lookup_grad() {
    static const Choices maps{"feature_map", {"a", "b"}};
    static const Operator description{
        .name = "correlation_lookup_grad",
        .summary = "The gradient of correlation_lookup for one of its feature maps.",
        .details = "Takes the coords and arguments of the forward call.",
        .inputs = {{"other",
                    "b for the gradient for a, and a for that for b.",
                    {f32, f64, f16, bf16}},
                   correlation_lookup().inputs[2],
                   {"dy", "The gradient for the samples.", {f32, f64, f16, bf16}}},
        .outputs = {{"dx", "The gradient."}},
        .parameters =
            [] {
                std::vector<Parameter> all = lookup_parameters();
                all.insert(all.begin(),
                           Parameter::choice("wrt", maps, "Which feature map it is for.")
                               .without_default());
                return all;
            }(),
        .picture = picture::derived,
        .rule = lookup_grad_rule,
        .traits = lookup_traits<Gradient::none>};
    return description;
}

const Operator &describe::correlation_pixels() {
    static const Operator description = FlowNetPatches::pixels(correlation(), "correlation_pixels");
    return description;
}

const Operator &describe::correlation_spread() {
    static const Operator description =
        FlowNetPatches::spread(correlation_grad(), "correlation_spread");
    return description;
}

const Operator &describe::correlation_spread_grad() {
    static const Operator description =
        FlowNetPatches::spread_gradient(correlation_grad(), "correlation_spread_grad");
    return description;
}

const Operator &describe::spatial_correlation_pixels() {
    static const Operator description =
        SamplerPatches::pixels(spatial_correlation(), "spatial_correlation_pixels");
    return description;
}

const Operator &describe::spatial_correlation_spread() {
    static const Operator description =
        SamplerPatches::spread(spatial_correlation_grad(), "spatial_correlation_spread");
    return description;
}

const Operator &describe::spatial_correlation_spread_grad() {
    static const Operator description = SamplerPatches::spread_gradient(
        spatial_correlation_grad(), "spatial_correlation_spread_grad");
    return description;
}

} // namespace sylvite
