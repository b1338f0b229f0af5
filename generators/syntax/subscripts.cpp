// Brackets after a value pick an item of a list, read one element, slice a tensor, or gather from
// it by tensors of indices.
#include "generators/graph/arithmetic.h"
#include "generators/graph/tensor_functions.h"
#include "generators/syntax/evaluate.h"

namespace sylvite::language {
namespace {

// A slice, an ellipsis and None are no values.
bool has_value(const Expression &entry) {
    return entry.kind != Expression::Kind::slice && entry.kind != Expression::Kind::ellipsis &&
           (entry.kind != Expression::Kind::name || entry.name.text != "None");
}

constexpr std::string_view kFloatIndex =
    "an index must be an integer: round it with floor, or interpolate with sample";

} // namespace

Bound Evaluator::subscript(const Expression &written) {
    Bound base = value(written.operands[0]);
    const std::span<const Expression> parts = std::span(written.operands).subspan(1);
    const Mode inside{.arithmetic = Arithmetic::integers,
                      .is_in_definition = mode_.is_in_definition};
    std::vector<std::optional<Bound>> entries;
    for (const Expression &entry : parts) {
        entries.push_back(has_value(entry) ? std::optional(value_in(inside, entry)) : std::nullopt);
    }
    const auto are_all = [&](const auto &test) {
        return std::ranges::all_of(entries,
                                   [&](const auto &entry) { return entry && test(*entry); });
    };
    if (const auto *list = std::get_if<List>(&base); list != nullptr && entries.size() == 1) {
        if (const std::optional<Bound> &index = entries[0]; index && is_number(*index)) {
            return item_at(*list, parts[0], *index);
        }
    }
    const bool are_constants = are_all([&](const Bound &entry) {
        return std::holds_alternative<Constant>(entry) && as_size(entry).has_value();
    });
    std::optional<Constant> picked;
    if (const auto *constant = std::get_if<Constant>(&base);
        constant != nullptr && are_constants && entries.size() <= constant->shape.size()) {
        picked = *constant;
        for (size_t axis = 0; axis < entries.size(); ++axis) {
            const TermId index =
                index_term(entries[axis].value_or(Bound()), parts[axis], picked->shape[0], axis);
            picked = item_of(*picked, static_cast<int64_t>(builder_.terms[index].number));
        }
        if (!mode_.is_eager) {
            return *picked;
        }
    }
    const NodeId node = node_of(base, written.operands[0].name);
    const TensorType type = builder_[node].type;
    const bool are_numbers = are_all([&](const Bound &entry) { return is_number(entry); });
    const bool has_elements = std::ranges::any_of(entries, [&](const auto &entry) {
        return entry && std::holds_alternative<Element>(*entry) &&
               !builder_.terms[std::get<Element>(*entry).term].variables.empty();
    });
    const bool is_extended = std::holds_alternative<WholeTensor>(base) &&
                             std::get<WholeTensor>(base).extension.border != Border::replicate;
    if (are_numbers && std::ssize(entries) == type.rank &&
        (!are_constants || mode_.is_in_definition || is_extended)) {
        std::vector<TermId> indices;
        for (size_t axis = 0; axis < entries.size(); ++axis) {
            indices.push_back(
                index_term(entries[axis].value_or(Bound()), parts[axis], type.extents[axis], axis));
        }
        return Element{at(written.name, "index", [&] { return read(base, node, indices); })};
    }
    if (has_elements) {
        wants_unrolling_ = true;
        source_.fail(written.name.span,
                     "an element of {} takes a whole number for each of its {} axes", type,
                     type.rank);
    }
    const NodeId result = gathered(
        WholeTensor{node, is_extended ? std::get<WholeTensor>(base).extension : Extension()},
        written, entries);
    if (picked) {
        picked->node = result;
        return *picked;
    }
    return WholeTensor{result};
}

// An index that is not known chooses between the items, which must then be elements.
Bound Evaluator::item_at(const List &list, const Expression &written, const Bound &index) {
    const int64_t count = std::ssize(list.items);
    const TermId position = index_term(index, written, count, 0);
    if (builder_.terms[position].kind == Term::Kind::number) {
        return list.items.at(std::clamp<int64_t>(
            static_cast<int64_t>(builder_.terms[position].number), 0, count - 1));
    }
    Bound chosen = list.items.back();
    for (int64_t i = count - 2; i >= 0; --i) {
        const Bound is_early =
            apply(written.name, Function::less_equal, {Element{position}, Constant::whole(i)});
        chosen = apply(written.name, Function::select, {is_early, list.items[i], chosen});
    }
    return chosen;
}

TermId Evaluator::index_term(const Bound &index, const Expression &written, const Size &extent,
                             size_t axis) {
    const std::optional<Size> size = as_size(index);
    if (!size && !is_integral(index)) {
        source_.fail(written.name.span, kFloatIndex);
    }
    if (extent.is(0)) {
        source_.fail(written.name.span, "there is nothing here to index");
    }
    if (!size || !std::holds_alternative<Constant>(index)) {
        return term_of(index, written.name);
    }
    const int64_t position = size->value();
    return at(written.name, "index", [&] {
        require(extent >= (position < 0 ? -position : position + 1),
                "the index {} is outside axis {}, whose extent is {}", position, axis, extent);
        return builder_.terms.size(position < 0 ? extent + position : position);
    });
}

TermId Evaluator::read(const Bound &tensor, NodeId node, const std::vector<TermId> &indices) {
    Terms &terms = builder_.terms;
    const auto *whole = std::get_if<WholeTensor>(&tensor);
    if (whole == nullptr || !whole->outside) {
        return builder_.element_of(node, indices, whole != nullptr ? whole->extension : Extension(),
                                   is_integral(tensor));
    }
    TermId is_inside = terms.whole(1);
    for (size_t axis = 0; axis < indices.size(); ++axis) {
        is_inside = terms.both(
            is_inside, terms.is_within(indices[axis], Size(builder_[node].type.extents[axis])));
    }
    return terms.apply(Function::select, {is_inside, builder_.element_of(node, indices),
                                          terms.converted(builder_.element_of(*whole->outside, {}),
                                                          builder_[node].type.type)});
}

IndexEntry Evaluator::index_entry(const Expression &written, const std::optional<Bound> &value) {
    const auto position = [&](const Bound &bound, const Expression &place) {
        const std::optional<Size> size = as_size(bound);
        if (!size || (size->is_known() && std::abs(size->value()) > kMaxExtent)) {
            source_.fail(place.name.span,
                         "this must be a whole number within 2^30 of 0, or a size");
        }
        return *size;
    };
    if (value) {
        return {IndexEntry::Kind::position, position(*value, written)};
    }
    if (written.kind != Expression::Kind::slice) {
        return {written.kind == Expression::Kind::ellipsis ? IndexEntry::Kind::ellipsis
                                                           : IndexEntry::Kind::new_axis};
    }
    const auto is_given = [&](size_t i) {
        return written.operands[i].kind != Expression::Kind::omitted;
    };
    const auto bound = [&](size_t i) {
        const Expression &part = written.operands[i];
        return is_given(i)
                   ? std::optional(position(value_in({.division = Division::of_sizes}, part), part))
                   : std::nullopt;
    };
    return {IndexEntry::Kind::slice, bound(0), bound(1),
            is_given(2) ? whole_number(written.operands[2]) : 1};
}

// The slices are taken first, and leave whole the axes that tensors then index.
NodeId Evaluator::gathered(const Bound &tensor, const Expression &written,
                           const std::vector<std::optional<Bound>> &entries) {
    const auto &whole = std::get<WholeTensor>(tensor);
    const std::span<const Expression> parts = std::span(written.operands).subspan(1);
    const auto is_array = [&](const std::optional<Bound> &entry) {
        return entry && !as_size(*entry) &&
               !(is_number(*entry) && std::holds_alternative<Constant>(*entry));
    };
    const bool has_arrays = std::ranges::any_of(entries, is_array);
    std::vector<IndexEntry> slices;
    for (size_t i = 0; i < entries.size(); ++i) {
        slices.push_back(has_arrays && entries[i] ? IndexEntry{IndexEntry::Kind::slice}
                                                  : index_entry(parts[i], entries[i]));
    }
    const bool takes_all =
        has_arrays &&
        std::ranges::all_of(parts,
                            [](const Expression &part) {
                                return has_value(part) || part.kind == Expression::Kind::ellipsis;
                            }) &&
        std::ranges::count_if(parts, has_value) <= builder_[whole.node].type.rank;
    const NodeId view =
        takes_all ? whole.node
                  : at(written.name, "slice", [&] { return builder_.indexed(whole.node, slices); });
    if (!has_arrays) {
        return view;
    }
    const TensorType type = builder_[view].type;
    std::map<int, NodeId> indices;
    std::vector<int64_t> listed; // A short list of constants is quicker as slices side by side.
    int axis = 0;
    for (size_t i = 0; i < entries.size(); ++i) {
        const bool is_ellipsis = parts[i].kind == Expression::Kind::ellipsis;
        if (std::optional<Bound> index = entries[i]) {
            if (!is_integral(*index) && !as_size(*index) && !std::holds_alternative<List>(*index)) {
                source_.fail(parts[i].name.span, kFloatIndex);
            }
            const Size &extent = type.extents.at(axis);
            if (const auto *constant = std::get_if<Constant>(&*index)) {
                const Scoped lazy(mode_.is_eager, false);
                const Bound is_negative =
                    apply(parts[i].name, Function::less, {*index, Constant::whole(0)});
                const bool is_listed = constant->shape.size() == 1 && constant->shape[0] <= 8;
                if (std::ranges::min(constant->values) < 0) {
                    const Bound from_end =
                        apply(parts[i].name, Function::add, {*index, bound_of(extent)});
                    index = apply(parts[i].name, Function::select, {is_negative, from_end, *index});
                }
                if (is_listed && extent.is_known() && whole.extension.border == Border::replicate) {
                    for (const double entry : std::get<Constant>(*index).values) {
                        listed.push_back(std::clamp<int64_t>(static_cast<int64_t>(entry), 0,
                                                             extent.value() - 1));
                    }
                }
            }
            indices[axis] = node_of(*index, parts[i].name);
        }
        axis += is_ellipsis ? type.rank - static_cast<int>(entries.size()) + 1 : 1;
    }
    return at(written.name, "index", [&] {
        const int first = indices.begin()->first;
        if (indices.size() > 1 || listed.empty()) {
            return taken(builder_, view, indices,
                         indices.rbegin()->first - first + 1 == std::ssize(indices),
                         whole.extension);
        }
        std::vector<NodeId> picked;
        for (const int64_t position : listed) {
            std::vector one(first, IndexEntry{IndexEntry::Kind::slice});
            one.push_back({IndexEntry::Kind::slice, position, position + 1});
            picked.push_back(builder_.indexed(view, one));
        }
        return builder_.concatenated(picked, first);
    });
}

Bound Evaluator::sample(const Expression &call) {
    if (call.operands.empty() || !call.keywords.empty()) {
        source_.fail(call.name.span,
                     "sample takes a tensor and a position for each axis, as in sample(t, y, x)");
    }
    const Bound tensor = value(call.operands[0]);
    const NodeId node = node_of(tensor, call.operands[0].name);
    const TensorType type = builder_[node].type;
    if (std::ssize(call.operands) != type.rank + 1) {
        source_.fail(call.name.span, "{} has {} axes, but sample is given {} positions", type,
                     type.rank, call.operands.size() - 1);
    }
    std::vector<TermId> positions;
    for (const Expression &written : std::span(call.operands).subspan(1)) {
        const Bound position =
            value_in({.arithmetic = Arithmetic::integers, .is_in_definition = true}, written);
        positions.push_back(
            is_integral(position)
                ? index_term(position, written, type.extents[positions.size()], positions.size())
                : term_of(position, written.name));
    }
    return Element{at(call.name, "sample", [&] {
        return builder_.terms.sampled(positions, [&](const std::vector<TermId> &indices) {
            return read(tensor, node, indices);
        });
    })};
}

} // namespace sylvite::language
