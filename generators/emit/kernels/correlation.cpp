#include "generators/emit/family.h"
#include "schedules/cpu/pixel_correlation.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

BandCounts declare_counts(Signature &signature, const Image &image) {
    return {signature.scalar("result_rows"), signature.scalar("parts"), signature.scalar("groups"),
            image.batch};
}

// Planar kernels are for single pixels of dense rows, with `offsets` in their register tile.
void define_forward(Signature &signature, const Target &target, ElementType type, Storage storage,
                    int offsets) {
    const bool is_planar = storage == Storage::planar;
    const auto sampling = [&](const std::string &axis, std::optional<int> stride) {
        return Sampling{signature.scalar(axis + "_a_origin"), signature.scalar(axis + "_b_origin"),
                        signature.scalar(axis + "_stride", stride),
                        signature.scalar(axis + "_taps"), signature.scalar(axis + "_tap_step")};
    };
    const Image a = signature.image("a", type, storage);
    const Image b = signature.image("b", type, storage);
    CorrelationProblem problem{sampling("column", is_planar ? std::optional(1) : std::nullopt),
                               sampling("row", std::nullopt), signature.scalar("column_step"),
                               signature.scalar("group_channels"),
                               signature.scalar<double>("scale")};
    const Expr part_step = signature.scalar("part_step");
    problem.rows.a_origin += part * part_step;
    problem.rows.b_origin += part * part_step;
    const BandCounts counts = declare_counts(signature, a);
    const Expr row_offsets = signature.scalar("row_offsets");
    const CorrelationKnobs knobs{.across = offsets};
    const CorrelationForm form = form_of(knobs, dense_axis(storage));
    if (is_planar) {
        const PixelCorrelation s = pixel_correlation(a, b, problem, counts, row_offsets, form);
        signature.output(s.result, storage, {.writes = 128});
        schedule_pixel_correlation(s, dx, problem.group_channels, knobs, target);
    } else {
        const Correlation s = correlation(a, b, problem, form);
        signature.output(s.volume, storage);
        schedule_correlation(s, knobs, target);
    }
}

CorrelationAxis<Expr> declare_axis(Signature &signature, const std::string &axis) {
    return {signature.scalar(axis + "_origin"),       signature.scalar(axis + "_stride"),
            signature.scalar(axis + "_taps"),         signature.scalar(axis + "_tap_step"),
            signature.scalar(axis + "_first_offset"), signature.scalar(axis + "_offset_step"),
            signature.scalar(axis + "_offsets")};
}

// Planar kernels take dy spread over the pixels.
void define_backward(Signature &signature, const Target &target, ElementType type, Storage storage,
                     int most_channels) {
    const Image other = signature.image("other", type, storage);
    const Halide::ImageParam upstream = signature.buffer("upstream", type, 6, storage);
    const CorrelationGradProblem problem{
        declare_axis(signature, "column"), declare_axis(signature, "row"),
        signature.scalar("width"),         signature.scalar("height"),
        signature.scalar("first_row"),     signature.scalar("group_channels"),
        signature.scalar<double>("scale"), signature.scalar<bool>("for_b")};
    const BandCounts counts = declare_counts(signature, other);
    CorrelationKnobs knobs = gradient_knobs(target);
    knobs.across = std::min(knobs.across, most_channels);
    const CorrelationForm form = form_of(knobs, dense_axis(storage));
    if (storage == Storage::planar) {
        const PixelCorrelation s = pixel_correlation_grad(other, upstream, problem, counts, form);
        signature.output(s.result, storage, {.reads = 1024, .writes = 128});
        schedule_pixel_correlation(s, c, problem.columns.offsets * problem.rows.offsets, knobs,
                                   target);
    } else {
        const CorrelationGrad s = correlation_grad(other, upstream, problem, form);
        signature.output(s.result, storage);
        schedule_correlation_grad(s, knobs, target);
    }
}

} // namespace

Family family() {
    using enum ElementType;
    using enum Storage;
    Family variants;
    for (const auto &[type, storage, targets] :
         {std::tuple(f32, planar, TargetSet::common), std::tuple(f32, any, TargetSet::general),
          std::tuple(f64, any, TargetSet::general)}) {
        const std::vector tags{name_of(type), name_of(storage)};
        variants.push_back({"correlation", tags, targets, bound(define_forward, type, storage, 3)});
        variants.push_back(
            {"correlation_grad", tags, targets, bound(define_backward, type, storage, 8)});
    }
    for (const auto &[name, offsets] : {std::pair("by7", 7), std::pair("by9", 9)}) {
        variants.push_back({"correlation",
                            {name_of(f32), name_of(planar), name},
                            TargetSet::avx512,
                            bound(define_forward, f32, planar, offsets)});
    }
    variants.push_back({"correlation_grad",
                        {name_of(f32), name_of(planar), "by2"},
                        TargetSet::fast,
                        bound(define_backward, f32, planar, 2)});
    return variants;
}

} // namespace sylvite::aot
