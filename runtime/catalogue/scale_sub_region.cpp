#include "runtime/catalogue/description/image_type.h"

#include <cmath>
#include <cstring>

namespace sylvite {
namespace {

using enum ElementType;

using Region = std::array<double, 6>;

// A large batch of small images has many entries, so the usual type is read directly.
double entry_at(const View &regions, int64_t offset) {
    if (regions.type != i32) {
        return decode(regions.data + offset * size_of(regions.type), regions.type);
    }
    int32_t entry = 0;
    std::memcpy(&entry, regions.data + offset * int64_t{sizeof entry}, sizeof entry);
    return entry;
}

Region region_at(const View &regions, int64_t image) {
    Region region{};
    for (int i = 0; i < std::ssize(region); ++i) {
        region.at(i) =
            entry_at(regions, image * regions.axes[0].stride + i * regions.axes[1].stride);
    }
    return region;
}

bool is_empty(const Region &region) {
    return region[0] > region[1] || region[2] > region[3] || region[4] > region[5];
}

Input regions_input() {
    return {.name = "regions",
            .doc = "[N, 6]: c0, c1, h0, h1, w0, w1 for each image.",
            .types = {i32, i64, f32, f64},
            .is_side_input = true};
}

std::vector<Parameter> parameters() {
    return {Parameter::real("value", -HUGE_VAL, HUGE_VAL, "The factor.").run_time(),
            layout_parameter()};
}

OutputTypes rule(InputTypes inputs, std::string_view name, const Arguments &arguments) {
    const ImageType image = image_type(inputs[0], name, layout_of(arguments));
    require_type(inputs[1], "regions", {inputs[1].type, 2, {image.n, 6}},
                 "with a row for each image");
    if (inputs.size() > 2) {
        require_type(inputs[2], "into", inputs[0], "like dy");
    }
    return {inputs[0]};
}

void check_regions(std::span<const View> inputs, const Arguments &arguments) {
    const ImageType image = image_type(type_of(inputs[0]), "x", layout_of(arguments));
    constexpr std::array kAxes{"channel", "row", "column"};
    const std::array extents{image.c.value(), image.h.value(), image.w.value()};
    const int64_t batch = is_host(inputs[1].device) ? image.n.value() : 0;
    const bool has_floats = !is_integer(inputs[1].type);
    for (int64_t index = 0; index < batch; ++index) {
        const Region region = region_at(inputs[1], index);
        for (size_t i = 0; i < region.size() && has_floats; ++i) {
            require(std::isfinite(region[i]) && region[i] == std::trunc(region[i]),
                    "regions[{}, {}] is {}, but must be a whole number", index, i, region[i]);
        }
        for (size_t i = 0; i < region.size() && !is_empty(region); ++i) {
            require(region[i] >= 1 && region[i] <= static_cast<double>(extents[i / 2]),
                    "regions[{}, {}] is {}, but a {} must be from 1 to {}", index, i, region[i],
                    kAxes[i / 2], extents[i / 2]);
        }
    }
}

template <Gradient gradient>
Traits traits(InputTypes inputs, const Arguments &arguments) {
    const ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    return {.footprints = {Footprint{}, Footprint::anywhere(Access::gather), Footprint{}},
            .gradient = gradient,
            .derived = {{"has_small_planes", has_small_planes(image).truth}}};
}

// Kernels take regions of i32, so others are converted first.
template <const Operator &(*scale)()>
Subgraph with_whole_regions(InputTypes inputs, const Arguments &arguments) {
    if (inputs[1].type == i32) {
        return {};
    }
    const Operator &convert = describe::convert();
    Arguments cast(convert.parameters);
    cast.set(cast.index_of("type"),
             convert.parameters[cast.index_of("type")].defaults_to("i32").fallback);
    cast.set(cast.index_of("rescale"), Value::of_number(0));
    std::vector<int> operands{0, static_cast<int>(inputs.size()), 2};
    operands.resize(inputs.size());
    return {{&convert, {1}, cast}, {&scale(), operands, arguments}};
}

// The regions name their channels, so alpha changes only if they name it.
PictureEffect scaled_picture(const PictureCall & /*call*/) {
    return {};
}

} // namespace

const Operator &describe::scale_sub_region() {
    static const Operator description{
        .name = "scale_sub_region",
        .summary = "Multiplies one box in each image by a value.",
        .details =
            "A region counts from 1, includes both ends, and lists channels, rows and columns "
            "in that order for both layouts. A start past its end on any axis makes the box "
            "empty, and then its range is not checked. Other entries out of range, and "
            "fractions, are refused; in a pipeline, or in a table on a device, they are clamped "
            "instead. Integer results round and "
            "saturate.",
        .inputs = {{"x", "The images.", {u8, u16, f32, f64}}, regions_input()},
        .outputs = {{"y", "x with each box scaled."}},
        .parameters = parameters(),
        .gradient = {.calls = {{"scale_sub_region_grad", {kUpstream, "regions"}, {"x"}}}},
        .picture = scaled_picture,
        .rule = [](InputTypes inputs,
                   const Arguments &arguments) { return rule(inputs, "x", arguments); },
        .traits = traits<Gradient::linear>,
        .check_side_inputs = check_regions,
        .subgraph = with_whole_regions<scale_sub_region>};
    return description;
}

const Operator &describe::scale_sub_region_grad() {
    static const Operator description{
        .name = "scale_sub_region_grad",
        .summary = "The gradient of scale_sub_region.",
        .details = "Scales dy as the forward call scales x, and adds into when it is given.",
        .inputs = {{"dy", "The gradient for the result.", {f32, f64}},
                   regions_input(),
                   {.name = "into",
                    .doc = "Added to the result. It may be the output itself.",
                    .types = {f32, f64},
                    .optional = true,
                    .may_be_output = true}},
        .outputs = {{"dx", "The gradient for x."}},
        .parameters = parameters(),
        .picture = picture::derived,
        .rule = [](InputTypes inputs,
                   const Arguments &arguments) { return rule(inputs, "dy", arguments); },
        .traits = traits<Gradient::none>,
        .check_side_inputs = check_regions,
        .subgraph = with_whole_regions<scale_sub_region_grad>};
    return description;
}

} // namespace sylvite
