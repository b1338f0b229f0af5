#include "generators/emit/pipeline/group_kernel.h"

#include "generators/emit/autoscheduler.h"
#include "generators/emit/pipeline/node_values.h"
#include "generators/graph/passes/passes.h"
#include "schedules/cpu/relayout.h"
#include "schedules/cpu/tiles.h"
#include "schedules/gpu/reduction.h"
#include "schedules/gpu/tiles.h"
#include "schedules/gpu/vectors/schedule.h"
#include "schedules/stages/plain.h"

namespace sylvite::aot {
namespace {

using fusion::Member;
using language::Node;
using language::NodeId;

// Constants and the partial sums of a reduction are f64 without anyone having asked for that.
bool has_f64_tensor(const language::Graph &graph) {
    return std::ranges::any_of(graph.nodes, [](const Node &node) {
        return node.type.type == ElementType::f64 && node.type.rank > 0 &&
               node.kind != Node::Kind::constant && !language::is_step_of_reduction(node);
    });
}

class GroupBuilder : public Scalars {
public:
    GroupBuilder(const language::Graph &graph, const fusion::Group &group,
                 const fusion::Choice &choice, const Halide::Target &target,
                 const std::vector<int64_t> &estimates)
        : graph_(graph), group_(group), choice_(choice), target_(target), estimates_(estimates) {
        if (choice.variant != nullptr) {
            follow(*choice.variant);
        } else if (target.has_gpu_feature()) {
            vector_axis_ = VectorAxis::channels;
        }
    }

    // Returns nothing if the group does not suit threads that own vectors along `axis`.
    std::optional<GroupKernel> run_in_vectors(VectorAxis axis, const GroupKnobs &knobs) {
        vector_axis_ = axis;
        has_vectors_ = true;
        const Member &root = group_.root();
        const std::vector<Value> values = define_members();
        StagedOutput output(results_among(values));
        if (gpu::has_lane_reductions(output)) {
            return std::nullopt;
        }
        // Reflecting a border needs an image that is wider than its halo.
        const int least_width = group_.halo > 0 ? static_cast<int>(group_.halo) + 2 : 1;
        const std::optional<gpu::Vectored> made = gpu::schedule_vectors(
            output,
            {.inputs = tensors_,
             .result = {.sizes = shape_of(root), .storage = vector_storage(root)},
             .holds_pixels = axis == VectorAxis::pixels,
             .pixel = static_cast<int>(literal(pixel_).value_or(1)),
             .least_width = least_width},
            knobs, target_);
        if (!made) {
            return std::nullopt;
        }
        kernel_.signature.output(output.result, Storage::any);
        kernel_.signature.set_statement(made->statement, output.value);
        add_results();
        size_t tensor = 0;
        for (KernelArgument &argument : kernel_.arguments) {
            if (argument.is_tensor()) {
                argument.lanes = made->lanes[std::min(tensor++, tensors_.size())];
                // Flat rows are packed whether or not they are read in vectors.
                if (argument.lanes == 0 &&
                    static_cast<Reshape>(argument.reshape) != Reshape::none) {
                    return std::nullopt;
                }
                argument.storage = argument.lanes > 0 ? argument.storage : 0;
            }
        }
        kernel_.instructions = made->instructions;
        kernel_.when = extent(root, fusion::kX) >= least_width;
        kernel_.summary = message("{}, over {}", made->summary, name_of(axis));
        return kernel_;
    }

