#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

using enum ElementType;

Traits traits(InputTypes /*inputs*/, const Arguments & /*arguments*/) {
    return {.footprints = Footprint::whole(), .flat = FlatUse::never};
}

constexpr int64_t kSavingUnit = 256;

// How Fourier transforms would cover one axis of the scores.
struct TransformAxis {
    Size log_length;
    Size saving; // These are the plain form's taps for each point transformed, times kSavingUnit.
};

// Along this axis one transform serves `at_once` runs of scores, and the plain form sums a `band`
// of scores together, in so many `extra_taps` more than the template has.
TransformAxis transform_axis(Size image, Size pattern, int at_once, int band, int extra_taps) {
    constexpr int kLeastLog = 4;
    constexpr int kMostLog = 16;
    // A longer transform wastes less on its overlap, but past this a tile leaves the caches.
    constexpr int kCachedLength = 512;
    const Size scores = max(image - pattern + 1, 1);
    const Size wanted = min(max(min(max(pattern * 4, 64), kCachedLength), pattern * 2),
                            ceil_div(scores, at_once) + pattern - 1);
    Size log_length = kLeastLog;
    Size length = 1 << kLeastLog;
    for (int log = kLeastLog; log < kMostLog; ++log) {
        const Size is_short = is_less(1 << log, wanted);
        log_length = log_length + is_short;
        length = length + is_short * (1 << log);
    }
    const Size transforms = ceil_div(scores, max(length - pattern + 1, 1) * at_once);
    const Size taps = (min(pattern, length) + extra_taps) * ceil_div(scores, band) * band;
    return {log_length,
            (pattern <= length).truth * taps * kSavingUnit / (transforms * length * at_once)};
}

Traits match_traits(InputTypes inputs, const Arguments &arguments) {
    // A transformed point takes as long as this many taps.
    constexpr int kTapsForAPoint = 270;
    const ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    const ImageType pattern = image_type(inputs[1], "pattern", layout_of(arguments));
    const TransformAxis across = transform_axis(image.w, pattern.w, 1, 16, 0);
    const TransformAxis down = transform_axis(image.h, pattern.h, 2, 4, 3);
    Traits result = traits(inputs, arguments);
    result.derived = {{"log_transform_width", across.log_length},
                      {"log_transform_height", down.log_length},
                      {"suits_transforms", is_less(kTapsForAPoint * kSavingUnit * kSavingUnit,
                                                   across.saving * down.saving)}};
    return result;
}

PictureEffect disparity_picture(const PictureCall &call) {
    PictureEffect effect = picture::measures_each_pixel(call);
    effect.white = std::max(call.arguments.real("max_disparity"), 1.0);
    return effect;
}

} // namespace

const Operator &describe::match_template() {
    static const Operator description{
        .name = "match_template",
        .summary = "How well a template matches at each place, by normalised correlation.",
        .details =
            "Scores run from -1 to 1, over all channels, and stand at the template's top left "
            "corner. Where the window or the template is uniform the score is 0. A window with a "
            "sample that is not finite scores NaN. A CPU matches large templates by Fourier "
            "transforms in f64, whose time hardly grows with the template, except for windows "
            "a billion times fainter than a sample near them. For those, and on a GPU, the time "
            "grows with the template's area.",
        .inputs = {{"x", "The images.", {u8, u16, f32}},
                   {"pattern",
                    "The template, with x's type and channels: one, or one for each image.",
                    {u8, u16, f32}}},
        .outputs = {{"y", "f32 with one channel, smaller than x by the template's size less 1."}},
        .parameters = {Parameter::flag("centered", true,
                                       "Subtracts each channel's mean first, as OpenCV's "
                                       "TM_CCOEFF_NORMED does. With false it is TM_CCORR_NORMED."),
                       layout_parameter()},
        .picture = picture::derived,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                ImageType image = image_type(inputs[0], "x", layout_of(arguments));
                const ImageType pattern = image_type(inputs[1], "pattern", layout_of(arguments));
                constexpr std::string_view kUnfit = "pattern is {} and x is {}, but {}";
                require(pattern.type == image.type, kUnfit, inputs[1], inputs[0],
                        "their types must be equal");
                require(pattern.c == image.c, kUnfit, inputs[1], inputs[0],
                        "their channels must be equal");
                require(pattern.n == image.n || pattern.n == 1, kUnfit, inputs[1], inputs[0],
                        "there must be one pattern, or one for each image");
                require(pattern.h <= image.h && pattern.w <= image.w, kUnfit, inputs[1], inputs[0],
                        "the pattern must fit within x");
                image.type = f32;
                image.h = image.h - pattern.h + 1;
                image.w = image.w - pattern.w + 1;
                image.c = 1;
                return OutputTypes{image.tensor()};
            },
        .traits = match_traits};
    return description;
}

const Operator &describe::disparity() {
    static const Operator description{
        .name = "disparity",
        .summary = "How far left each pixel of a stereo pair's left view lies in its right view.",
        .details =
            "The views must be rectified. Blocks of 9 x 9 are matched by their census codes, from "
            "each view to the other. Where the two disagree, as behind an edge, the farther of the "
            "nearest sound matches in the row is taken.",
        .inputs = {{"left", "Grey or RGB, with or without alpha.", {u8, u16, f32}},
                   {"right", "Of the same type and shape.", {u8, u16, f32}}},
        .outputs = {{"y", "f32 with one channel, in whole pixels."}},
        .parameters = {Parameter::integer("max_disparity", 0, 1024, "The longest shift sought.")
                           .defaults_to(64),
                       layout_parameter()},
        .picture = disparity_picture,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                ImageType image = picture_type(inputs[0], "left", layout_of(arguments));
                require_type(inputs[1], "right", inputs[0], "like left");
                image.type = f32;
                image.c = 1;
                return OutputTypes{image.tensor()};
            },
        .traits = traits};
    return description;
}

} // namespace sylvite
