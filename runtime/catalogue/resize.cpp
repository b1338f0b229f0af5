#include "runtime/catalogue/resize.h"
#include "runtime/catalogue/description/alpha.h"

#include <bit>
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
    return {
        "x",
        "The images. Methods other than nearest and nearest_floor take only u8, u16, f32 and f64."};
}

Parameter size_parameter() {
    return Parameter::list("size", 2, 1, kMaxSide, "The result's [height, width].").symbolic();
}

Parameter method_parameter() {
    static const Choices methods{
        "resize_method", {"bilinear", "nearest", "bicubic", "lanczos", "area", "nearest_floor"}};
    return Parameter::choice("method", methods, "The filter.");
}

bool copies_samples(const Arguments &arguments) {
    return arguments.word("method").starts_with("nearest");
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
    const auto [numerator, denominator] = fraction;
    // An odd denominator gives no ties, and so a shorter formula: twice h is just h * 2.
    const Size nearest = denominator % 2 == 1 ? (size * numerator + denominator / 2) / denominator
                                              : round_div(size * numerator, denominator);
    return numerator >= denominator ? nearest : max(nearest, 1);
}

struct Sides {
    Size height, width;
};

ImageType source(InputTypes inputs, const Arguments &arguments) {
    const ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    require(copies_samples(arguments) || image.type == u8 || image.type == u16 ||
                image.type == f32 || image.type == f64,
            "x is {}, but its type must be u8 or u16 or f32 or f64, unless method=nearest or "
            "nearest_floor",
            inputs[0]);
    require_alpha_channel(image, arguments);
    require_supported(image.h <= kMaxSide && image.w <= kMaxSide,
                      "x is {}, but the limit on a side is {}", inputs[0], kMaxSide);
    return image;
}

Sides sides_in(const Arguments &arguments, std::string_view name) {
    const Value &value = arguments[name];
    return {value.size(0), value.size(1)};
}

// The largest size within `box` that has the image's proportions.
Sides fitted(const ImageType &image, const Sides &box) {
    return {min(max(round_div(image.h * box.width, image.w), 1), box.height),
            min(max(round_div(image.w * box.height, image.h), 1), box.width)};
}

Sides within_limit(const Sides &sides) {
    require_supported(sides.height <= kMaxSide && sides.width <= kMaxSide,
                      "the result would be {} x {}, but the limit on a side is {}", sides.height,
                      sides.width, kMaxSide);
    return sides;
}

Sides resized(const ImageType &image, const Arguments &arguments) {
    if (arguments.has("size")) {
        return sides_in(arguments, "size");
    }
    if (const std::span<const double> scale = arguments.reals("scale"); !scale.empty()) {
        return within_limit({scaled(image.h, scale.front()), scaled(image.w, scale.back())});
    }
    const auto capped = [&](const Size &wanted, const Size &own) {
        return arguments.flag("enlarge") ? wanted : min(wanted, own);
    };
    if (arguments.has("fit")) {
        const Sides box = sides_in(arguments, "fit");
        return fitted(image, {capped(box.height, image.h), capped(box.width, image.w)});
    }
    const Size from = min(image.h, image.w);
    const Size to = capped(arguments.size("shorter"), from);
    return image.h.is(image.w) ? Sides{to, to}
                               : within_limit({image.h * to / from, image.w * to / from});
}

void require_one_size(const Arguments &arguments) {
    const bool is_exact = arguments.has("size") || arguments.has("scale");
    const std::array given{arguments.has("size"), arguments.has("scale"), arguments.has("shorter"),
                           arguments.has("fit")};
    require(std::ranges::count(given, true) == 1,
            "it needs either size or scale or shorter or fit, and only one of them");
    require(arguments.flag("enlarge") || !is_exact,
            "enlarge is false, but that applies only to shorter and fit");
}

