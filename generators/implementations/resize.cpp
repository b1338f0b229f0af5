#include "generators/algorithms/resize.h"
#include "generators/algorithms/resize_floor.h"
#include "generators/implementations/implementation.h"
#include "runtime/catalogue/description/image_type.h"
#include "schedules/cpu/resize.h"
#include "schedules/stages/placement.h"

namespace sylvite::aot {
namespace {

struct Axes {
    Resampling columns, rows;
};

Axes axes_of(Site &site, const Image &source) {
    const auto axis = [&](const Expr &from, std::string_view to, std::string_view taps) {
        return Resampling{from,
                          site.integer(to),
                          site.integer(taps),
                          site.integer("method"),
                          site.flag("antialias"),
                          site.integer("radius"),
                          site.precision()};
    };
    return {axis(source.width / site.pixel, "resized_width", "column_taps"),
            axis(site.integer("source_height"), "resized_height", "row_taps")};
}

bool turns(const Site &site) {
    return site.vector_axis != VectorAxis::channels;
}

// A GPU gathers as cheaply as it loads. A CPU gains once it would skip more columns than it read.
bool is_sparse(const Site &site, const Resampling &columns, const Resampling &rows) {
    return literal(columns.taps) == 2 && literal(rows.taps) == 2 &&
           (site.is_on_device() || literal(stages::estimated(columns.from / columns.to)) >= 3);
}

Func shifted_up(const Func &source, const Expr &rows) {
    return literal(rows) == 0 ? source : define("shifted", source(x, y + rows, c, n));
}

// The tensors of a prebuilt kernel may be strips of the two images. `resample` is given the source
// with its rows numbered as in the whole image, and gives the result likewise.
template <typename Resample>
Func in_strips(Site &site, const Image &strip, const Resample &resample) {
    const Image image = strip.with(shifted_up(strip.at, -site.integer("source_top")));
    return site.finish(
        shifted_up(resample(image, axes_of(site, image)), site.integer("result_top")));
}

// Returns the factors, across and down, by which OpenCV would place pixels. It copies an image that
// keeps its size, whatever factors it was given.
std::array<Expr, 2> floor_scales(Site &site, const Axes &axes) {
    const Expr keeps_size = axes.columns.from == axes.columns.to && axes.rows.from == axes.rows.to;
    const auto scale = [&](const Resampling &axis, std::string_view high, std::string_view low) {
        const auto word = [&](std::string_view name) {
            return cast<uint64_t>(cast<uint32_t>(site.integer(name)));
        };
        const Expr given = Halide::reinterpret<double>(word(high) << 32 | word(low));
        return select(site.integer(high) == 0 || keeps_size,
                      exactly(ir::Call::strict_div, cast<double>(axis.to), cast<double>(axis.from)),
                      given);
    };
    return {scale(axes.columns, "column_scale_high", "column_scale_low"),
            scale(axes.rows, "row_scale_high", "row_scale_low")};
}

// The two methods differ only in their tables, so they share their prebuilt kernels.
Func nearest(Site &site) {
    return in_strips(site, site.inputs[0], [&](const Image &image, const Axes &axes) {
        if (literal(axes.rows.method) == static_cast<int>(ResizeMethod::nearest)) {
            return resize_nearest(image, axes.columns, axes.rows, site.pixel);
        }
        const auto position = [](const Resampling &axis, const Expr &scale, const Expr &j) {
            return select(axis.is(ResizeMethod::nearest), nearest_position(axis, j),
                          floor_position(axis, scale, j));
        };
        const auto [across, down] = floor_scales(site, axes);
        return copy_pixels(image, position(axes.columns, across, x / site.pixel),
                           position(axes.rows, down, y), site.pixel);
    });
}

Func separable(Site &site) {
    return in_strips(site, site.inputs[0], [&](const Image &image, const Axes &axes) {
        const auto &[columns, rows] = axes;
        return is_sparse(site, columns, rows)
                   ? resample_sparsely(image, resampling_band(columns), resampling_band(rows),
                                       site.pixel)
                   : resample(image, resampling_band(columns), resampling_band(rows), site.pixel,
                              turns(site));
    });
}

Func halved(Site &site) {
    return in_strips(site, site.inputs[0], [](const Image &image, const Axes &) {
        // The schedule stores this stage, so packed pixels are split into planes once and not for
        // each tap.
        return halve_bytes(image.with(define("planes", image.here())));
    });
}

Func in_blocks(Site &site) {
    const Dense dense =
        dense_load(site.vector_axis, Access::scaled, Storage::planar, site.type, site.target);
    BlockResampling blocks;
    Expr shrink;
    const Func result = in_strips(
        site, overreadable(site.inputs[0], dense), [&](const Image &image, const Axes &axes) {
            shrink = cast<float>(axes.columns.from) / axes.columns.to;
            blocks =
                resample_in_blocks(image, resampling_band(axes.columns), resampling_band(axes.rows),
                                   site.pixel, cpu::lanes_of(Halide::Float(32), site.target));
            return blocks.result;
        });
    cpu::schedule_block_resampling(blocks, result, shrink, site.knobs, site.target);
    return result;
}

template <int channels>
Func in_pixels(Site &site) {
    PixelResampling pixels;
    Expr shrink;
    site.pixel = channels;
    site.streaming = {.reads = 256, .writes = 320};
    const Func result =
        in_strips(site, site.overreadable_input(0), [&](const Image &image, const Axes &axes) {
            shrink = cast<float>(axes.columns.from) / axes.columns.to;
            pixels = resample_pixels(image, resampling_band(axes.columns),
                                     resampling_band(axes.rows), channels);
            return pixels.result;
        });
    cpu::schedule_pixel_resampling(pixels, result, shrink, channels,
                                   literal(site.integer("row_taps")) == 4, site.target);
    return result;
}

// What a resize's cost follows from.
struct Shrinking {
    double across, row_taps, column_taps;

