#include "runtime/catalogue/filter.h"
#include "runtime/catalogue/box.h"
#include "runtime/catalogue/description/alpha.h"
#include "runtime/catalogue/description/border.h"

#include <cmath>
#include <numeric>

namespace sylvite {
namespace {

using enum ElementType;

constexpr int kMaxRadius = 1024;
constexpr double kMaxWeight = 1e30;
// Past these, whole rows are quicker than tiles with margins.
constexpr int kWidestGaussianRadiusInTiles = 12;
constexpr int kWidestHarrisWindowInTiles = 16;

int64_t gaussian_radius(const Arguments &arguments) {
    if (arguments.has("radius")) {
        return arguments.integer("radius");
    }
    require(!arguments["sigma"].is_run_time, "sigma is a param, so radius must be given");
    const auto radius = static_cast<int64_t>(std::ceil(3 * arguments.real("sigma")));
    require_supported(radius <= kMaxRadius,
                      "sigma is {}, which needs a radius past the limit of {}",
                      arguments.real("sigma"), kMaxRadius);
    return radius;
}

// As f32, in which more weights are zero than in f64.
bool has_zero_weights(const Arguments &arguments) {
    return std::ranges::any_of(std::array{"kernel", "row", "column"}, [&](const char *name) {
        return std::ranges::any_of(arguments.reals(name),
                                   [](double weight) { return static_cast<float>(weight) == 0; });
    });
}

OutputTypes convolve_rule(InputTypes inputs, const Arguments &arguments) {
    require(arguments.has("kernel") != (arguments.has("row") || arguments.has("column")),
            "it needs either kernel, or one or both of row and column");
    return same_images(inputs, arguments);
}

double magnitude_of(std::span<const double> weights) {
    return std::transform_reduce(weights.begin(), weights.end(), 0.0, std::plus(),
                                 [](double weight) { return std::abs(weight); });
}

Traits convolve_traits(InputTypes inputs, const Arguments &arguments) {
    const Value &kernel = arguments["kernel"];
    const bool separable = !arguments.has("kernel");
    const auto height =
        static_cast<int64_t>(separable ? arguments.reals("column").size() : kernel.rows);
    const auto width = static_cast<int64_t>(separable ? arguments.reals("row").size()
                                                      : kernel.reals.size() / kernel.rows);
    const bool is_of_bytes = inputs[0].type == u8;
    const int64_t longer = std::max(height, width);
    // The sums of a line in f32 would drift past 1024 taps, though not by a step of u8.
    const bool is_large = separable ? longer > 24 && (is_of_bytes || longer <= 1024)
                                    : height >= 6 && height * width > 49;
    // Winograd's method magnifies rounding, which grows with the weights. A row of its result
    // rounds with the others of its block, and so depends on up to six rows beyond its window.
    const bool suits_winograd =
        is_of_bytes && is_large && !separable && height >= 12 && magnitude_of(kernel.reals) <= 16;
    const int64_t rows = height / 2 + (suits_winograd ? 6 : 0);
    return {.footprints = bordered(Footprint::stencil(rows, width / 2), arguments),
            .gradient = Gradient::linear,
            .derived = {{"separable", separable ? 1 : 0},
                        {"has_zeros", has_zero_weights(arguments) ? 1 : 0},
                        {"kernel_height", height},
                        {"kernel_width", width},
                        {"has_many_weights", is_large ? 1 : 0},
                        {"suits_winograd", suits_winograd ? 1 : 0}},
            .row_period = suits_winograd ? 32 : 1};
}

// A kernel with no negative weight blurs, one that sums to about zero finds edges, and the rest
// sharpen or emboss.
PictureEffect convolved_picture(const PictureCall &call) {
    double sum = 1;
    double magnitude = 1;
    for (const std::string_view name : {"kernel", "row", "column"}) {
        if (const std::span<const double> weights = call.arguments.reals(name); !weights.empty()) {
            sum *= std::reduce(weights.begin(), weights.end());
            magnitude *= magnitude_of(weights);
        }
    }
    if (std::abs(sum) <= 1e-3 * magnitude) {
        return picture::finds_edges(call);
    }
    return {.alpha = sum == magnitude ? AlphaUse::weight : AlphaUse::kept_as_weight, .gain = sum};
}

// The response is of the fourth degree in the samples.
PictureEffect harris_picture(const PictureCall &call) {
    return {.alpha = AlphaUse::kept_over_white,
            .range = Range::stated,
            .white = std::pow(call.white, 4)};
}

} // namespace

int64_t gaussian_halo(ElementType type, const Arguments &arguments) {
    const int64_t radius = gaussian_radius(arguments);
    const double sigmas = type == f64 ? 37 : 13;
    return arguments["sigma"].is_run_time
               ? radius
               : std::min(radius, static_cast<int64_t>(sigmas * arguments.real("sigma")));
}

const Operator &describe::gaussian_blur() {
    static const Operator description{
        .name = "gaussian_blur",
        .summary = "Blurs with a Gaussian.",
        .details = "The weights are sampled over a window of 2 * radius + 1 and sum to 1, as in "
                   "OpenCV and SciPy. Integer results are rounded once, at the end.",
        .inputs = {images_input()},
        .outputs = {same_images_output()},
        .parameters =
            {Parameter::real("sigma", 0, 1e6, "The standard deviation, in pixels.").run_time(),
             Parameter::integer("radius", 0, kMaxRadius, "ceil(3 * sigma) if left out.").optional(),
             border_parameter(), layout_parameter(), alpha_parameter()},
        .picture = picture::averages_neighbours,
        .rule =
            [](InputTypes inputs, const Arguments &arguments) {
                gaussian_radius(arguments);
                return same_images_with_alpha(inputs, arguments);
            },
        .traits =
            [](InputTypes inputs, const Arguments &arguments) {
                const int64_t radius = gaussian_halo(inputs[0].type, arguments);
                return with_alpha(
                    {.footprints = bordered(Footprint::stencil(radius), arguments),
                     .gradient = Gradient::linear,
                     .derived = {{"radius", radius},
                                 {"is_wide", radius > kWidestGaussianRadiusInTiles ? 1 : 0},
                                 {"sigma_varies", arguments["sigma"].is_run_time ? 1 : 0}}},
                    arguments.flag("alpha"));
            },
        .subgraph = alpha_subgraph<gaussian_blur>};
    return description;
}

const Operator &describe::convolve() {
    const auto weights = [](std::string_view name, std::string_view doc) {
        return Parameter::reals(name, 2 * kMaxRadius + 1, -kMaxWeight, kMaxWeight, doc).optional();
    };
    static const Operator description{
        .name = "convolve",
        .summary = "Filters each channel with the given weights.",
        .details = "Give a 2-D kernel, or the row and column of a separable one. The centre of k "
                   "weights is entry floor(k / 2), from 0. Integer results round and saturate, so "
                   "cast to f32 first to keep negative values. A sample of zero weight is left "
                   "out, even if it is NaN.",
        .inputs = {images_input()},
        .outputs = {same_images_output()},
        .parameters = {Parameter::matrix("kernel", 255, -kMaxWeight, kMaxWeight,
                                         "The weights, as in [[0, 1, 0], [1, -4, 1], [0, 1, 0]].")
                           .optional(),
                       weights("row", "The weights along each row."),
                       weights("column", "The weights down each column."),
                       Parameter::flag(
                           "flip", true,
                           "True convolution, as in SciPy. With false it correlates, as "
                           "OpenCV's filter2D and PyTorch's conv2d do."),
                       border_parameter(), layout_parameter()},
        .picture = convolved_picture,
        .rule = convolve_rule,
        .traits = convolve_traits};
    return description;
}

const Operator &describe::sobel() {
    static const Choices outputs{"sobel_output", {"magnitude", "dx", "dy"}};
    static const Operator description{
        .name = "sobel",
        .summary = "The strength of edges, or a derivative, from the 3 x 3 Sobel filter.",
        .details = "It is not scaled: a ramp of 1 a pixel gives 8.",
        .inputs = {images_input()},
        .outputs = {{"y", "f32 of the same shape, or f64 for f64."}},
        .parameters = {Parameter::choice(
                           "output", outputs,
                           "The gradient's length, or its part to the right or downwards."),
                       border_parameter(), layout_parameter()},
        .picture = picture::finds_edges,
        .rule = same_images_as_reals,
        .traits = [](InputTypes, const Arguments &arguments) {
            const bool linear = arguments.word("output") != "magnitude";
            return Traits{.footprints = bordered(Footprint::stencil(1), arguments),
                          .gradient = linear ? Gradient::linear : Gradient::general};
        }};
    return description;
}

const Operator &describe::laplacian() {
    static const Operator description{
        .name = "laplacian",
        .summary = "The sum of the second differences across and down.",
        .details = "The four neighbours less four times the pixel, as OpenCV's Laplacian with a "
                   "ksize of 1.",
        .inputs = {images_input()},
        .outputs = {{"y", "f32 of the same shape, or f64 for f64."}},
        .parameters = {border_parameter(), layout_parameter()},
        .picture = picture::finds_edges,
        .rule = same_images_as_reals,
        .traits = [](InputTypes, const Arguments &arguments) {
            return Traits{.footprints = bordered(Footprint::stencil(1), arguments),
                          .gradient = Gradient::linear};
        }};
    return description;
}

const Operator &describe::harris() {
    static const Operator description{
        .name = "harris",
        .summary = "Harris's corner response.",
        .details = "det(M) - k * trace(M)^2, where M sums products of Sobel derivatives over a "
                   "window. Scaling and border are those of OpenCV's cornerHarris with an aperture "
                   "of 3: integers count as fractions of white. Each channel is treated alone.",
        .inputs = {images_input()},
        .outputs = {{"y", "f32 of the same shape, or f64 for f64."}},
        .parameters = {Parameter::integer("window", 1, 255, "The window's side.").defaults_to(3),
                       Parameter::real("k", -10, 10, "Higher values reject more edges.")
                           .defaults_to(0.04)
                           .run_time(),
                       layout_parameter()},
        .picture = harris_picture,
        .rule = same_images_as_reals,
        .traits = [](InputTypes, const Arguments &arguments) {
            const int64_t window = arguments.integer("window");
            const bool is_wide = window > kWidestHarrisWindowInTiles;
            return Traits{.footprints = Footprint::stencil(window / 2 + 1),
                          .gradient = Gradient::general,
                          .derived = {{"is_wide", is_wide ? 1 : 0}},
                          .row_period = is_wide ? scanned_block_rows(window) : 1};
        }};
    return description;
}

} // namespace sylvite
