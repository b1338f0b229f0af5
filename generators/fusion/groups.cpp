#include "generators/fusion/groups.h"

#include "generators/fusion/definition_reads.h"

namespace sylvite::fusion {
namespace {

using Kind = Node::Kind;

// Halide's time on one kernel grows faster than its size, so these bound every group.
constexpr int kMostMembers = 96;
constexpr int kMostStencilsInRow = 12;
constexpr int kMostInFrame = 24;

// Where no cost decides: past these, a tile would be mostly margin.
constexpr int64_t kWidestHalo = 48;
constexpr int kUsualStencilsInRow = 6;

// A node's uses share one stage if they are in the same group and frame, and in the same roles. A
// frame is a system of coordinates: reading far away starts a new one, and so does reading at
// another scale, unless that is a small whole number.
struct Context {
    static constexpr std::array kOwnScale{2, 2};
    static constexpr std::array kPhases{1, 1};

    NodeId group, frame;
    AxisMap axis_map;
    // Two steps along the root's x and y are this many of the node's.
    std::array<int, 2> scale = kOwnScale;

    friend auto operator<=>(const Context &, const Context &) = default;
};

struct Use {
    Access access = Access::stencil;
    int64_t halo = 0; // From the root.
    int stencils = 0;
    bool is_side_input = false;
};

bool is_pointwise(const Read &read) {
    return read.access == Access::stencil && read.halo == 0;
}

// One node's own share of Fuser::work_.
int work_of(const Node &node) {
    switch (node.kind) {
    case Kind::definition:
        return has_stages(node) ? 100
                                : static_cast<int>(std::ranges::count_if(
                                      node.definition->terms, [](const language::Term &term) {
                                          return term.kind == language::Term::Kind::function ||
                                                 term.kind == language::Term::Kind::reduction;
                                      }));
    case Kind::input:
    case Kind::param:
    case Kind::constant:
        return 0;
    case Kind::elementwise:
    case Kind::view:
        return 1;
    case Kind::scatter:
    case Kind::concat:
    case Kind::sum:
    case Kind::call:
    case Kind::adjoint:
    case Kind::accumulation:
    case Kind::scan:
    case Kind::fold:
        return 100;
    }
    language::fail_unhandled();
}

class Fuser {
public:
    Fuser(const Graph &graph, const Cuts &cuts)
        : graph_(graph), cuts_(cuts), preferred_(preferred_axis_maps(graph)),
          uses_(graph.nodes.size()), is_stored_(graph.nodes.size()) {
        for (const Node &node : graph.nodes) {
            int work = std::min(work_of(node), 100);
            bool has_tensors =
                node.kind == Kind::input ||
                (node.definition != nullptr && (node.type.rank > 0 || has_stages(node)));
            for (const NodeId operand : node.operands) {
                // What a reduction leaves, such as a mean, is stored and is not computed again.
                const bool is_summary =
                    work_[operand] == 100 && graph[operand].type.rank < std::min(node.type.rank, 2);
                work = std::min(work + (is_summary ? 0 : work_[operand]), 100);
                has_tensors = has_tensors || has_tensors_[operand];
            }
            work_.push_back(work);
            has_tensors_.push_back(has_tensors);
        }
        for (const language::Port &output : graph.ports_of(PlanValue::Kind::output)) {
            is_stored_[output.node] = true;
        }
    }

    Fusion run() {
        for (auto id = static_cast<NodeId>(uses_.size()) - 1; id >= 0; --id) {
            if (!graph_[id].is_leaf()) {
                place(id);
            }
        }
        for (NodeId id = 0; id < std::ssize(uses_); ++id) {
            if (is_stored_[id]) {
                Group &group = fusion_.groups.emplace_back();
                std::map<std::pair<NodeId, Context>, int> members;
                for (const NodeId result : results_[id]) {
                    const int member = add_member(group, result, own_context(id), {}, members);
                    group.members[member].is_result = true;
                }
                group.vector_axis = vector_axis_of(group);
            }
        }
        return fusion_;
    }

private:
    static constexpr NodeId kOwnFrame = -1;

    [[nodiscard]] Context own_context(NodeId root) const {
        return {root, kOwnFrame, preferred_[root]};
    }

