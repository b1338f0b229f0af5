#include "runtime/catalogue/resize.h"
#include "runtime/catalogue/description/alpha.h"

#include <cmath>
#include <utility>

namespace sylvite {
namespace {

using enum ElementType;

// Keeps the products of sizes that place a filter within 64 bits.
constexpr int64_t kMaxSide = 1 << 24;
// Keeps the matrices of a resize in blocks, some 100 bytes for each element of a row, in bounds.
constexpr int64_t kMaxBlockWidth = 1 << 15;

Input resized_input() {
    return {"x", "The images. Methods other than nearest take only u8, u16, f32 and f64."};
}

Parameter size_parameter() {
    return Parameter::list("size", 2, 1, kMaxSide, "The result's [height, width].");
}

Parameter method_parameter() {
    static const Choices methods{"resize_method",
                                 {"bilinear", "nearest", "bicubic", "lanczos", "area"}};
    return Parameter::choice("method", methods, "The filter.");
}

Parameter antialias_parameter() {
    return Parameter::flag("antialias", true, "Widens the filter when shrinking.");
}

// `size` times the nearest fraction to `scale`, so that a free size can be scaled too.
Size scaled(const Size &size, double scale) {
    std::array<int64_t, 2> fraction{1, 0};
    std::array<int64_t, 2> previous{0, 1};
    for (double rest = scale; rest < 0x1p30 && fraction[1] < 1 << 16;) {
        const auto whole = static_cast<int64_t>(rest);
        previous = std::exchange(
            fraction, {whole * fraction[0] + previous[0], whole * fraction[1] + previous[1]});
        rest = 1 / (rest - std::floor(rest));
    }
    return max(round_div(size * fraction[0], fraction[1]), 1);
}

struct Sides {
    Size height, width;
};

ImageType source(InputTypes inputs, const Arguments &arguments) {
    const ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    require(arguments.word("method") == "nearest" || image.type == u8 || image.type == u16 ||
                image.type == f32 || image.type == f64,
            "x is {}, but its type must be u8 or u16 or f32 or f64, unless method=nearest",
            inputs[0]);
    require_alpha_channel(image, arguments);
    require_supported(image.h <= kMaxSide && image.w <= kMaxSide,
                      "x is {}, but the limit on a side is {}", inputs[0], kMaxSide);
    return image;
}

Sides resized(const ImageType &image, const Arguments &arguments) {
    if (arguments.has("size")) {
        return {arguments.list("size")[0], arguments.list("size")[1]};
    }
    const std::span<const double> scale = arguments.reals("scale");
    const Sides sides{scaled(image.h, scale.front()), scaled(image.w, scale.back())};
    require_supported(sides.height <= kMaxSide && sides.width <= kMaxSide,
                      "the result would be {} x {}, but the limit on a side is {}", sides.height,
                      sides.width, kMaxSide);
    return sides;
}

Sides fitted(const ImageType &image, const Arguments &arguments) {
    const std::span<const int64_t> size = arguments.list("size");
    return {min(max(round_div(image.h * size[1], image.w), 1), size[0]),
            min(max(round_div(image.w * size[0], image.h), 1), size[1])};
}

Traits resize_traits(const ImageType &image, const Sides &sides, const Arguments &arguments,
                     bool enlarges = false) {
    const auto method = static_cast<ResizeMethod>(arguments.integer("method"));
    const bool antialias = arguments.flag("antialias");
    const int64_t radius = method == ResizeMethod::lanczos   ? (antialias ? 3 : 4)
                           : method == ResizeMethod::bicubic ? 2
                                                             : 1;
    // This counts the input pixels that one output pixel reads. Where the scale alone settles that,
    // a pipeline of free sizes knows it too, and unrolls its taps.
    const auto taps = [&](const Size &from, const Size &to) -> Size {
        if (method == ResizeMethod::nearest) {
            return 1;
        }
        if (enlarges) {
            return 2 * radius;
        }
        if (method == ResizeMethod::area) {
            return min(ceil_div(from, to) + min(from % to, 1), from);
        }
        return antialias ? min(max(ceil_div(2 * radius * from, to), 2 * radius), from) : 2 * radius;
    };
    const bool nearest = method == ResizeMethod::nearest;
    // A block's matrix grows with the channels and with the shrinking. One tap is cheap to gather.
    // Blocks are summed in f32 alone.
    const Condition suits_blocks = image.c <= 4 && max(image.w, sides.width) <= kMaxBlockWidth &&
                                   image.w <= sides.width * (nearest ? 1 : 3) &&
                                   taps(image.h, sides.height) <= kMostByteTapsInF32;
    // Pixels are summed in f32 alone too, and every column of the rows that they read is converted.
    const Condition suits_pixels = Condition{nearest ? 0 : 1} && image.w <= sides.width * 8 &&
                                   taps(image.h, sides.height) <= kMostByteTapsInF32;
    const bool averages =
        method == ResizeMethod::area || (method == ResizeMethod::bilinear && !antialias);
    const Condition halves = image.h == 2 * sides.height && image.w == 2 * sides.width;
    const Size row_taps = taps(image.h, sides.height);
    const Size column_taps = taps(image.w, sides.width);
    const Footprint footprint{nearest ? Access::gather : Access::scaled,
                              AxisFootprint::resampled(row_taps),
                              AxisFootprint::resampled(column_taps)};
    return with_alpha({.footprints = footprint,
                       .gradient = Gradient::linear,
                       .derived = {{"radius", radius},
                                   {"resized_height", sides.height},
                                   {"resized_width", sides.width},
                                   {"source_height", image.h},
                                   {"source_top", 0},
                                   {"result_top", 0},
                                   {"row_taps", row_taps},
                                   {"column_taps", column_taps},
                                   {"halves", averages && !enlarges ? halves.truth : 0},
                                   {"suits_blocks", suits_blocks.truth},
                                   {"suits_pixels", suits_pixels.truth}}},
                      arguments.flag("alpha") && !nearest);
}

// The nearest sample is copied, so it needs no weights.
template <const Operator &(*filter)()>
Subgraph weighted_unless_nearest(InputTypes inputs, const Arguments &arguments) {
    return arguments.word("method") == "nearest" ? Subgraph()
                                                 : alpha_subgraph<filter>(inputs, arguments);
}

PictureEffect zoomed_picture(const Arguments &arguments, double down, double across) {
    const bool nearest = arguments.word("method") == "nearest";
    return {.alpha = nearest ? AlphaUse::channel : AlphaUse::weight,
            .samples = nearest ? Samples::copied : Samples::mixed,
            .placement = {.has_moved = down != 1 || across != 1, .down = down, .across = across}};
}

PictureEffect resized_picture(const PictureCall &call) {
    if (const std::span<const double> scale = call.arguments.reals("scale"); !scale.empty()) {
        return zoomed_picture(call.arguments, scale.front(), scale.back());
    }
    const auto &size = call.arguments["size"].entries;
    return zoomed_picture(call.arguments, static_cast<double>(size[0]) / call.height,
                          static_cast<double>(size[1]) / call.width);
}

PictureEffect letterboxed_picture(const PictureCall &call) {
    const std::span<const int64_t> size = call.arguments.list("size");
    const double zoom = std::min(static_cast<double>(size[0]) / call.height,
                                 static_cast<double>(size[1]) / call.width);
    PictureEffect effect = zoomed_picture(call.arguments, zoom, zoom);
    effect.placement.has_moved = true;
    if (effect.samples == Samples::copied) {
        effect.samples = samples_with_padding(call.arguments);
    }
    return effect;
}

} // namespace

const Operator &describe::resize() {
    static const Operator description{
        .name = "resize",
        .summary = "Resamples to another size.",
        .details =
            "Pixel centres are at halves, and the two images' edges coincide. With antialias, the "
            "filter is cut off at the edge and renormalised, bicubic has a = -0.5 and Lanczos 3 "
            "lobes: this is Pillow, and PyTorch with antialias=True. Without it, the edge is "
            "replicated, a = -0.75 and Lanczos has 4 lobes: this is OpenCV, and PyTorch's default. "
            "nearest is PyTorch's nearest-exact. area weighs pixels by overlap, as OpenCV's "
            "INTER_AREA does. Integer results are rounded once, at the end. A sample of zero "
            "weight is left out, even if it is NaN.",
        .inputs = {resized_input()},
        .outputs = {{"y", "The same type at the new size."}},
        .parameters = {size_parameter().optional(),
                       Parameter::reals("scale", 2, 1e-6, 1e6,
                                        "In place of size: one factor, or [height, width]. Sizes "
                                        "round to nearest, with ties to even, and to at least 1.")
                           .optional(),
                       method_parameter(), antialias_parameter(), layout_parameter(),
                       alpha_parameter()},
        .picture = resized_picture,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                ImageType image = source(inputs, arguments);
                require(arguments.has("size") != arguments.has("scale"),
                        "it needs either size or scale");
                const Sides sides = resized(image, arguments);
                image.h = sides.height;
                image.w = sides.width;
                return OutputTypes{image.tensor()};
            },
        .traits =
            [](InputTypes inputs, const Arguments &arguments) {
                const ImageType image = source(inputs, arguments);
                const bool enlarges =
                    arguments.has("scale") && std::ranges::min(arguments.reals("scale")) > 1;
                return resize_traits(image, resized(image, arguments), arguments, enlarges);
            },
        .subgraph = weighted_unless_nearest<resize>};
    return description;
}

const Operator &describe::letterbox() {
    static const Operator description{
        .name = "letterbox",
        .summary = "Resizes to fit a size without distortion, and pads the rest.",
        .details = "The picture is centred, with an odd row or column of padding after it. Its "
                   "shorter side rounds to nearest, with ties to even. The filters are resize's.",
        .inputs = {resized_input()},
        .outputs = {{"y", "The same type at the given size."}},
        .parameters = {size_parameter(), padding_parameter(), method_parameter(),
                       antialias_parameter(), layout_parameter(), alpha_parameter()},
        .picture = letterboxed_picture,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                ImageType image = source(inputs, arguments);
                require_padding_fits(arguments, image.type);
                image.h = arguments.list("size")[0];
                image.w = arguments.list("size")[1];
                return OutputTypes{image.tensor()};
            },
        .traits =
            [](InputTypes inputs, const Arguments &arguments) {
                const ImageType image = source(inputs, arguments);
                Traits traits = resize_traits(image, fitted(image, arguments), arguments);
                // The padding leaves the two images covering different lengths.
                traits.footprints = Footprint::anywhere(traits.access(0));
                return traits;
            },
        .subgraph = weighted_unless_nearest<letterbox>};
    return description;
}

} // namespace sylvite
