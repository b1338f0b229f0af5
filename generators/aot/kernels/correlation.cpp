#include "schedules/cpu/correlation.h"
#include "generators/aot/family.h"

namespace sylvite::aot {
namespace {

using namespace cpu;

// Planar kernels read dense rows, so the step from one output column to the next is 1.
std::optional<int> one_if_planar(Storage storage) {
    return storage == Storage::planar ? std::optional(1) : std::nullopt;
}

Sampling declare_sampling(Signature &signature, const std::string &axis,
                          std::optional<int> stride) {
    return {signature.scalar(axis + "_a_origin"), signature.scalar(axis + "_b_origin"),
            signature.scalar(axis + "_stride", stride), signature.scalar(axis + "_taps"),
            signature.scalar(axis + "_tap_step")};
}

void define_forward(Signature &signature, const Target &target, ElementType type, Storage storage,
                    int offsets) {
    const Image a = signature.image("a", type, storage);
    const Image b = signature.image("b", type, storage);
    CorrelationProblem problem{declare_sampling(signature, "column", one_if_planar(storage)),
                               declare_sampling(signature, "row", std::nullopt),
                               signature.scalar("column_step"), signature.scalar("group_channels"),
                               signature.scalar<double>("scale")};
    const Expr part_step = signature.scalar("part_step");
    problem.rows.a_origin += part * part_step;
    problem.rows.b_origin += part * part_step;
    const CorrelationKnobs knobs{.across = offsets};
    const Correlation s = correlation(a, b, problem, form_of(knobs, dense_axis(storage)));
    signature.output(s.volume, storage);
    schedule_correlation(s, knobs, target);
}

CorrelationAxis<Expr> declare_axis(Signature &signature, const std::string &axis, Storage storage) {
    return {signature.scalar(axis + "_origin"),
            signature.scalar(axis + "_stride", one_if_planar(storage)),
            signature.scalar(axis + "_taps", one_if_planar(storage)),
            signature.scalar(axis + "_tap_step"),
            signature.scalar(axis + "_first_offset"),
            signature.scalar(axis + "_offset_step"),
            signature.scalar(axis + "_offsets")};
}

void define_backward(Signature &signature, const Target &target, ElementType type,
                     Storage storage) {
    const Image other = signature.image("other", type, storage);
    const Halide::ImageParam upstream = signature.buffer("upstream", type, 6, storage);
    const CorrelationGradProblem problem{declare_axis(signature, "column", storage),
                                         declare_axis(signature, "row", storage),
                                         upstream.width(),
                                         upstream.height(),
                                         signature.scalar("first_row"),
                                         signature.scalar("group_channels"),
                                         signature.scalar<double>("scale"),
                                         signature.scalar<bool>("for_b")};
    const CorrelationKnobs knobs = gradient_knobs(target);
    const CorrelationGrad s =
        correlation_grad(other, upstream, problem, form_of(knobs, dense_axis(storage)));
    signature.output(s.result, storage);
    schedule_correlation_grad(s, knobs, target);
}

} // namespace

Family family() {
    using enum ElementType;
    Family variants;
    for (const auto &[type, storage, tier] : {std::tuple(f32, Storage::planar, Tier::common),
                                              std::tuple(f32, Storage::any, Tier::common),
                                              std::tuple(f64, Storage::any, Tier::general)}) {
        const std::vector tags{name_of(type), name_of(storage)};
        variants.push_back({"correlation", tags, tier, bound(define_forward, type, storage, 3)});
        variants.push_back({"correlation_grad", tags, tier, bound(define_backward, type, storage)});
        if (type == f32) {
            variants.push_back({"correlation",
                                {tags[0], tags[1], "by7"},
                                Tier::avx512,
                                bound(define_forward, type, storage, 7)});
            variants.push_back({"correlation",
                                {tags[0], tags[1], "by9"},
                                Tier::avx512,
                                bound(define_forward, type, storage, 9)});
        }
    }
    return variants;
}

} // namespace sylvite::aot