    // The last stage of a kernel takes each phase of its columns and rows by itself, and so knows
    // which image of the batch each comes from.
    [[nodiscard]] bool has_phases(NodeId id, const Context &context, const Use &use) const {
        const Node &node = graph_[id];
        return cuts_.fuses_strides && node.kind == Kind::call &&
               node.call->op == &describe::batch_to_space() &&
               node.call->integer("block_height").is(2) &&
               node.call->integer("block_width").is(2) &&
               extent_of(node.type, context.axis_map, kN).is(1) && use.stencils == 0 &&
               context.frame == kOwnFrame && context.scale == Context::kOwnScale;
    }

    [[nodiscard]] std::vector<Read> reads(NodeId id, const Context &context, const Use &use) const {
        const AxisMap &axis_map = context.axis_map;
        std::vector<Read> found = reads_of(graph_, graph_[id], axis_map, preferred_);
        if (cuts_.fuses_strides && context.frame == kOwnFrame &&
            std::ranges::max(context.scale) <= Context::kOwnScale[0] * 2) {
            for (size_t i = 0; i < found.size(); ++i) {
                const Read read =
                    strided_read(graph_, graph_[id], axis_map, preferred_, i).value_or(found[i]);
                const bool divides = context.scale[kX] % read.divisors[kX] == 0 &&
                                     context.scale[kY] % read.divisors[kY] == 0;
                found[i] = divides ? read : found[i];
            }
        }
        const bool joins_phases = context.scale == Context::kPhases &&
                                  graph_[id].kind == Kind::concat &&
                                  graph_[id].axis == axis_map[kN];
        for (size_t i = 0; i < found.size(); ++i) {
            if (joins_phases || has_phases(id, context, use)) {
                found[i].access = Access::stencil;
            }
            // A row or a column that repeats across the image would be made again for every tile.
            // One pixel that takes little making is made once for each of them.
            const NodeId operand = graph_[id].operands[i];
            const auto is_one = [&](int dimension) {
                return extent_of(graph_[operand].type, found[i].axis_map, dimension).is(1);
            };
            const bool may_repeat =
                (graph_[id].kind == Kind::elementwise || graph_[id].definition != nullptr ||
                 graph_[id].kind == Kind::scan) &&
                found[i].access < Access::distant;
            const bool is_trivial = is_one(kX) && is_one(kY) && work_[operand] <= 8;
            for (const int dimension : {kX, kY}) {
                if (may_repeat && has_tensors_[operand] && !is_trivial && is_one(dimension) &&
                    !extent_of(graph_[id].type, axis_map, dimension).is(1)) {
                    found[i].access = Access::distant;
                }
            }
        }
        return found;
    }

    // Calls visit(operand, its context, its use) for each operand of `id`.
    template <typename Visit>
    void for_operands(NodeId id, const Context &context, const Use &use, const Visit &visit) const {
        const std::vector<Read> found = reads(id, context, use);
        for (size_t i = 0; i < found.size(); ++i) {
            const Read &read = found[i];
            const bool same_frame = read.access == Access::stencil;
            const std::array scale =
                has_phases(id, context, use)
                    ? Context::kPhases
                    : std::array{context.scale[kX] * read.steps[kX] / read.divisors[kX],
                                 context.scale[kY] * read.steps[kY] / read.divisors[kY]};
            visit(graph_[id].operands[i],
                  Context{context.group, same_frame ? context.frame : id, read.axis_map,
                          same_frame ? scale : Context::kOwnScale},
                  Use{.access = read.access,
                      .halo = use.halo + read.halo,
                      .stencils = use.stencils + (read.halo > 0 ? 1 : 0),
                      .is_side_input = read.is_side_input});
        }
    }