    GroupKernel run(const GroupKnobs &given) {
        const GroupKnobs knobs = choice_.takes_knobs ? given : GroupKnobs();
        const Member &root = group_.root();
        kernel_.knobs = knobs;
        const std::vector<Value> values = define_members();
        kernel_.has_own_schedule = has_own_schedule(graph_, group_);
        const std::vector<Func> sources = results_among(values);
        const TensorLayout layout = layout_of(root);
        std::copy_n(estimates_of(root).begin(), 3, kernel_.size.begin());
        if (kernel_.has_own_schedule) {
            kernel_.knobs.scheduler.clear();
            kernel_.signature.output(is_transposed(root) ? cpu::as_pixels(values.back().image())
                                                         : sources.back(),
                                     layout.storage, streaming_, layout.channels, layout.lanes);
        } else {
            const StagedOutput output(sources);
            if (is_autoscheduled(knobs)) {
                kernel_.signature.autoschedule_with(knobs);
            } else if (knobs.scheduler == kUnscheduled) {
                require(!target_.has_gpu_feature(), "a GPU cannot do without a scheduler");
                stages::schedule_plainly(output);
            } else if (target_.has_gpu_feature()) {
                schedule_on_device(output, knobs);
            } else {
                schedule_on_cpu(output, knobs);
            }
            kernel_.signature.output(output.result, layout.storage,
                                     cpu::streaming_of(kernel_.knobs, target_), layout.channels);
        }
        add_results();
        if (!choice_.takes_knobs) {
            kernel_.knobs = {};
            kernel_.stages.clear();
        }
        return kernel_;
    }

    Expr size(const Size &size) override {
        const auto offset = static_cast<int>(size.offset());
        if (size.is_known()) {
            return offset;
        }
        const auto formula = static_cast<int32_t>(size.symbol()->index);
        if (!sizes_.contains(formula)) {
            sizes_[formula] = kernel_.signature.scalar(message("size_{}", formula));
            Halide::Parameter parameter = sizes_[formula].as<ir::Variable>()->param;
            parameter.set_estimate(static_cast<int>(estimate(Size(size.symbol()))));
            kernel_.arguments.push_back({PlanArgument::Kind::size, formula});
        }
        return sizes_[formula] + offset;
    }

    Expr param(NodeId node) override {
        if (!params_.contains(node)) {
            params_[node] = kernel_.signature.typed_scalar(message("param_{}", node),
                                                           halide_type(graph_[node].type.type));
            Halide::Parameter parameter = params_[node].as<ir::Variable>()->param;
            parameter.set_estimate(ir::make_one(parameter.type()));
            kernel_.arguments.push_back({PlanArgument::Kind::param, node});
        }
        return params_[node];
    }

private:
    std::vector<Value> define_members() {
        const Member &root = group_.root();
        pixel_ = vector_axis_ == VectorAxis::flat           ? size(extent(root, fusion::kC))
                 : vector_axis_ == VectorAxis::whole_planes ? size(extent(root, fusion::kX))
                                                            : 1;
        if (choice_.variant == nullptr && !target_.has_gpu_feature()) {
            kernel_.halo = static_cast<int>(fusion::is_local(graph_, group_) ? group_.halo : -1);
        }
        if (kernel_.halo > 0) {
            rows_ = kernel_.signature.scalar("rows");
            Halide::Parameter parameter = rows_.as<ir::Variable>()->param;
            parameter.set_estimate(static_cast<int>(estimate(extent(root, fusion::kY))));
            kernel_.arguments.push_back({PlanArgument::Kind::rows});
        }
        std::vector<Value> values;
        for (const Member &member : group_.members) {
            values.push_back(member.is_loaded ? load(member) : compute(member, values));
        }
        return values;
    }

    [[nodiscard]] std::vector<Func> results_among(const std::vector<Value> &values) const {
        std::vector<Func> sources;
        for (size_t i = 0; i < group_.members.size(); ++i) {
            if (group_.members[i].is_result) {
                sources.push_back(values[i].image().at);
            }
        }
        return sources;
    }

    void add_results() {
        kernel_.results = 0;
        for (const Member &member : group_.members) {
            if (member.is_result) {
                add_tensor(member, layout_of(member));
                ++kernel_.results;
            }
        }
        kernel_.signature.set_needs_f64(has_f64_tensor(graph_));
    }

    // Says how a tensor must lie for threads to take it in vectors, if they can.
    [[nodiscard]] Storage vector_storage(const Member &member) const {
        const TensorType &type = graph_[member.node].type;
        const Storage storage = fusion::storage_of(type, member.axis_map);
        if (reshape_of(member) != Reshape::none) {
            return Storage::planar;
        }
        if (member.is_side_input || type.rank == 0 || keeps_channels(member)) {
            return Storage::any;
        }
        if (vector_axis_ == VectorAxis::channels) {
            return storage >= Storage::interleaved ? Storage::interleaved : Storage::any;
        }
        const bool has_pixels =
            storage == Storage::packed && (extent(member, fusion::kC) <= 4).is_certain();
        return has_pixels || storage == Storage::planar ? storage : Storage::any;
    }

