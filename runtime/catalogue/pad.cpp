#include "runtime/catalogue/description/border.h"
#include "runtime/catalogue/description/image_type.h"
#include "runtime/core/view.h"

namespace sylvite {
namespace {

struct Margins {
    int64_t top, bottom, left, right;

    [[nodiscard]] int64_t widest() const { return std::max({top, bottom, left, right}); }
};

Margins same_margins(const Arguments &arguments) {
    const std::span<const int64_t> kernel = arguments.list("kernel");
    return {(kernel[0] - 1) / 2, kernel[0] / 2, (kernel[1] - 1) / 2, kernel[1] / 2};
}

Margins listed_margins(const Arguments &arguments) {
    const std::span<const int64_t> pads = arguments.list("pads");
    return {pads[0], pads[1], pads[2], pads[3]};
}

Parameter kernel_parameter() {
    return Parameter::list("kernel", 2, 1, 2 * kMaxMargin, "The window's [height, width].");
}

template <Margins (*margins_of)(const Arguments &)>
OutputTypes pad_rule(InputTypes inputs, const Arguments &arguments) {
    ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    require_padding_fits(arguments, image.type);
    const Margins margins = margins_of(arguments);
    image.h = image.h + margins.top + margins.bottom;
    image.w = image.w + margins.left + margins.right;
    return {image.tensor()};
}

OutputTypes unpad_rule(InputTypes inputs, const Arguments &arguments) {
    ImageType image = image_type(inputs[0], "dy", layout_of(arguments));
    const std::span<const int64_t> kernel = arguments.list("kernel");
    image.h = image.h - kernel[0] + 1;
    image.w = image.w - kernel[1] + 1;
    require(image.h >= 1 && image.w >= 1, "kernel is {}, which is larger than dy, {}", kernel,
            inputs[0]);
    return {image.tensor()};
}

// The names of crop's arguments along one axis, and that axis's entry in `size`.
struct CropAxis {
    std::string_view start, length, end;
    size_t entry;
};

constexpr CropAxis kRows{"top", "height", "bottom", 0};
constexpr CropAxis kColumns{"left", "width", "right", 1};

bool is_centred(const Arguments &arguments) {
    return arguments.word("at") == "center";
}

// How many rows or columns are kept, if the arguments say so.
std::optional<Size> given_length(const Arguments &arguments, const CropAxis &axis) {
    if (arguments.has("size")) {
        return arguments.size("size", axis.entry);
    }
    return arguments.has(axis.length) ? std::optional(arguments.size(axis.length)) : std::nullopt;
}

Size first_kept(const Arguments &arguments, const Size &extent, const CropAxis &axis) {
    if (!is_centred(arguments)) {
        return arguments.size(axis.start);
    }
    const Size spare = extent - given_length(arguments, axis).value_or(extent);
    return round_div(spare, 2);
}

Size cropped(const Arguments &arguments, const Size &extent, const CropAxis &axis) {
    const Size start = arguments.size(axis.start);
    const int64_t end = arguments.integer(axis.end);
    const std::optional<Size> length = given_length(arguments, axis);
    const auto require_apart = [](bool holds, std::string_view one, std::string_view other) {
        require(holds, "{} and {} are both given, but only one may be", one, other);
    };
    if (is_centred(arguments)) {
        require_apart(start.is(0), "at=center", axis.start);
        require_apart(end == 0, "at=center", axis.end);
        const Size kept = length.value_or(extent);
        require(kept <= extent, "a {0} of {1} cannot be cut from a {0} of {2}", axis.length, kept,
                extent);
        return kept;
    }
    const Size room = extent - start - end;
    if (!length) {
        require(room >= 1, "{}={} and {}={} leave nothing of a {} of {}", axis.start, start,
                axis.end, end, axis.length, extent);
        return room;
    }
    require_apart(end == 0, arguments.has("size") ? "size" : axis.length, axis.end);
    require(room >= *length, "{}={} and {}={} reach past a {} of {}", axis.start, start,
            axis.length, *length, axis.length, extent);
    return *length;
}

OutputTypes crop_rule(InputTypes inputs, const Arguments &arguments) {
    ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    const bool has_side = arguments.has("height") || arguments.has("width");
    require(!has_side || !arguments.has("size"), "size and {} are both given, but only one may be",
            arguments.has("height") ? "height" : "width");
    require(!is_centred(arguments) || has_side || arguments.has("size"),
            "at=center needs size, height or width");
    image.h = cropped(arguments, image.h, kRows);
    image.w = cropped(arguments, image.w, kColumns);
    return {image.tensor()};
}

// Pixel (0, 0) of the result is the input's pixel at this row and column, which may be outside.
Footprint shifted(int64_t row, int64_t column) {
    return {access_of_shift(std::max(std::abs(row), std::abs(column))),
            AxisFootprint::window(row, 1), AxisFootprint::window(column, 1)};
}

Traits shift_traits(const Footprint &footprint, const Margins &margins) {
    return {.footprints = footprint,
            .gradient = Gradient::linear,
            .derived = {{"top", margins.top}, {"left", margins.left}, {"halo", margins.widest()}}};
}

Traits cropping_traits(const Margins &margins) {
    Footprint footprint = shifted(margins.top, margins.left);
    footprint.is_slice = true;
    return shift_traits(footprint, margins);
}

Traits crop_traits(InputTypes inputs, const Arguments &arguments) {
    const ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    const Size top = first_kept(arguments, image.h, kRows);
    const Size left = first_kept(arguments, image.w, kColumns);
    if (top.is_known() && left.is_known()) {
        return cropping_traits({top.value(), 0, left.value(), 0});
    }
    // The rectangle's place is not known before the call, so no halo bounds the reads.
    Traits traits = cropping_traits({});
    traits.footprints = Footprint::anywhere(Access::scaled);
    traits.derived.set("top", top);
    traits.derived.set("left", left);
    return traits;
}

Traits same_traits(InputTypes /*inputs*/, const Arguments &arguments) {
    const Margins margins = same_margins(arguments);
    return shift_traits(shifted(-margins.top, -margins.left), margins);
}

Traits unpad_traits(InputTypes /*inputs*/, const Arguments &arguments) {
    return cropping_traits(same_margins(arguments));
}

Traits pad_traits(InputTypes /*inputs*/, const Arguments &arguments) {
    const Margins margins = listed_margins(arguments);
    if (border_of(arguments) == Border::constant) {
        return shift_traits(shifted(-margins.top, -margins.left), margins);
    }
    const Footprint near_edges = Footprint::stencil(std::max(margins.top, margins.bottom),
                                                    std::max(margins.left, margins.right));
    return shift_traits(bordered(near_edges, arguments), margins);
}

PictureEffect shifted_picture(Samples samples, int64_t top, int64_t left) {
    return {.samples = samples, .placement = {.has_moved = top != 0 || left != 0}};
}

PictureEffect same_picture(const PictureCall &call) {
    const Margins margins = same_margins(call.arguments);
    return shifted_picture(samples_with_padding(call.arguments), margins.top, margins.left);
}

PictureEffect padded_picture(const PictureCall &call) {
    const Margins margins = listed_margins(call.arguments);
    const bool is_constant = border_of(call.arguments) == Border::constant;
    return shifted_picture(is_constant ? samples_with_padding(call.arguments) : Samples::copied,
                           margins.top, margins.left);
}

PictureEffect cropped_picture(const PictureCall &call) {
    const auto first = [&](double extent, const CropAxis &axis) {
        return first_kept(call.arguments, static_cast<int64_t>(extent), axis).value();
    };
    return shifted_picture(Samples::copied, first(call.height, kRows), first(call.width, kColumns));
}

} // namespace

const Operator &describe::pad_same() {
    static const Operator description{
        .name = "pad_same",
        .summary = "Pads so that a window of the given size keeps the image's size.",
        .details = "Adds floor((k - 1) / 2) before and floor(k / 2) after on each axis.",
        .inputs = {{"x", "The images."}},
        .outputs = {{"y", "The padded images."}},
        .parameters = {kernel_parameter(), padding_parameter(), layout_parameter()},
        .gradient = {.calls = {{"pad_same_grad", {kUpstream}, {"x"}}}},
        .picture = same_picture,
        .rule = pad_rule<same_margins>,
        .traits = same_traits};
    return description;
}

const Operator &describe::pad_same_grad() {
    static const Operator description{.name = "pad_same_grad",
                                      .summary = "The gradient of pad_same.",
                                      .details = "Crops away what pad_same adds.",
                                      .inputs = {{"dy", "The gradient for the padded images."}},
                                      .outputs = {{"dx", "The gradient for x."}},
                                      .parameters = {kernel_parameter(), layout_parameter()},
                                      .picture = picture::moves_pixels,
                                      .rule = unpad_rule,
                                      .traits = unpad_traits};
    return description;
}

const Operator &describe::pad() {
    static const Operator description{
        .name = "pad",
        .summary = "Adds rows and columns around an image.",
        .details = "The borders are NumPy's constant, edge, reflect and wrap. Padding may be wider "
                   "than the image.",
        .inputs = {{"x", "The images."}},
        .outputs = {{"y", "The padded images."}},
        .parameters = {Parameter::list("pads", 4, 0, kMaxMargin, "[top, bottom, left, right]."),
                       border_parameter("constant"), padding_parameter(), layout_parameter()},
        .picture = padded_picture,
        .rule = pad_rule<listed_margins>,
        .traits = pad_traits};
    return description;
}

const Operator &describe::crop() {
    const auto removed = [](std::string_view name, std::string_view doc) {
        return Parameter::integer(name, 0, kMaxExtent, doc).defaults_to(0);
    };
    const auto kept = [](std::string_view name, std::string_view doc) {
        return Parameter::integer(name, 1, kMaxExtent, doc).symbolic().optional();
    };
    static const Choices anchors{"anchor", {"top_left", "center"}};
    static const Operator description{
        .name = "crop",
        .summary = "A rectangle of each image.",
        .details = "Give its size, or what to remove from the far sides. A rectangle that is empty "
                   "or leaves the image is refused.",
        .inputs = {{"x", "The images."}},
        .outputs = {{"y", "The rectangles."}},
        .parameters = {removed("top", "The first row kept, from 0.").symbolic(),
                       removed("left", "The first column kept, from 0.").symbolic(),
                       kept("height", "How many rows are kept."),
                       kept("width", "How many columns are kept."),
                       removed("bottom", "Rows removed at the bottom, when height is left out."),
                       removed("right", "Columns removed at the right, when width is left out."),
                       layout_parameter(),
                       Parameter::list("size", 2, 1, kMaxExtent,
                                       "In place of height and width: [height, width].")
                           .symbolic()
                           .optional()
                           .since_revision(2),
                       Parameter::choice("at", anchors,
                                         "With center, top and left are half of what is removed, "
                                         "with ties to even, as in torchvision's center_crop.")
                           .since_revision(2)},
        .picture = cropped_picture,
        .rule = crop_rule,
        .traits = crop_traits};
    return description;
}

} // namespace sylvite