Traits resize_traits(const ImageType &image, const Sides &sides, const Arguments &arguments,
                     std::span<const double> scale = {}) {
    const double down = scale.empty() ? 0 : scale.front();
    const double across = scale.empty() ? 0 : scale.back();
    const auto method = static_cast<ResizeMethod>(arguments.integer("method"));
    const bool nearest = copies_samples(arguments);
    const bool floors = method == ResizeMethod::nearest_floor;
    const bool antialias = arguments.flag("antialias");
    const int64_t radius = method == ResizeMethod::lanczos   ? (antialias ? 3 : 4)
                           : method == ResizeMethod::bicubic ? 2
                                                             : 1;
    // This counts the input pixels that one output pixel reads. Where the scale alone settles that,
    // a pipeline of free sizes knows it too, and unrolls its taps.
    const auto taps = [&](const Size &from, const Size &to, bool enlarges) -> Size {
        if (nearest) {
            return 1;
        }
        if (enlarges || (!from.is_known() && from.is(to))) {
            return 2 * radius;
        }
        if (method == ResizeMethod::area) {
            return min(ceil_div(from, to) + min(from % to, 1), from);
        }
        return antialias ? min(max(ceil_div(2 * radius * from, to), 2 * radius), from) : 2 * radius;
    };
    const Size row_taps = taps(image.h, sides.height, down > 1);
    const Size column_taps = taps(image.w, sides.width, across > 1);
    // A block's matrix grows with the channels and with the shrinking. One tap is cheap to gather.
    // Blocks are summed in f32 alone.
    const Condition suits_blocks =
        Condition{floors ? 0 : 1} && image.c <= 4 && max(image.w, sides.width) <= kMaxBlockWidth &&
        image.w <= sides.width * (nearest ? 1 : 3) && row_taps <= kMostByteTapsInF32;
    // Pixels are summed in f32 alone too, and every column of the rows that they read is converted.
    const Condition suits_pixels =
        Condition{nearest ? 0 : 1} && image.w <= sides.width * 8 && row_taps <= kMostByteTapsInF32;
    const bool averages =
        method == ResizeMethod::area || (method == ResizeMethod::bilinear && !antialias);
    const Condition halves = image.h == 2 * sides.height && image.w == 2 * sides.width;
    const bool may_halve = averages && down <= 1 && across <= 1;
    // The one tap of nearest_floor lies up to a whole step from the centre.
    const auto spanned = [&](const Size &from, const Size &to, const Size &count) {
        return AxisFootprint::resampled(floors ? 2 * ceil_div(from, to) : count);
    };
    const Footprint footprint{nearest ? Access::gather : Access::scaled,
                              spanned(image.h, sides.height, row_taps),
                              spanned(image.w, sides.width, column_taps)};
    // A kernel takes the bits of each factor in two words. They are zero where none was given.
    const auto word = [](double factor, int index) -> int64_t {
        return static_cast<int32_t>(std::bit_cast<uint64_t>(factor) >> (32 * index));
    };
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
                                   {"halves", may_halve ? halves.truth : 0},
                                   {"suits_blocks", suits_blocks.truth},
                                   {"suits_pixels", suits_pixels.truth},
                                   {"is_nearest", nearest ? 1 : 0},
                                   {"row_scale_low", word(down, 0)},
                                   {"row_scale_high", word(down, 1)},
                                   {"column_scale_low", word(across, 0)},
                                   {"column_scale_high", word(across, 1)}}},
                      arguments.flag("alpha") && !nearest);
}

// The nearest sample is copied, so it needs no weights.
template <const Operator &(*filter)()>
Subgraph weighted_unless_nearest(InputTypes inputs, const Arguments &arguments) {
    return copies_samples(arguments) ? Subgraph() : alpha_subgraph<filter>(inputs, arguments);
}

PictureEffect zoomed_picture(const Arguments &arguments, double down, double across) {
    const bool nearest = copies_samples(arguments);
    return {.alpha = nearest ? AlphaUse::channel : AlphaUse::weight,
            .samples = nearest ? Samples::copied : Samples::mixed,
            .placement = {.has_moved = down != 1 || across != 1, .down = down, .across = across}};
}

