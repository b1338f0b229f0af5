#include "runtime/catalogue/batch.h"

namespace sylvite {
namespace {

std::vector<Parameter> parameters(std::string_view margins, std::string_view doc) {
    return {
        Parameter::list("block", 2, 1, kMaxMargin,
                        "[height, width]. With one entry it has a width of 1, and rank 3 is read "
                        "as [n, h, c].")
            .or_length(1),
        Parameter::list(margins, 4, 0, kMaxMargin, doc).or_length(2).defaults_to(0),
        layout_parameter()};
}

OutputTypes to_space_rule(InputTypes inputs, const Arguments &arguments) {
    const Blocks blocks = blocks_of(arguments, "crops", inputs[0].rank);
    ImageType image = possibly_empty_image_type(inputs[0], "x", blocks.layout);
    const int64_t phases = blocks.height * blocks.width;
    require(image.n % phases == 0,
            "block is {}, but x has a batch of {}, which is no multiple of {}",
            arguments.list("block"), image.n, phases);
    const Size height = image.h * blocks.height;
    const Size width = image.w * blocks.width;
    image.n = image.n / phases;
    image.h = height - blocks.top - blocks.bottom;
    image.w = width - blocks.left - blocks.right;
    require(image.h >= 0 && image.w >= 0, "crops is {}, but the image to crop is only {} x {}",
            arguments.list("crops"), height, width);
    return {image.tensor()};
}

OutputTypes to_batch_rule(InputTypes inputs, const Arguments &arguments) {
    const Blocks blocks = blocks_of(arguments, "pads", inputs[0].rank);
    ImageType image = possibly_empty_image_type(inputs[0], "x", blocks.layout);
    const Size height = image.h + blocks.top + blocks.bottom;
    const Size width = image.w + blocks.left + blocks.right;
    require(height % blocks.height + width % blocks.width == 0,
            "block is {}, which does not divide the {} x {} that x has with pads={}",
            arguments.list("block"), height, width, arguments.list("pads"));
    image.n = image.n * blocks.height * blocks.width;
    image.h = height / blocks.height;
    image.w = width / blocks.width;
    return {image.tensor()};
}

Traits traits(const Arguments &arguments, std::string_view margins, const TensorType &x) {
    const Blocks blocks = blocks_of(arguments, margins, x.rank);
    const ImageType image = possibly_empty_image_type(x, "x", blocks.layout);
    return {.footprints = Footprint::anywhere(Access::gather),
            .flat = FlatUse::never,
            .gradient = Gradient::linear,
            .derived = {{"block_height", blocks.height},
                        {"block_width", blocks.width},
                        {"top", blocks.top},
                        {"left", blocks.left},
                        {"has_short_pixels", (image.c <= 4).truth}},
            .layout = blocks.layout};
}

} // namespace

Blocks blocks_of(const Arguments &arguments, std::string_view margins, int rank) {
    const std::span<const int64_t> block = arguments.list("block");
    const std::span<const int64_t> sides = arguments.list(margins);
    const bool has_columns = sides.size() == 4;
    Blocks blocks{.layout = layout_of(arguments),
                  .height = block[0],
                  .width = block.size() == 2 ? block[1] : 1,
                  .top = sides[0],
                  .bottom = sides[1],
                  .left = has_columns ? sides[2] : 0,
                  .right = has_columns ? sides[3] : 0};
    if (block.size() == 2) {
        require(has_columns, "{} is {}, but block={} needs [top, bottom, left, right]", margins,
                sides, block);
        return blocks;
    }
    require(blocks.left + blocks.right == 0, "{} is {}, but block={} needs [top, bottom]", margins,
            sides, block);
    if (rank == 3 && blocks.layout == Layout::nhwc) {
        blocks.layout = Layout::nhc;
    }
    return blocks;
}

const Operator &describe::batch_to_space() {
    static const Operator description{
        .name = "batch_to_space",
        .summary = "Interleaves groups of images into larger ones, and crops them.",
        .details = "With block=[bh, bw] and N output images, input image (i * bw + j) * N + n "
                   "supplies pixels [i::bh, j::bw] of output image n. Crops may leave nothing. Its "
                   "gradient is space_to_batch, with the crops as pads.",
        .inputs = {{"x", "The images, in a batch that is a multiple of bh * bw."}},
        .outputs = {{"y", "The interleaved images."}},
        .parameters =
            parameters("crops", "[top, bottom, left, right], or [top, bottom] for a block "
                                "of one entry."),
        .gradient = {.calls = {{"space_to_batch", {kUpstream}, {"x"}, {{"pads", "crops"}}}}},
        .picture = picture::moves_pixels,
        .rule = to_space_rule,
        .traits = [](InputTypes inputs, const Arguments &arguments) {
            return traits(arguments, "crops", inputs[0]);
        }};
    return description;
}

const Operator &describe::space_to_batch() {
    static const Operator description{
        .name = "space_to_batch",
        .summary = "Pads images with zeros and deals their pixels out into smaller ones.",
        .details = "It undoes batch_to_space, which is its gradient. The block must divide the "
                   "padded size.",
        .inputs = {{"x", "The images."}},
        .outputs = {{"y", "bh * bw times as many images."}},
        .parameters = parameters("pads", "[top, bottom, left, right], or [top, bottom] for a block "
                                         "of one entry."),
        .gradient = {.calls = {{"batch_to_space", {kUpstream}, {"x"}, {{"crops", "pads"}}}}},
        .picture = picture::moves_pixels,
        .rule = to_batch_rule,
        .traits = [](InputTypes inputs, const Arguments &arguments) {
            return traits(arguments, "pads", inputs[0]);
        }};
    return description;
}

} // namespace sylvite