    explicit Shrinking(const CostedCall &call) {
        const auto sides = [&](const TensorType &type) {
            const ImageType image = image_type(type, "x", layout_of(call.arguments));
            return std::array{image.h, image.w};
        };
        // The arguments that give the result's size may be symbolic, but its estimate is not.
        Arguments arguments = call.arguments;
        if (!arguments.has("scale")) {
            arguments.set(arguments.index_of("size"), sylvite::Value::of_sizes(sides(call.result)));
        }
        const Traits traits = describe::resize().traits({&call.input, 1}, arguments);
        const auto taps = [&](std::string_view name) {
            return static_cast<double>(traits.derived.find(name)->value.value());
        };
        across = static_cast<double>(sides(call.input)[1].value()) /
                 static_cast<double>(sides(call.result)[1].value());
        row_taps = taps("row_taps");
        column_taps = taps("column_taps");
    }

    [[nodiscard]] double cost_down() const { return across * (0.1 + 0.2 * row_taps); }
};

double cost_of_pixels(const CostedCall &call) {
    const Shrinking by(call);
    return by.cost_down() + 0.25 * by.column_taps + 0.45;
}

double cost_of_blocks(const CostedCall &call) {
    const Shrinking by(call);
    return by.cost_down() + 0.07 * (8 * by.across + by.column_taps) + 0.6;
}

Func resize_adjoint(Site &site, const Image &upstream) {
    const Axes axes = axes_of(site, site.result);
    const auto &[columns, rows] = axes;
    if (literal(rows.method) == static_cast<int>(ResizeMethod::nearest_floor)) {
        const auto [across, down] = floor_scales(site, axes);
        return resample(upstream, floor_adjoint_band(columns, across),
                        floor_adjoint_band(rows, down), site.pixel, turns(site));
    }
    return resample(upstream, adjoint_band(columns), adjoint_band(rows), site.pixel, turns(site));
}

// The picture within a letterbox.
struct Inset {
    Expr left, top, width, height;