    [[nodiscard]] bool can_fuse(NodeId id, const Context &context, const Use &use) {
        const Node &node = graph_[id];
        if (use.access > Access::scaled || use.stencils >= kMostStencilsInRow ||
            sizes_[context.group] >= kMostMembers || node.kind == Kind::sum ||
            node.has_own_loops() ||
            (has_stages(node) &&
             (context.frame != kOwnFrame || context.axis_map != preferred_[id])) ||
            (node.call != nullptr && context.axis_map != preferred_[id])) {
            return false;
        }
        const bool own_frame = context.frame == kOwnFrame;
        // A scaled read makes its operand again for each tap, so that must have no stages.
        return (own_frame || frame_sizes_[context.frame] < kMostInFrame) &&
               std::ranges::all_of(reads(id, context, use), [&](const Read &read) {
                   const bool is_shift =
                       node.call == nullptr && read.access == Access::stencil && use.stencils < 2;
                   return own_frame
                              ? read.access != Access::whole
                              : is_pointwise(read) || is_shift || read.access == Access::gather;
               });
    }

    [[nodiscard]] bool is_better_stored(NodeId id) const {
        // Behind a stencil its shuffles would be repeated in every margin, and in narrow vectors.
        const Node &node = graph_[id];
        const bool unpacks_bytes = node.kind == Kind::call && node.type.type == ElementType::u8 &&
                                   node.call->traits.flat == FlatUse::never &&
                                   node.call->traits.access(0) == Access::stencil &&
                                   storage_of(graph_[node.operands[0]].type,
                                              preferred_[node.operands[0]]) == Storage::packed;
        return std::ranges::any_of(uses_[id], [&](const auto &entry) {
            const Use &use = entry.second;
            return work_[id] > 1 && (use.halo >= (unpacks_bytes ? 2 : kWidestHalo) ||
                                     use.stencils >= kUsualStencilsInRow);
        });
    }

    // An output is written by its partner's kernel if no other kernel reads it.
    bool joins_partner(NodeId id) {
        const auto partner = cuts_.partners.find(id);
        if (partner == cuts_.partners.end()) {
            return false;
        }
        const NodeId root = partner->second;
        const Context context = own_context(root);
        std::map<Context, Use> uses = uses_[id];
        const Use &use = uses[context];
        if (uses.size() > 1 || preferred_[id] != preferred_[root] || !can_fuse(id, context, use) ||
            !can_fuse(root, context, {})) {
            return false;
        }
        uses_[id] = uses;
        is_stored_[id] = false;
        results_[root].insert(id);
        return true;
    }

    void choose_storage(NodeId id) {
        std::map<Context, Use> &uses = uses_[id];
        constexpr int kCheapToRepeat = 3;
        const bool may_fuse = !is_stored_[id] &&
                              (uses.size() <= 1 || work_[id] <= kCheapToRepeat) &&
                              std::ranges::all_of(uses, [&](const auto &use) {
                                  return can_fuse(id, use.first, use.second);
                              });
        is_stored_[id] = !may_fuse;
        if (may_fuse && !uses.empty() && has_tensors_[id]) {
            is_stored_[id] = cuts_.stored ? cuts_.stored->contains(id) : is_better_stored(id);
            (is_stored_[id] ? fusion_.stored : fusion_.fused).insert(id);
        }
        if (is_stored_[id]) {
            uses = {{own_context(id), {}}};
            results_[id] = {id};
        }
    }

    void place(NodeId id) {
        if (!joins_partner(id)) {
            choose_storage(id);
        }
        for (const auto &[context, use] : uses_[id]) {
            ++sizes_[context.group];
            ++frame_sizes_[context.frame];
            for_operands(id, context, use,
                         [&](NodeId operand, const Context &inner, const Use &next) {
                             Use &merged = uses_[operand][inner];
                             merged = {std::max(merged.access, next.access),
                                       std::max(merged.halo, next.halo),
                                       std::max(merged.stencils, next.stencils)};
                         });
        }
    }