    // The group is one call, whose kernel is to take its tensors as a prebuilt variant does.
    void follow(const Variant &variant) {
        const bool has_own_loops = choice_.implementation->loops == Loops::own;
        for (const int operand : group_.root().operands) {
            Member &member = group_.members[operand];
            member.access = has_own_loops ? Access::whole : variant.access;
        }
        const bool has_pixels = is_interleaved(group_.members[group_.root().operands[0]]);
        vector_axis_ = variant.vector_axis == VectorAxis::flat && !has_pixels ? VectorAxis::planes
                                                                              : variant.vector_axis;
    }

    // What the chosen variant takes for this member, or null if none was chosen.
    [[nodiscard]] const TensorLayout *wanted_for(const Member &member) const {
        if (choice_.variant == nullptr) {
            return nullptr;
        }
        // The result follows the operands, and is not found among them.
        const std::vector<int> &operands = group_.root().operands;
        const auto place = std::ranges::find(operands, &member - group_.members.data());
        return &choice_.variant->tensors.at(place - operands.begin());
    }

    // The variant is worth transposing an interleaved tensor for, which the kernel itself does.
    [[nodiscard]] bool is_transposed(const Member &member) const {
        return choice_.variant != nullptr && choice_.variant->is_worth_copies &&
               is_interleaved(member);
    }

    void schedule_on_cpu(const StagedOutput &output, const GroupKnobs &knobs) {
        const cpu::TiledShape shape{.vector_axis = vector_axis_,
                                    .channels = layout_of(group_.root()).channels,
                                    .halo = group_.halo,
                                    .rewrites = true};
        const cpu::Tiled tiled = cpu::schedule_tiles(output, shape, knobs, target_);
        kernel_.work = [tiled, shape, size = kernel_.size, target = target_] {
            return cpu::work_of(tiled, shape, size, target);
        };
        kernel_.knobs = tiled.knobs;
        kernel_.stages = tiled.chosen;
        kernel_.scheduled = tiled.stages;
        kernel_.tile = {tiled.knobs.tile_width, tiled.knobs.tile_height, tiled.tile_channels};
    }

    void schedule_on_device(const StagedOutput &output, const GroupKnobs &knobs) {
        const Image shape = shape_of(group_.root());
        const gpu::TiledShape tiles{shape.width, shape.channels,
                                    ir::make_bool(is_interleaved(group_.root())),
                                    group_.vector_axis == VectorAxis::pixels};
        if (knobs == GroupKnobs() && gpu::schedule_lane_reductions(output, tiles)) {
            kernel_.has_own_schedule = true;
            return;
        }
        const gpu::Tiled tiled = gpu::schedule_tiles(output, tiles, knobs);
        kernel_.knobs = tiled.knobs;
        kernel_.stages = kernel_.scheduled = tiled.stages;
        kernel_.tile = tiled.tile;
    }

    [[nodiscard]] bool is_interleaved(const Member &member) const {
        return fusion::storage_of(graph_[member.node].type, member.axis_map) >=
               Storage::interleaved;
    }

    [[nodiscard]] int64_t estimate(const Size &size) const {
        return std::clamp<int64_t>(estimate_of(size, estimates_), 0, 1 << 24);
    }

    [[nodiscard]] Size extent(const Member &member, int dimension) const {
        return fusion::extent_of(graph_[member.node].type, member.axis_map, dimension);
    }

    [[nodiscard]] bool keeps_channels(const Member &member) const {
        return vector_axis_ == VectorAxis::flat && choice_.variant == nullptr &&
               (member.is_side_input || fusion::is_one_pixel(graph_, member));
    }

    // Repeats one pixel along a flat row.
    Value repeated(const Value &pixel, const Member &member) {
        if (extent(member, fusion::kC).is(1)) {
            return {pixel.held.with(define("repeated", pixel.at({0, 0, 0, n})))};
        }
        Func row("pixels");
        row(x, n) = pixel.at({0, 0, channel_in_flat_row(pixel_), n});
        // A curve of bytes can take the pixel into its table only if all images have the same.
        const Expr image = extent(member, fusion::kN).is(1) ? Expr(0) : Expr(n);
        return {pixel.held.with(define("repeated", row(x, image)))};
    }

