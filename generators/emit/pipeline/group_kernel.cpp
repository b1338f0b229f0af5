#include "generators/emit/pipeline/group_kernel.h"

#include "generators/emit/autoscheduler.h"
#include "generators/emit/pipeline/node_values.h"
#include "runtime/base/formula_values.h"
#include "schedules/cpu/tiles.h"
#include "schedules/gpu/tiles.h"
#include "schedules/stages/plain.h"

namespace sylvite::aot {
namespace {

using fusion::Member;
using language::Node;
using language::NodeId;

class GroupBuilder : public Scalars {
public:
    GroupBuilder(const language::Graph &graph, const fusion::Group &group,
                 const Halide::Target &target, const std::vector<int64_t> &estimates)
        : graph_(graph), group_(group), target_(target), estimates_(estimates),
          form_(target.has_gpu_feature() ? VectorAxis::channels : group.form) {}

    GroupKernel run(const GroupKnobs &knobs) {
        const Member &root = group_.root();
        kernel_.knobs = knobs;
        pixel_ = form_ == VectorAxis::flat ? size(extent(root, fusion::kC)) : 1;
        std::vector<Value> values;
        for (const Member &member : group_.members) {
            values.push_back(member.is_loaded ? load(member) : compute(member, values));
        }
        kernel_.has_own_schedule =
            std::ranges::count(group_.members, Access::whole, &Member::access) > 0;
        const Func value = values.back().image().at;
        const TensorLayout form = form_of(root);
        if (kernel_.has_own_schedule) {
            kernel_.knobs.scheduler.clear();
            kernel_.signature.output(value, form.storage, {}, form.channels);
        } else {
            const StagedOutput output(value);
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
            kernel_.signature.output(output.result, form.storage,
                                     cpu::streaming_of(kernel_.knobs, target_), form.channels);
            std::copy_n(estimates_of(root).begin(), 3, kernel_.size.begin());
        }
        add_tensor(root, form);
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
    void schedule_on_cpu(const StagedOutput &output, const GroupKnobs &knobs) {
        const cpu::Tiled tiled = cpu::schedule_tiles(
            output, {form_, form_of(group_.root()).channels, group_.halo}, knobs, target_);
        kernel_.knobs = tiled.knobs;
        kernel_.stages = tiled.stages;
        kernel_.tile = {tiled.knobs.tile_width, tiled.knobs.tile_height, tiled.tile_channels};
    }

    void schedule_on_device(const StagedOutput &output, const GroupKnobs &knobs) {
        const Image shape = shape_of(group_.root());
        const gpu::Tiled tiled = gpu::schedule_tiles(output,
                                                     {shape.width, shape.channels,
                                                      ir::make_bool(is_interleaved(group_.root())),
                                                      group_.form == VectorAxis::pixels},
                                                     knobs);
        kernel_.knobs = tiled.knobs;
        kernel_.stages = tiled.stages;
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

    [[nodiscard]] bool is_flat(const Member &member) const {
        return form_ == VectorAxis::flat && !member.is_side_input &&
               graph_[member.node].type.rank > 0;
    }

    [[nodiscard]] TensorLayout form_of(const Member &member) const {
        const TensorType &type = graph_[member.node].type;
        if (is_flat(member)) {
            return {type.type, Storage::planar};
        }
        const Size channels = extent(member, fusion::kC);
        TensorLayout form{type.type, fusion::storage_of(type, member.axis_map),
                          channels.is_known() ? static_cast<int>(channels.value()) : 0};
        if (target_.has_gpu_feature()) {
            form.storage = Storage::any; // Nothing could copy a tensor that lay otherwise.
        } else if (form.storage == Storage::packed &&
                   (form_ != VectorAxis::pixels || form.channels == 0)) {
            form.storage = Storage::interleaved;
        }
        return form;
    }

    [[nodiscard]] std::array<int64_t, 4> estimates_of(const Member &member) const {
        const auto along = [&](int dimension) { return estimate(extent(member, dimension)); };
        const int64_t pixel = is_flat(member) ? along(fusion::kC) : 1;
        return {along(fusion::kX) * pixel, along(fusion::kY),
                is_flat(member) ? 1 : along(fusion::kC), along(fusion::kN)};
    }

    void add_tensor(const Member &member, const TensorLayout &form) {
        kernel_.signature.estimate(estimates_of(member));
        const Storage storage = is_flat(member) ? Storage::packed : form.storage;
        kernel_.arguments.push_back(
            {is_flat(member) ? PlanArgument::Kind::flat_tensor : PlanArgument::Kind::tensor,
             member.node, static_cast<int32_t>(storage), member.axis_map});
    }

    Image shape_of(const Member &member) {
        const Expr width = size(extent(member, fusion::kX));
        return {Func(), is_flat(member) ? width * pixel_ : width, size(extent(member, fusion::kY)),
                is_flat(member) ? 1 : size(extent(member, fusion::kC)),
                size(extent(member, fusion::kN))};
    }

    Value load(const Member &member) {
        const TensorLayout form = form_of(member);
        const Image raw = kernel_.signature.image(message("tensor_{}", kernel_.arguments.size()),
                                                  form.type, form.storage, form.channels);
        add_tensor(member, form);
        is_planar_ = is_planar_ && form.storage == Storage::planar;
        if (member.access == Access::whole) {
            return {raw};
        }
        // Masked loads are for Sylvite's own schedules.
        const Dense dense =
            kernel_.knobs.scheduler.empty()
                ? dense_load(form_, member.access, form.storage, raw.type(), target_)
                : Dense::none;
        const Func loaded = overreadable(raw, dense).at;
        return {shape_of(member).with(loaded)};
    }

    Value compute(const Member &member, const std::vector<Value> &earlier) {
        NodeUse use{graph_,
                    graph_[member.node],
                    member.node,
                    member.axis_map,
                    *this,
                    shape_of(member),
                    pixel_,
                    form_,
                    target_.has_gpu_feature()
                        ? !is_interleaved(member)
                        : is_planar_ && form_of(member).storage == Storage::planar,
                    target_,
                    kernel_.knobs};
        for (const int operand : member.operands) {
            use.operands.push_back(earlier[operand]);
            use.operand_axis_maps.push_back(group_.members[operand].axis_map);
        }
        return value_of(use);
    }

    const language::Graph &graph_;
    const fusion::Group &group_;
    const Halide::Target &target_;
    const std::vector<int64_t> &estimates_;
    VectorAxis form_; // On a device, threads take the place of vectors and need no other.
    GroupKernel kernel_;
    Expr pixel_;
    bool is_planar_ = true;
    std::map<int32_t, Expr> sizes_;
    std::map<NodeId, Expr> params_;
};

} // namespace

std::vector<int64_t> estimate_sizes(const language::Graph &graph,
                                    const std::vector<std::vector<int64_t>> &extents) {
    const std::vector<language::Port> inputs = graph.ports_of(PlanValue::Kind::input);
    const std::vector<fusion::AxisMap> axis_map = fusion::preferred_axis_maps(graph);
    const auto extent = [&](int64_t index, int64_t axis) -> int64_t {
        if (index < std::ssize(extents) && !extents[index].empty()) {
            return extents[index].at(axis);
        }
        constexpr std::array kTypical{3840, 2160, 3, 1};
        // An input is taken to be laid out as the first operator of its rank has it.
        const NodeId input = inputs[index].node;
        const auto call = std::ranges::find_if(graph.nodes, [&](const Node &node) {
            return node.call != nullptr && node.type.rank == graph[input].type.rank;
        });
        const auto model = call != graph.nodes.end() ? call - graph.nodes.begin() : input;
        return kTypical.at(fusion::dimension_of(axis_map[model], static_cast<int>(axis)));
    };
    return formula_values(graph.symbols->all(), extent, &Symbol::formula);
}

GroupKernel define_group(const language::Graph &graph, const fusion::Group &group,
                         const GroupKnobs &knobs, const Halide::Target &target,
                         const std::vector<int64_t> &estimates) {
    if (!target.has_gpu_feature() || !knobs.scheduler.empty()) {
        return GroupBuilder(graph, group, target, estimates).run(knobs);
    }
    // Shared memory must do for any sizes, and a small one would hide how much a tile can need.
    const std::vector large(graph.ports.size(), std::vector<int64_t>(kMaxPipelineRank, 16411));
    return GroupBuilder(graph, group, target, estimate_sizes(graph, large)).run(knobs);
}

} // namespace sylvite::aot