    int add_member(Group &group, NodeId id, const Context &context, const Use &use,
                   std::map<std::pair<NodeId, Context>, int> &members) const {
        if (const auto known = members.find({id, context}); known != members.end()) {
            return known->second;
        }
        Member member{.node = id,
                      .axis_map = context.axis_map,
                      .is_loaded =
                          graph_[id].kind == Kind::input || (is_stored_[id] && id != context.group),
                      .access = use.access,
                      .is_side_input = use.is_side_input};
        if (!member.is_loaded) {
            const auto own = uses_[id].find(context);
            const Use &merged = own != uses_[id].end() ? own->second : use;
            member.is_flat = std::ranges::all_of(reads(id, context, merged), &Read::is_flat) &&
                             is_shift_invariant(graph_[id], context.axis_map, kX) &&
                             is_shift_invariant(graph_[id], context.axis_map, kC) &&
                             graph_[id].kind != Kind::accumulation;
            member.is_local =
                std::ranges::all_of(
                    reads_of(graph_, graph_[id], context.axis_map, preferred_),
                    [](const Read &read) { return read.access == Access::stencil; }) &&
                is_shift_invariant(graph_[id], context.axis_map, kY) &&
                graph_[id].kind != Kind::fold;
            for_operands(
                id, context, merged, [&](NodeId operand, const Context &inner, const Use &next) {
                    group.halo = std::max(group.halo, next.halo);
                    member.operands.push_back(add_member(group, operand, inner, next, members));
                });
        }
        group.members.push_back(member);
        return members[{id, context}] = static_cast<int>(group.members.size()) - 1;
    }

    [[nodiscard]] bool takes_flat_rows(const Group &group, const Member &member) const {
        const Node &node = graph_[member.node];
        if (node.type.rank == 0 || member.is_side_input) {
            return true;
        }
        const Size channels = extent_of(graph_[group.root().node].type, group.root().axis_map, kC);
        const bool is_one_column = extent_of(node.type, member.axis_map, kX).is(1);
        if (!has_tensors_[member.node] && (node.is_leaf() || node.kind == Kind::elementwise)) {
            return is_one_column && (extent_of(node.type, member.axis_map, kY) *
                                     extent_of(node.type, member.axis_map, kN))
                                        .is(1);
        }
        if (is_one_pixel(graph_, member) && &member != &group.root()) {
            return true;
        }
        if (!extent_of(node.type, member.axis_map, kC).is(channels) || is_one_column) {
            return false;
        }
        const bool may_repeat =
            node.kind == Kind::elementwise || node.kind == Kind::scan || node.definition != nullptr;
        if (!may_repeat && std::ranges::any_of(member.operands, [&](int operand) {
                return !group.members[operand].is_side_input &&
                       is_one_pixel(graph_, group.members[operand]);
            })) {
            return false;
        }
        return member.is_loaded ? storage_of(node.type, member.axis_map) == Storage::packed
                                : member.is_flat;
    }

    [[nodiscard]] VectorAxis vector_axis_of(const Group &group) const {
        const auto channels = [&](const Member &member) {
            return extent_of(graph_[member.node].type, member.axis_map, kC);
        };
        const auto storage = [&](const Member &member) {
            return storage_of(graph_[member.node].type, member.axis_map);
        };
        const Member &root = group.root();
        const bool is_whole =
            !root.operands.empty() && group.members[root.operands[0]].access == Access::whole;
        // In flat rows, a tile's margins would be much of its width.
        const bool is_deep =
            (channels(root) >= 16 && channels(root) * group.halo > 128).is_certain();
        if (storage(root) == Storage::packed && !is_deep &&
            std::ranges::all_of(group.members,
                                [&](const Member &m) { return takes_flat_rows(group, m); })) {
            return VectorAxis::flat;
        }
        if (is_whole) {
            return VectorAxis::planes;
        }
        if (!(channels(root) <= 4).is_certain()) {
            return storage(root) >= Storage::interleaved ? VectorAxis::channels
                                                         : VectorAxis::planes;
        }
        const bool shares_pixels = std::ranges::any_of(group.members, [&](const Member &member) {
            const bool in_memory = member.is_loaded || member.is_result;
            return graph_[member.node].type.rank > 0 && !member.is_side_input &&
                   (!channels(member).is(channels(root)) ||
                    (in_memory && storage(member) == Storage::packed));
        });
        return shares_pixels ? VectorAxis::pixels : VectorAxis::planes;
    }

