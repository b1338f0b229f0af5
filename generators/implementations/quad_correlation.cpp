// Displacements are run-time values, so a kernel serves every window with its step between columns.
#include "generators/implementations/quad_correlation.h"
#include "schedules/gpu/sliced_correlation.h"

namespace sylvite::aot {
namespace {

QuadProblem quad_problem(Site &site) {
    const Expr groups = site.integer("groups");
    const Expr channels = site.inputs[0].channels / groups;
    const Expr row_offsets = site.integer("row_offsets");
    const bool has_one_row = literal(row_offsets) == 1;
    return {{site.integer("column_first_offset"), site.integer("column_offset_step"),
             site.integer("column_offsets")},
            {has_one_row ? 0 : site.integer("row_first_offset"),
             has_one_row ? 1 : site.integer("row_offset_step"), row_offsets},
            site.flag("is_mirrored"),
            groups,
            channels,
            cast<float>(site.integer("gain")) /
                cast<float>(select(site.flag("averages"), channels, 1))};
}

Func quads_forward(Site &site) {
    const QuadProblem problem = quad_problem(site);
    if (!site.is_planar) {
        const SlicedTile tile = gpu::sliced_tile(problem, site.knobs);
        SlicedCorrelation s =
            sliced_correlation(site.inputs[0], site.inputs[1], problem, site.result, tile);
        s.stores.result = site.narrowed(s.stores.result);
        gpu::schedule_sliced_correlation(s, tile, site.knobs);
        return s.stores.result;
    }
    const QuadTile tile = gpu::quad_tile(problem, site.knobs);
    QuadCorrelation s =
        quad_correlation(site.inputs[0], site.inputs[1], problem, site.result, tile);
    s.stores.result = site.narrowed(s.stores.result);
    gpu::schedule_quad_correlation(s, tile, site.knobs);
    return s.stores.result;
}

Func quads_backward(Site &site) {
    const QuadProblem problem = quad_problem(site);
    const QuadGradTile tile = gpu::quad_grad_tile(problem, !site.is_planar, site.knobs);
    QuadCorrelationGrad s = quad_correlation_grad(site.inputs[1 - site.port], site.upstream(),
                                                  problem, site.port == 1, tile);
    s.stores.result = site.narrowed(s.stores.result);
    gpu::schedule_quad_correlation_grad(s, tile, site.knobs);
    return s.stores.result;
}

Variant aligned_tensors(size_t inputs, Storage storage) {
    return Variant{.vector_axis = VectorAxis::channels,
                   .tensors = std::vector(inputs + 1, TensorLayout{ElementType::f32, storage})}
        .aligned(kQuad);
}

// The third tensor is the volume, whose channels are seldom a multiple of four.
Variant interleaved_maps(size_t inputs) {
    Variant variant = aligned_tensors(inputs, Storage::interleaved).with({{"groups", 1}});
    variant.tensors[2].lanes = 0;
    return variant;
}

Variant stepping(const Variant &variant, int step) {
    return variant.with({{"column_offset_step", step}});
}

// Stereo's offsets, and DispNet's, lie along one row.
Variant along_rows(const Variant &variant) {
    return stepping(variant, 1).with({{"row_offsets", 1}});
}

// This is the window of PWC-Net and its successors.
Variant nine_wide(const Variant &variant) {
    return stepping(variant, 1).with({{"column_offsets", 9}, {"column_first_offset", -4}});
}

// The first variant that suits a call takes it. Halves have PWC-Net's and FlowNet's windows.
Variants usual_windows(size_t inputs) {
    const Variant planar = aligned_tensors(inputs, Storage::planar);
    const Variant interleaved = interleaved_maps(inputs);
    Variants variants{along_rows(planar),  nine_wide(planar),        stepping(planar, 1),
                      stepping(planar, 2), stepping(interleaved, 1), stepping(interleaved, 2)};
    for (const ElementType half : {ElementType::f16, ElementType::bf16}) {
        variants.push_back(nine_wide(planar).of_halves(half));
        variants.push_back(stepping(planar, 2).of_halves(half));
    }
    return variants;
}

Implementation in_quads(Body body, Variants variants) {
    return {.name = "quads",
            .condition = {{"suits_quads", 1}},
            .loops = Loops::own,
            .forward = body,
            .on_device = std::move(variants)};
}

} // namespace

Implementation correlation_in_quads() {
    return in_quads(quads_forward, usual_windows(2));
}

Implementation correlation_grad_in_quads() {
    Variants for_b = usual_windows(3);
    for (Variant &variant : for_b) {
        variant.output = 1;
    }
    return in_quads(quads_backward, usual_windows(3) + for_b);
}

} // namespace sylvite::aot