    [[nodiscard]] Reshape reshape_of(const Member &member) const {
        const TensorLayout *wanted = wanted_for(member);
        if (member.is_side_input || graph_[member.node].type.rank == 0 || keeps_channels(member) ||
            (wanted != nullptr && wanted->storage != Storage::planar)) {
            return Reshape::none;
        }
        return vector_axis_ == VectorAxis::flat           ? Reshape::flat_rows
               : vector_axis_ == VectorAxis::whole_planes ? Reshape::whole_planes
                                                          : Reshape::none;
    }

    [[nodiscard]] TensorLayout layout_of(const Member &member) const {
        TensorType type = graph_[member.node].type;
        type.type = is_half(type.type) ? bits_type(type.type) : type.type;
        if (reshape_of(member) != Reshape::none) {
            return {type.type, Storage::planar};
        }
        const Size channels = extent(member, fusion::kC);
        TensorLayout layout{type.type, fusion::storage_of(type, member.axis_map),
                            channels.is_known() ? static_cast<int>(channels.value()) : 0};
        const TensorLayout *wanted = wanted_for(member);
        if (has_vectors_) {
            layout.storage = vector_storage(member);
        } else if (target_.has_gpu_feature()) {
            // Only an aligned variant asks for a storage, since the general kernel stands behind
            // it.
            layout.lanes = wanted != nullptr ? wanted->lanes : 0;
            layout.storage = layout.lanes > 0 ? wanted->storage : Storage::any;
        } else if (layout.storage == Storage::packed &&
                   (wanted == nullptr || wanted->storage != Storage::packed) &&
                   (vector_axis_ != VectorAxis::pixels || layout.channels == 0)) {
            layout.storage = Storage::interleaved;
        }
        return layout;
    }

    // The extents x, y, c and n that the kernel sees, each made of measure(a size).
    template <typename Measure>
    auto seen_extents(const Member &member, const Measure &measure) const {
        const auto along = [&](int dimension) { return measure(extent(member, dimension)); };
        const auto width = along(fusion::kX);
        const auto height = along(fusion::kY);
        const auto channels = along(fusion::kC);
        const auto batch = along(fusion::kN);
        switch (reshape_of(member)) {
        case Reshape::flat_rows:
            return std::array{width * channels, height, measure(1), batch};
        case Reshape::whole_planes:
            return std::array{width * height, channels, measure(1), batch};
        case Reshape::none:
            break;
        }
        return std::array{width, height, channels, batch};
    }

    [[nodiscard]] std::array<int64_t, 4> estimates_of(const Member &member) const {
        return seen_extents(member, [&](const Size &one) { return estimate(one); });
    }

    Image shape_of(const Member &member) {
        const auto [width, height, channels, batch] =
            seen_extents(member, [&](const Size &one) { return size(one); });
        const bool has_rows = rows_.defined() && !extent(member, fusion::kY).is(1);
        return {Func(), width, has_rows ? rows_ : height, channels, batch};
    }

    void add_tensor(const Member &member, const TensorLayout &layout) {
        kernel_.signature.estimate(estimates_of(member));
        const Reshape reshape = reshape_of(member);
        const Storage storage = reshape == Reshape::flat_rows ? Storage::packed : layout.storage;
        kernel_.arguments.push_back({PlanArgument::Kind::tensor, member.node,
                                     static_cast<int32_t>(storage), member.axis_map,
                                     static_cast<int32_t>(reshape), layout.lanes});
    }