    Inset(Site &site, const Image &box)
        : width(site.integer("resized_width")), height(site.integer("resized_height")) {
        left = (box.width / site.pixel - width) / 2 * site.pixel;
        top = (box.height - height) / 2;
        width *= site.pixel;
    }
};

template <Body resized>
Func letterboxed(Site &site) {
    const Inset inset(site, site.result);
    const Expr row = y - inset.top;
    const Expr picture = resized(site)(x - inset.left, clamp_within(row, inset.height), c, n);
    const Expr in_row =
        select(is_within(x - inset.left, inset.width), picture, site.sample("value"));
    // A branch, so that rows of padding read nothing.
    using ir::Call;
    return site.finish(Call::make(in_row.type(), Call::if_then_else,
                                  {is_within(row, inset.height), in_row, site.sample("value")},
                                  Call::PureIntrinsic));
}

Func letterbox_adjoint(Site &site) {
    const Image &dy = site.upstream();
    const Inset inset(site, dy);
    return resize_adjoint(site,
                          dy.with(define("picture", dy.at(x + inset.left, y + inset.top, c, n))));
}

// The nearest sample is only moved, so those variants serve every type of the same size.
Implementations filters(Body of_nearest, Body of_others, Body adjoint) {
    Variants gathers = moving_bits(VectorAxis::flat, Storage::planar);
    for (Variant &variant : gathers) {
        variant.access = Access::gather;
    }
    Variants rows;
    for (const Variant &variant : flat_rows_of_samples()) {
        if (variant.targets == TargetSet::common) {
            rows.push_back(variant.with({{"row_taps", 2}, {"column_taps", 2}}));
        }
        rows.push_back(variant);
    }
    return {with_premultiplied_alpha(),
            {.name = "nearest",
             .condition = {{"is_nearest", 1}},
             .forward = of_nearest,
             .adjoint = adjoint,
             .on_cpu = gathers,
             .on_device = moving_bits()},
            {.name = "separable",
             .forward = of_others,
             .adjoint = adjoint,
             .on_cpu = rows,
             .on_device = in_either_layout(any_strides_of_samples())}};
}

// It reads flat rows, and writes whole pixels.
Variant packed_rows(int channels) {
    Variant variant = flat_rows(ElementType::u8, ElementType::u8);
    variant.tensors[1] = {ElementType::u8, Storage::packed, channels};
    return variant;
}

Variant halving(VectorAxis axis, const TensorLayout &tensor) {
    return {.vector_axis = axis,
            .tensors = {tensor, tensor},
            .targets = TargetSet::fast,
            .access = Access::gather};
}

} // namespace

Implementations implement::resize() {
    using enum ElementType;
    Implementations list = filters(
        nearest, separable, [](Site &site) { return resize_adjoint(site, site.upstream()); });
    list.insert(list.begin() + 1,
                {{.name = "halving",
                  .condition = {{"halves", 1}},
                  .loops = Loops::tiled,
                  .forward = halved,
                  .on_cpu = {halving(VectorAxis::planes, {u8, Storage::planar}),
                             halving(VectorAxis::pixels, {u8, Storage::packed, 3})}},
                 {.name = "rgb_pixels",
                  .condition = {{"suits_pixels", 1}},
                  .loops = Loops::own,
                  .forward = in_pixels<3>,
                  .cost = cost_of_pixels,
                  .on_cpu = {packed_rows(3).with({{"row_taps", 2}, {"column_taps", 2}}),
                             packed_rows(3).with({{"row_taps", 4}, {"column_taps", 4}}),
                             packed_rows(3).with({})}},
                 {.name = "rgba_pixels",
                  .condition = {{"suits_pixels", 1}},
                  .loops = Loops::own,
                  .forward = in_pixels<4>,
                  .cost = cost_of_pixels,
                  .on_cpu = {packed_rows(4).with({})}},
                 {.name = "blocks",
                  .condition = {{"suits_blocks", 1}},
                  .loops = Loops::own,
                  .forward = in_blocks,
                  .cost = cost_of_blocks,
                  .on_cpu = {flat_rows(u8, u8).with({})}}});
    return list;
}

Implementations implement::letterbox() {
    return filters(letterboxed<nearest>, letterboxed<separable>, letterbox_adjoint);
}

} // namespace sylvite::aot