double zoom_to_fit(const PictureCall &call, std::string_view box) {
    const auto &sides = call.arguments[box].entries;
    return std::min(static_cast<double>(sides[0]) / call.height,
                    static_cast<double>(sides[1]) / call.width);
}

PictureEffect resized_picture(const PictureCall &call) {
    const Arguments &arguments = call.arguments;
    if (const std::span<const double> scale = arguments.reals("scale"); !scale.empty()) {
        return zoomed_picture(arguments, scale.front(), scale.back());
    }
    if (arguments.has("shorter") || arguments.has("fit")) {
        // The zoom is taken before the sides are rounded, so that square pixels stay square.
        const auto shorter = static_cast<double>(arguments.size("shorter").value());
        const double wanted = arguments.has("fit") ? zoom_to_fit(call, "fit")
                                                   : shorter / std::min(call.height, call.width);
        const double zoom = arguments.flag("enlarge") ? wanted : std::min(wanted, 1.0);
        return zoomed_picture(arguments, zoom, zoom);
    }
    const auto &size = arguments["size"].entries;
    return zoomed_picture(arguments, static_cast<double>(size[0]) / call.height,
                          static_cast<double>(size[1]) / call.width);
}

PictureEffect letterboxed_picture(const PictureCall &call) {
    const double zoom = zoom_to_fit(call, "size");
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
            "nearest is PyTorch's nearest-exact. nearest_floor is OpenCV's INTER_NEAREST, which "
            "aligns corners and not centres: pixel i copies pixel floor(i * (1 / s)) in f64, where "
            "s is scale if that is given and changes the size, and otherwise the ratio of the "
            "sizes. area weighs pixels by overlap, as OpenCV's INTER_AREA does. Integer results "
            "are rounded once, at the end. A sample of zero weight is left out, even if it is NaN.",
        .inputs = {resized_input()},
        .outputs = {{"y", "The same type at the new size."}},
        .parameters =
            {size_parameter().optional(),
             Parameter::reals("scale", 2, 1e-6, 1e6,
                              "In place of size: one factor, or [height, width]. Sizes "
                              "round to nearest, with ties to even, and to at least 1.")
                 .optional(),
             method_parameter(), antialias_parameter(), layout_parameter(), alpha_parameter(),
             Parameter::integer("shorter", 1, kMaxSide,
                                "In place of size: the result's shorter side. The longer "
                                "keeps the proportions and rounds down, as in torchvision.")
                 .symbolic()
                 .optional()
                 .since_revision(2),
             Parameter::list("fit", 2, 1, kMaxSide,
                             "In place of size: a box, [height, width]. The result is the "
                             "largest within it that keeps the proportions, rounded as "
                             "for scale.")
                 .symbolic()
                 .optional()
                 .since_revision(2),
             Parameter::flag("enlarge", true,
                             "If false, an image that shorter or fit would enlarge keeps its size.")
                 .since_revision(2)},
        .picture = resized_picture,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                ImageType image = source(inputs, arguments);
                require_one_size(arguments);
                const Sides sides = resized(image, arguments);
                image.h = sides.height;
                image.w = sides.width;
                return OutputTypes{image.tensor()};
            },
        .traits =
            [](InputTypes inputs, const Arguments &arguments) {
                const ImageType image = source(inputs, arguments);
                return resize_traits(image, resized(image, arguments), arguments,
                                     arguments.reals("scale"));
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
                image.h = arguments.size("size", 0);
                image.w = arguments.size("size", 1);
                return OutputTypes{image.tensor()};
            },
        .traits =
            [](InputTypes inputs, const Arguments &arguments) {
                const ImageType image = source(inputs, arguments);
                Traits traits =
                    resize_traits(image, fitted(image, sides_in(arguments, "size")), arguments);
                // The padding leaves the two images covering different lengths.
                traits.footprints = Footprint::anywhere(traits.access(0));
                return traits;
            },
        .subgraph = weighted_unless_nearest<letterbox>};
    return description;
}

} // namespace sylvite
