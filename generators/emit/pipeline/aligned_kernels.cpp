#include "generators/emit/pipeline/aligned_kernels.h"

namespace sylvite::aot {
namespace {

// Flat rows are the best where they suit. Pixels also take weights that differ between channels.
std::vector<VectorAxis> axes_for_threads(const language::Graph &graph, const fusion::Group &group) {
    if (group.vector_axis != VectorAxis::flat) {
        return {group.vector_axis};
    }
    const Size channels =
        fusion::extent_of(graph[group.root().node].type, group.root().axis_map, fusion::kC);
    if ((channels <= 4).is_certain()) {
        return {VectorAxis::flat, VectorAxis::pixels};
    }
    return group.halo == 0 ? std::vector{VectorAxis::flat, VectorAxis::channels}
                           : std::vector{VectorAxis::channels};
}

} // namespace

std::vector<GroupKernel> define_aligned(const language::Graph &graph, const fusion::Group &group,
                                        const GroupKnobs &knobs, const Halide::Target &target,
                                        const std::vector<int64_t> &estimates) {
    std::vector<GroupKernel> kernels;
    if (!target.has_gpu_feature() || !knobs.scheduler.empty()) {
        return kernels;
    }
    const language::NodeId root = group.root().node;
    if (graph[root].kind == language::Node::Kind::call && fusion::is_one_call(graph, group)) {
        for (const fusion::Choice &choice :
             fusion::aligned_choices(graph, root, fusion::preferred_axis_maps(graph))) {
            GroupKernel &kernel =
                kernels.emplace_back(define_group(graph, group, choice, knobs, target, estimates));
            kernel.when = choice.when;
            kernel.summary =
                message("the operator's own schedule, {}", choice.implementation->name);
        }
    }
    if (!kernels.empty() || has_own_schedule(graph, group)) {
        return kernels;
    }
    for (const VectorAxis axis : axes_for_threads(graph, group)) {
        if (const std::optional<GroupKernel> kernel =
                define_in_vectors(graph, group, axis, knobs, target, estimates)) {
            return {*kernel};
        }
    }
    return kernels;
}

} // namespace sylvite::aot