    Value load(const Member &member) {
        const TensorLayout layout = layout_of(member);
        buffers_.push_back(kernel_.signature.buffer(message("tensor_{}", kernel_.arguments.size()),
                                                    layout.type, 4, layout.storage, layout.channels,
                                                    layout.lanes));
        const Image raw = image_of(buffers_.back(), layout.channels);
        add_tensor(member, layout);
        is_planar_ = is_planar_ && layout.storage == Storage::planar;
        if (has_vectors_) {
            tensors_.push_back({buffers_.back().parameter(), shape_of(member), layout.storage});
            const Func loaded = define("load", raw.here());
            return {.held = shape_of(member).with(loaded), .unclamped = loaded};
        }
        if (is_transposed(member)) {
            return {cpu::as_planes(raw, dense_load(VectorAxis::channels, Access::stencil,
                                                   layout.storage, raw.type(), target_))};
        }
        if (member.access == Access::whole) {
            return {raw};
        }
        // Masked loads are for Sylvite's own schedules.
        const Dense dense =
            kernel_.knobs.scheduler.empty()
                ? dense_load(vector_axis_, member.access, layout.storage, raw.type(), target_)
                : Dense::none;
        const Func loaded = overreadable(raw, dense).at;
        return {.held = shape_of(member).with(loaded), .unclamped = define("load", raw.here())};
    }

    [[nodiscard]] bool has_planar_result(const Member &member) const {
        if (const TensorLayout *wanted = &member == &group_.root() ? wanted_for(member) : nullptr) {
            return wanted->storage != Storage::interleaved;
        }
        return target_.has_gpu_feature()
                   ? !is_interleaved(member)
                   : is_planar_ && layout_of(member).storage == Storage::planar;
    }

    Value compute(const Member &member, const std::vector<Value> &earlier) {
        NodeUse use{graph_,
                    graph_[member.node],
                    member.node,
                    member.axis_map,
                    *this,
                    shape_of(member),
                    keeps_channels(member) ? 1 : pixel_,
                    keeps_channels(member) ? VectorAxis::planes : vector_axis_,
                    has_planar_result(member),
                    target_,
                    kernel_.knobs,
                    streaming_,
                    buffers_,
                    &member == &group_.root() ? choice_.implementation : nullptr};
        for (const int operand : member.operands) {
            const Member &read = group_.members[operand];
            const bool repeats =
                keeps_channels(read) && !keeps_channels(member) && !read.is_side_input;
            use.operands.push_back(repeats ? repeated(earlier[operand], read) : earlier[operand]);
            use.operand_axis_maps.push_back(group_.members[operand].axis_map);
        }
        return value_of(use);
    }

    const language::Graph &graph_;
    fusion::Group group_;
    const fusion::Choice &choice_;
    const Halide::Target &target_;
    const std::vector<int64_t> &estimates_;
    // A device's general kernel has threads in place of vectors, and needs only `channels`.
    VectorAxis vector_axis_ = group_.vector_axis;
    std::vector<Halide::ImageParam> buffers_;
    cpu::Streaming streaming_;
    GroupKernel kernel_;
    Expr pixel_;
    Expr rows_; // In a kernel that may be run on bands, this stands for the height of its images.
    bool is_planar_ = true;
    bool has_vectors_ = false; // A device's threads own vectors of `tensors_`.
    std::vector<gpu::vectors::Tensor> tensors_;
    std::map<int32_t, Expr> sizes_;
    std::map<NodeId, Expr> params_;
};

} // namespace

bool has_own_schedule(const language::Graph &graph, const fusion::Group &group) {
    return graph[group.root().node].has_own_loops() ||
           std::ranges::count(group.members, Access::whole, &Member::access) > 0;
}

GroupKernel define_group(const language::Graph &graph, const fusion::Group &group,
                         const fusion::Choice &choice, const GroupKnobs &knobs,
                         const Halide::Target &target, const std::vector<int64_t> &estimates) {
    if (!target.has_gpu_feature() || !knobs.scheduler.empty()) {
        return GroupBuilder(graph, group, choice, target, estimates).run(knobs);
    }
    // Shared memory must do for any sizes, and a small one would hide how much a tile can need.
    const std::vector large(graph.ports.size(), std::vector<int64_t>(kMaxPipelineRank, 16411));
    return GroupBuilder(graph, group, choice, target, estimate_sizes(graph, large)).run(knobs);
}

std::optional<GroupKernel> define_in_vectors(const language::Graph &graph,
                                             const fusion::Group &group, VectorAxis axis,
                                             const GroupKnobs &knobs, const Halide::Target &target,
                                             const std::vector<int64_t> &estimates) {
    const fusion::Choice general;
    return GroupBuilder(graph, group, general, target, estimates).run_in_vectors(axis, knobs);
}

} // namespace sylvite::aot