    const Graph &graph_;
    const Cuts &cuts_;
    std::vector<AxisMap> preferred_;
    std::vector<std::map<Context, Use>> uses_;
    std::vector<bool> is_stored_;
    std::vector<int> work_; // Simple operations since the inputs, up to 100.
    std::vector<bool> has_tensors_;
    std::map<NodeId, int> sizes_, frame_sizes_;
    std::map<NodeId, std::set<NodeId>> results_; // By the root of each group.
    Fusion fusion_;
};

} // namespace

Fusion fuse(const Graph &graph, const Cuts &cuts) {
    return Fuser(graph, cuts).run();
}

bool is_one_pixel(const Graph &graph, const Member &member) {
    const TensorType &type = graph[member.node].type;
    return type.rank > 0 && extent_of(type, member.axis_map, kX).is(1) &&
           extent_of(type, member.axis_map, kY).is(1);
}

bool is_local(const Graph &graph, const Group &group) {
    const auto rows = [&](const Member &member) {
        return extent_of(graph[member.node].type, member.axis_map, kY);
    };
    return std::ranges::all_of(group.members, [&](const Member &member) {
        const Kind kind = graph[member.node].kind;
        // Only arithmetic repeats a row, and only a tensor's rows can be told from the others.
        const bool repeats_a_row = std::ranges::any_of(member.operands, [&](int operand) {
            return !rows(group.members[operand]).is(rows(member));
        });
        // A gradient carries what happens at an edge further in than it reads.
        const Node &node = graph[member.node];
        const bool may_be_gradient = !member.is_loaded && node.call != nullptr &&
                                     (kind == Kind::adjoint || node.operands.size() > 1);
        return member.is_local && !member.is_side_input && !may_be_gradient &&
               (kind == Kind::elementwise || !repeats_a_row) &&
               (rows(member).is(1) ||
                (rows(member).is(rows(group.root())) && kind != Kind::constant));
    });
}

std::optional<int64_t> halo_of(const Graph &graph) {
    const std::vector<AxisMap> preferred = preferred_axis_maps(graph);
    // For each node and the roles in which it is read, how far the outputs reach into it.
    std::vector<std::map<AxisMap, int64_t>> halos(graph.nodes.size());
    for (const language::Port &output : graph.ports_of(PlanValue::Kind::output)) {
        halos[output.node][preferred[output.node]] = 0;
    }
    // A tensor of a fixed shape, such as a kernel or a lookup table, is the same for every tile.
    std::vector<bool> is_fixed;
    for (const Node &node : graph.nodes) {
        is_fixed.push_back(
            std::ranges::all_of(node.type.shape(), &Size::is_known) &&
            std::ranges::all_of(node.operands, [&](NodeId id) { return is_fixed[id]; }) &&
            (node.definition == nullptr || node.definition->free_sizes().empty()));
    }
    int64_t widest = 0;
    for (auto id = static_cast<NodeId>(halos.size()) - 1; id >= 0; --id) {
        const Node &node = graph[id];
        for (const auto &[axis_map, halo] : halos[id]) {
            widest = std::max(widest, halo);
            const std::vector<Read> reads = reads_of(graph, node, axis_map, preferred);
            if (!std::ranges::all_of(node.slices, [](const language::Slice &slice) {
                    return slice.start.is_known();
                })) {
                return std::nullopt;
            }
            if (node.definition != nullptr && (!is_shift_invariant(node, axis_map, kX) ||
                                               !is_shift_invariant(node, axis_map, kY) ||
                                               !node.definition->free_sizes().empty())) {
                return std::nullopt;
            }
            for (size_t i = 0; i < reads.size(); ++i) {
                const TensorType &operand = graph[node.operands[i]].type;
                if (is_fixed[node.operands[i]] && !is_fixed[id] &&
                    (operand.rank == 0 ||
                     (node.kind == Kind::definition && reads[i].is_side_input))) {
                    continue;
                }
                for (const int dimension : {kX, kY}) {
                    const Size extent = extent_of(operand, reads[i].axis_map, dimension);
                    const bool repeats =
                        (node.kind == Kind::elementwise || operand.rank == 0) && extent.is(1);
                    if (!repeats && !extent.is(extent_of(node.type, axis_map, dimension))) {
                        return std::nullopt;
                    }
                }
                if (reads[i].access != Access::stencil || node.kind == Kind::fold ||
                    (node.call != nullptr && axis_map != preferred[id])) {
                    return std::nullopt;
                }
                int64_t &further = halos[node.operands[i]][reads[i].axis_map];
                further = std::max(further, halo + reads[i].halo);
            }
        }
    }
    return widest;
}

} // namespace sylvite::fusion
