#include "runtime/catalogue/description/image_type.h"

#include <algorithm>

namespace sylvite {
namespace {

using enum ElementType;

// The types that can hold the sums, narrowest first.
std::span<const ElementType> sum_types(ElementType input, bool squared) {
    static constexpr std::array kIntegerSums{i32, i64, f64};
    static constexpr std::array kFloatSums{f32, f64};
    if (is_integer(input)) {
        return std::span(kIntegerSums).subspan(input == u8 && !squared ? 0 : 1);
    }
    return std::span(kFloatSums).subspan(input == f32 && !squared ? 0 : 1);
}

void require_no_overflow(const ImageType &image, const TensorType &x, ElementType sum,
                         bool squared) {
    const auto brightest = static_cast<int64_t>(white_of(image.type));
    const int64_t largest_sum = sum == i32 ? INT32_MAX : INT64_MAX;
    const int64_t most_pixels = largest_sum / (squared ? brightest * brightest : brightest);
    require(image.h * image.w <= most_pixels,
            "x is {}, whose sums could overflow {} past {} pixels: ask for type={}", x, sum,
            most_pixels, sum == i32 ? i64 : f64);
}

OutputTypes forward_rule(InputTypes inputs, const Arguments &arguments) {
    ImageType image = image_type(inputs[0], "x", layout_of(arguments));
    const bool squared = arguments.flag("squared");
    const std::span<const ElementType> allowed = sum_types(image.type, squared);
    const ElementType sum = element_type(arguments.word("type")).value_or(allowed.front());
    if (std::ranges::find(allowed, sum) == allowed.end()) {
        refuse("type is {}, but sums of {}{} must be {}", sum, squared ? "squared " : "",
               image.type, join(allowed, " or "));
    }
    if (is_integer(sum)) {
        require_no_overflow(image, inputs[0], sum, squared);
    }
    image.type = sum;
    image.h = image.h + 1;
    image.w = image.w + 1;
    return {image.tensor()};
}

OutputTypes backward_rule(InputTypes inputs, const Arguments &arguments) {
    ImageType image = image_type(inputs[0], "dy", layout_of(arguments));
    require(image.h >= 2 && image.w >= 2, "dy is {}, but must have at least 2 rows and 2 columns",
            inputs[0]);
    image.h = image.h - 1;
    image.w = image.w - 1;
    return {image.tensor()};
}

} // namespace

const Operator &describe::integral_image() {
    static const Choices types{"integral_type", {"auto", "i32", "i64", "f32", "f64"}};
    static const Operator description{
        .name = "integral_image",
        .summary = "The sum of everything above and to the left of each point.",
        .details =
            "y[i, j] is the sum of x[:i, :j] in each channel, so the result has one more row "
            "and column, and the first of each is zero. A size at which an integer sum could "
            "overflow is refused. Differences of f32 totals are inexact on large images: "
            "take box sums from an integer or f64 result.",
        .inputs = {{"x", "The image.", {u8, u16, f32, f64}}},
        .outputs = {{"y", "The sums."}},
        .parameters = {Parameter::choice(
                           "type", types,
                           "The type of the sums. auto gives i32 for u8, i64 for u16, "
                           "and keeps a float's; a wider one may be asked for."),
                       Parameter::flag("squared", false,
                                       "Sums the squares: in i64 for integers, f64 for floats."),
                       layout_parameter()},
        .gradient = {.calls = {{"integral_image_grad", {kUpstream}, {"x"}}},
                     .squaring_flag = "squared"},
        .picture = picture::derived,
        .rule = forward_rule,
        .traits = [](InputTypes, const Arguments &arguments) {
            return Traits{.footprints = Footprint::whole(),
                          .gradient =
                              arguments.flag("squared") ? Gradient::general : Gradient::linear};
        }};
    return description;
}

const Operator &describe::integral_image_grad() {
    static const Choices compat{"integral_compat", {"none", "caffe2"}};
    static const Operator description{
        .name = "integral_image_grad",
        .summary = "The gradient of integral_image.",
        .details = "dx[i, j] is the sum of dy[i+1:, j+1:].",
        .inputs = {{"dy", "The gradient for the sums.", {f32, f64}}},
        .outputs = {{"dx", "The gradient for x, one row and column smaller."}},
        .parameters = {Parameter::choice("compat", compat,
                                         "caffe2 gives the sum of dy[:i+1, :j+1], which is what "
                                         "Caffe2 computes and is not the gradient."),
                       layout_parameter()},
        .picture = picture::derived,
        .rule = backward_rule,
        .traits = [](InputTypes, const Arguments &) {
            return Traits{.footprints = Footprint::whole()};
        }};
    return description;
}

} // namespace sylvite
