// Slices, transposition and concatenation, with NumPy's meanings.
#include "generators/graph/arithmetic.h"
#include "generators/graph/builder.h"
#include "runtime/core/view.h"

namespace sylvite::language {
namespace {

using Kind = IndexEntry::Kind;

// Only a literal does. A bound that follows from free sizes must not be negative.
bool counts_from_end(const Size &position) {
    require(position.is_known() ? Condition{1} : position >= 0,
            "a slice's bound is {}, but one that is made of sizes cannot be negative", position);
    return position.is_known() && position.value() < 0;
}

// Gives where the slice starts, and its extent. Ends past the tensor are cut short.
std::pair<Size, Size> resolve(const IndexEntry &entry, const Size &size) {
    const auto from_end = [&](const Size &position) {
        return counts_from_end(position) ? size + position : position;
    };
    if (entry.step > 0) {
        const Size start = entry.start.value_or(0);
        const Size first = counts_from_end(start) ? max(size + start, 0) : start;
        const Size end = entry.stop ? min(from_end(*entry.stop), size) : size;
        return {first, ceil_div(end - first, entry.step)};
    }
    const Size first = min(from_end(entry.start.value_or(-1)), size - 1);
    const Size end = entry.stop ? max(from_end(*entry.stop), -1) : -1;
    return {first, ceil_div(first - end, -entry.step)};
}

void spell_out_ellipsis(std::vector<IndexEntry> &entries, const TensorType &type) {
    const auto count = [&](Kind kind) {
        return std::ranges::count(entries, kind, &IndexEntry::kind);
    };
    const int64_t given = count(Kind::position) + count(Kind::slice);
    require(given <= type.rank, "{} has {} axes, but the index has {}", type, type.rank, given);
    require(count(Kind::ellipsis) <= 1, "an index may have only one ...");
    auto place = std::ranges::find(entries, Kind::ellipsis, &IndexEntry::kind);
    if (place != entries.end()) {
        place = entries.erase(place);
    }
    entries.insert(place, type.rank - given, {Kind::slice});
}

} // namespace

NodeId Builder::indexed(NodeId node, std::vector<IndexEntry> entries) {
    node = settled(node);
    const TensorType source = graph_[node].type;
    spell_out_ellipsis(entries, source);
    Node view{.kind = Node::Kind::view, .type = {.type = source.type}, .operands = {node}};
    const auto add_axis = [&](const Size &extent) {
        require(view.type.rank < kMaxPipelineRank, "the result has more than the limit of {} axes",
                kMaxPipelineRank);
        view.type.extents[view.type.rank] = extent;
        return view.type.rank++;
    };
    for (const IndexEntry &entry : entries) {
        const size_t axis = view.slices.size();
        const Size &size = source.extents[axis];
        if (entry.kind == Kind::new_axis) {
            add_axis(1);
        } else if (entry.kind == Kind::position && !entry.start.value_or(0).is_known()) {
            require(size >= 1, "axis {} of {} is empty", axis, source);
            view.slices.push_back({max(min(entry.start.value_or(0), size - 1), 0)});
        } else if (entry.kind == Kind::position) {
            const int64_t position = entry.start.value_or(0).value();
            require(size >= (position < 0 ? -position : position + 1),
                    "the index {} is outside axis {} of {}", position, axis, source);
            view.slices.push_back({position < 0 ? size + position : position});
        } else {
            require(entry.step != 0 && std::abs(entry.step) <= kMaxStep,
                    "the step is {}, but must be from 1 to {} either way", entry.step, kMaxStep);
            const auto [start, extent] = resolve(entry, size);
            if (entry.start || entry.stop) {
                require(extent >= 1, "the slice leaves nothing of axis {} of {}", axis, source);
            }
            // A slice of one is known to be so whatever the size, and can therefore broadcast.
            const bool is_one =
                entry.step > 0 && (entry.stop.value_or(0) - entry.start.value_or(0)).is(1);
            view.slices.push_back({start, entry.step, add_axis(is_one ? 1 : extent)});
        }
    }
    return add(view);
}

NodeId Builder::transposed(NodeId node, const std::vector<int64_t> &axes) {
    node = settled(node);
    const TensorType source = graph_[node].type;
    constexpr std::string_view kNotAnOrder = "axes is {}, but must name each axis of {} once";
    require(std::ssize(axes) == source.rank, kNotAnOrder, axes, source);
    Node view{.kind = Node::Kind::view, .type = source, .operands = {node}};
    view.slices.resize(source.rank);
    for (int i = 0; i < source.rank; ++i) {
        const int axis = axis_number(axes[i], source);
        require(view.slices[axis].axis < 0, kNotAnOrder, axes, source);
        view.slices[axis].axis = i;
        view.type.extents[i] = source.extents[axis];
    }
    return add(view);
}

NodeId Builder::concatenated(std::vector<NodeId> parts, int64_t axis) {
    constexpr size_t kMostParts = 64;
    require(parts.size() <= kMostParts, "it joins {} tensors, but the limit is {}", parts.size(),
            kMostParts);
    const TensorType first = graph_[parts[0]].type;
    Node joined{.kind = Node::Kind::concat, .type = first, .axis = axis_number(axis, first)};
    joined.type.type = common_type(graph_, parts);
    Size &length = joined.type.extents[joined.axis] = 0;
    for (NodeId &part : parts) {
        const TensorType type = graph_[part].type;
        require(type.rank == first.rank, "{} and {} have different ranks", first, type);
        for (int i = 0; i < type.rank; ++i) {
            Size &extent = joined.type.extents[i];
            extent = i == joined.axis ? extent + type.extents[i]
                                      : matched(extent, type.extents[i], first, type);
        }
        part = converted(part, joined.type.type);
    }
    require_supported(length <= kMaxExtent, "the result is {}, but the limit on an extent is {}",
                      joined.type, kMaxExtent);
    joined.operands = std::move(parts);
    return add(joined);
}

Node Builder::whole_view(NodeId node, const TensorType &type) const {
    Node view{.kind = Node::Kind::view, .type = type, .operands = {node}};
    const int rank = graph_[node].type.rank;
    for (int axis = 0; axis < rank; ++axis) {
        view.slices.push_back({.start = 0, .axis = axis + type.rank - rank});
    }
    return view;
}

} // namespace sylvite::language
