#include "runtime/catalogue/description/image_type.h"

namespace sylvite {
namespace {

using enum ElementType;

std::vector<Parameter> parameters() {
    static const Choices matrices{"yuv_matrix", {"bt601", "bt709"}};
    static const Choices ranges{"yuv_range", {"limited", "full"}};
    return {Parameter::choice("matrix", matrices, "bt601 for SD video and JPEG, and bt709 for HD."),
            Parameter::choice("range", ranges, "Luma from 16 to 235, or from 0 to 255."),
            layout_parameter()};
}

Input chroma(std::string_view name, std::string_view doc) {
    return {.name = name, .doc = doc, .types = {u8}, .optional = true};
}

// `planes` is how many tensors the chroma comes in, if it is not in the first.
template <size_t planes>
OutputTypes rule(InputTypes inputs, const Arguments &arguments) {
    ImageType image = image_type(inputs[0], "y", layout_of(arguments));
    require(image.c == 1, "y is {}, but must have one channel", inputs[0]);
    if (inputs.size() == 1) {
        require(image.h % 3 + image.w % 2 == 0,
                "y is {}, but a whole frame has an even width and a multiple of 3 rows", inputs[0]);
        image.h = image.h / 3 * 2;
    } else {
        require(inputs.size() == 1 + planes, "u is given, so v must be too");
    }
    const Size height = ceil_div(image.h, 2);
    const Size width = ceil_div(image.w, 2);
    for (size_t i = 1; i < inputs.size(); ++i) {
        const std::string_view name = planes == 1 ? "uv" : i == 1 ? "u" : "v";
        const ImageType plane = image_type(inputs[i], name, image.layout);
        constexpr int64_t kChannels = 2 / planes;
        require(plane.n == image.n && plane.h == height && plane.w == width && plane.c == kChannels,
                "{} is {}, but with y as {} it must be {} x {} pixels of {} channels", name,
                inputs[i], inputs[0], height, width, kChannels);
    }
    image.c = 3;
    return {image.tensor()};
}

Traits traits(InputTypes inputs, const Arguments & /*arguments*/) {
    // A whole frame has its chroma in the rows below its luma.
    const Footprint luma = inputs.size() == 1 ? Footprint::anywhere(Access::gather)
                                              : Footprint{.access = Access::gather};
    const Footprint halved{Access::gather, AxisFootprint::resampled(1),
                           AxisFootprint::resampled(1)};
    return {.footprints = {luma, halved, halved}, .flat = FlatUse::never};
}

} // namespace

const Operator &describe::nv12_to_rgb() {
    static const Operator description{
        .name = "nv12_to_rgb",
        .summary = "Converts a video frame with interleaved half-size chroma to RGB.",
        .details =
            "Each chroma sample serves its 2 x 2 pixels, and limited luma below 16 counts as "
            "16, as in OpenCV.",
        .inputs = {{"y", "The luma plane; or alone, the whole frame as [h * 3 / 2, w].", {u8}},
                   chroma("uv", "[ceil(h / 2), ceil(w / 2), 2]: U, then V.")},
        .outputs = {{"rgb", "u8, with three channels."}},
        .parameters = parameters(),
        .picture = picture::measures_each_pixel,
        .rule = rule<1>,
        .traits = traits};
    return description;
}

const Operator &describe::i420_to_rgb() {
    static const Operator description{
        .name = "i420_to_rgb",
        .summary = "Converts a video frame with two half-size chroma planes to RGB.",
        .details = "The arithmetic is that of nv12_to_rgb.",
        .inputs = {{"y", "The luma plane; or alone, the whole frame as [h * 3 / 2, w].", {u8}},
                   chroma("u", "[ceil(h / 2), ceil(w / 2)]."),
                   chroma("v", "Likewise.")},
        .outputs = {{"rgb", "u8, with three channels."}},
        .parameters = parameters(),
        .picture = picture::measures_each_pixel,
        .rule = rule<2>,
        .traits = traits};
    return description;
}

} // namespace sylvite
