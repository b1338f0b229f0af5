// A definition runs in parallel and in vectors across the elements of its result. One that reduces
// much to little has too few of those, so it is cut into definitions that have plenty:
//
//   1. Bands of rows are reduced down their columns. A reduction with no rows is first laid out in
//      rows of a fixed length.
//   2. The bands are reduced to one row.
//   3. That row is reduced.
//
// Floats are summed in their own type only within a band, and in f64 after that.
#include "generators/graph/affine.h"
#include "generators/graph/layout_guess.h"
#include "generators/graph/passes/passes.h"
#include "generators/graph/passes/rewrite.h"

namespace sylvite::language {
namespace {

constexpr int64_t kRowsInBand = 64;
// A kernel unrolls this many rows, and so loads and stores its totals only once for them.
constexpr int64_t kRowsAtOnce = 4;
// A few steps for each element of the result take less time than another kernel would.
constexpr double kMostUnsplitSteps = 4096;
// An axis of the result that is this long has enough elements for vectors or for threads.
constexpr double kLongAxis = 64;

class ReductionSplitter {
public:
    ReductionSplitter(Builder &builder, const Node &node)
        : builder_(builder), terms_(builder.terms), outline_(terms_.imported(node)),
          whole_(terms_[outline_.value]), type_(node.type.type), value_(whole_.operands[0]),
          loops_(whole_.operands.begin() + 1, whole_.operands.end()) {}

    std::optional<NodeId> run() {
        if (!choose_axes()) {
            return std::nullopt;
        }
        Partial partial{value_};
        if (whole_.reduction >= Reduction::argmin) {
            partial.position = terms_.flat_position(loops_);
        }
        std::vector<TermId> within = loops_;
        for (const TermId kept : {row_, column_, channel_}) {
            std::erase(within, kept);
        }
        const TermId band = cut_into_bands(partial, within);
        const auto those_reduced = [&](std::vector<TermId> variables) {
            std::erase_if(variables, [&](TermId id) { return id < 0 || is_index(id); });
            return variables;
        };
        partial = stored_over({band, column_, channel_}, reduced_in_band(partial, within));
        if (whole_.reduction == Reduction::sum && !is_integer(type_)) {
            partial.value = terms_.converted(partial.value, ElementType::f64);
        }
        const std::vector<TermId> across = those_reduced({column_, channel_});
        partial = reduced(partial, those_reduced({band}));
        if (band >= 0 && !across.empty()) {
            partial = stored_over({column_, channel_}, partial);
        }
        partial = reduced(partial, across);
        const TermId result = terms_.converted(partial.position.value_or(partial.value), type_);
        return builder_.add_defined(Node::Kind::definition, type_,
                                    {.indices = outline_.indices, .value = result});
    }

private:
    // The extreme or the sum so far, and for an arg-min or arg-max where the extreme is.
    struct Partial {
        TermId value;
        std::optional<TermId> position{};
    };

    [[nodiscard]] bool is_index(TermId id) const {
        return std::ranges::count(outline_.indices, id) > 0;
    }

    [[nodiscard]] double longest(TermId variable) const { return terms_[variable].range.high + 1; }

    // Finds the variables that run along the columns, rows and channels of the largest tensor read.
    bool choose_axes() {
        double steps = 1;
        for (const TermId loop : loops_) {
            steps *= longest(loop);
        }
        std::vector<TermId> along;
        bool has_channels = false;
        std::pair<double, size_t> most{0, 0};
        for (const TermId id : terms_.behind({value_})) {
            const Term read = terms_[id];
            std::vector<TermId> own;
            std::pair<double, size_t> weight{1, read.operands.size()};
            for (size_t axis = 0; axis < read.shape.size(); ++axis) {
                const TermId variable = leading_variable(read.operands[axis]);
                own.push_back(std::ranges::count(own, variable) == 0 ? variable : -1);
                weight.first *= own.back() >= 0 ? longest(variable) : 1;
            }
            if (!own.empty() && weight > most) {
                most = weight;
                along = own;
                // A long last axis behind short ones, as in a histogram, is no set of channels.
                has_channels = looks_channels_last(builder_[read.tensor].type) &&
                               !(read.shape.back() >= 64 && read.shape[read.shape.size() - 2] <= 4)
                                    .is_certain();
            }
        }
        if (has_channels) {
            channel_ = along.back();
            along.pop_back();
        }
        std::erase(along, -1);
        if (along.empty()) {
            // No tensor says which way is dense, so the loops are taken as they are written.
            along = loops_;
            std::erase(along, channel_);
        }
        if (along.empty()) {
            along = {std::exchange(channel_, -1)};
        }
        column_ = along.back();
        const auto outer = std::ranges::find_if(along.rbegin() + 1, along.rend(),
                                                [&](TermId id) { return !is_index(id); });
        row_ = outer != along.rend() ? *outer : -1;
        const auto long_axes = std::ranges::count_if(outline_.indices, [&](TermId id) {
            return id != channel_ && longest(id) >= kLongAxis;
        });
        if (steps <= kMostUnsplitSteps && (is_index(column_) || steps < 4 * kLongAxis)) {
            return false;
        }
        return is_index(column_) ? row_ >= 0 && long_axes < 2
               : row_ >= 0       ? true
                                 : long_axes < 2 && longest(column_) >= 4 * kLongAxis;
    }

    // The longest variable in which `index` is linear, or -1.
    TermId leading_variable(TermId index) {
        const Affine affine = affine_of(terms_, index);
        TermId best = -1;
        for (const auto &[part, step] : affine.steps) {
            const bool is_ours = is_index(part) || std::ranges::count(loops_, part) > 0;
            // Of a long window and the index that it slides with, the index leads.
            const auto rank = [&](TermId id) { return std::pair(longest(id), is_index(id)); };
            best = is_ours && (best < 0 || rank(part) > rank(best)) ? part : best;
        }
        return best;
    }

    // Replaces a loop by `position`, which may pass its end. Such steps must change nothing.
    void replace(Partial &partial, TermId loop, TermId position) {
        const TermId is_real =
            terms_.apply(Function::less, {position, terms_.size(Size(terms_[loop].size))});
        const bool is_least =
            whole_.reduction == Reduction::min || whole_.reduction == Reduction::argmin;
        const Term value = terms_[partial.value];
        const double farthest = std::clamp(is_least ? value.range.high : value.range.low, -0x1p63,
                                           std::nextafter(0x1p63, 0));
        const TermId neutral = whole_.reduction == Reduction::sum ? terms_.whole(0)
                               : is_integer(value.type)
                                   ? terms_.whole(static_cast<int64_t>(farthest))
                                   : terms_.real(is_least ? HUGE_VAL : -HUGE_VAL);
        const Substitution moved{{loop, position}};
        partial.value = terms_.apply(Function::select,
                                     {is_real, terms_.substituted(partial.value, moved), neutral});
        if (partial.position) {
            const TermId own = terms_.substituted(*partial.position, moved);
            partial.position = terms_.apply(Function::select, {is_real, own, nowhere()});
        }
    }

    // It is past every position.
    TermId nowhere() {
        return terms_.whole(
            static_cast<int64_t>(std::min<double>(whole_.range.high + 1, kMaxWork)));
    }

    // Adds the loop over a band's rows to `within`. Returns the variable that counts the bands, or
    // -1 where the result has rows of its own.
    TermId cut_into_bands(Partial &partial, std::vector<TermId> &within) {
        const bool has_rows = std::ranges::any_of(outline_.indices, [&](TermId id) {
            return id != channel_ && longest(id) >= kLongAxis;
        });
        const int64_t length = has_rows ? 64 : 1024;
        const Size rows = row_ >= 0 ? terms_[row_].size : ceil_div(terms_[column_].size, length);
        const Size bands = row_ < 0 && has_rows ? 1 : max(ceil_div(rows, kRowsInBand), 1);
        const Size rounds =
            bands.is(1) ? ceil_div(rows, kRowsAtOnce)
                        : min(ceil_div(rows, bands * kRowsAtOnce), kRowsInBand / kRowsAtOnce);
        const Size height = rounds * kRowsAtOnce;
        const TermId band = bands.is(1) ? -1 : terms_.variable(bands);
        const std::vector<TermId> steps =
            terms_.variables(std::array<Size, 2>{rounds, kRowsAtOnce});
        within.insert(within.end(), steps.begin(), steps.end());
        TermId row = terms_.flat_position(steps);
        if (band >= 0) {
            row = terms_.plus(terms_.times(band, terms_.size(height)), row);
        }
        if (row_ >= 0) {
            replace(partial, row_, row);
        } else {
            const TermId along = std::exchange(column_, terms_.variable(length));
            replace(partial, along, terms_.plus(terms_.times(row, terms_.whole(length)), column_));
        }
        return band;
    }

    Partial reduced(const Partial &partial, const std::vector<TermId> &loops) {
        if (!partial.position || loops.empty()) {
            return loops.empty() ? partial
                                 : Partial{terms_.reduced(whole_.reduction, loops, partial.value)};
        }
        const bool is_least = whole_.reduction == Reduction::argmin;
        return {terms_.reduced(is_least ? Reduction::min : Reduction::max, loops, partial.value),
                terms_.first_position(whole_.reduction, loops, partial.value, *partial.position)};
    }

    // Down one column the first extreme is the one in the first row, and a row's number is narrow.
    Partial reduced_in_band(const Partial &partial, const std::vector<TermId> &loops) {
        Partial result = reduced(partial, loops);
        if (partial.position && loops.size() == 2) {
            const TermId row = terms_.reduced(whole_.reduction, loops, partial.value);
            const TermId count = terms_.whole(kRowsAtOnce);
            result.position = terms_.substituted(
                *partial.position, {{loops[0], terms_.apply(Function::floor_divide, {row, count})},
                                    {loops[1], terms_.apply(Function::remainder, {row, count})}});
        }
        return result;
    }

    // Stores `partial` in tensors whose last axes are `inner`, and returns reads of them. The
    // result's other indices come first, as one axis if there are too many.
    Partial stored_over(std::vector<TermId> inner, const Partial &partial) {
        std::erase(inner, -1);
        std::vector<TermId> outer = outline_.indices;
        std::erase_if(outer, [&](TermId id) { return std::ranges::count(inner, id) > 0; });
        Substitution apart;
        Substitution together;
        if (outer.size() + inner.size() > kMaxPipelineRank) {
            Size count = 1;
            for (const TermId id : outer) {
                count = count * terms_[id].size;
            }
            const TermId joint = terms_.variable(count);
            together[joint] = terms_.flat_position(outer);
            TermId rest = joint;
            for (auto id = outer.rbegin(); id != outer.rend(); ++id) {
                const TermId extent = terms_.size(Size(terms_[*id].size));
                apart[*id] = terms_.apply(Function::remainder, {rest, extent});
                rest = terms_.apply(Function::floor_divide, {rest, extent});
            }
            outer = {joint};
        }
        outer.insert(outer.end(), inner.begin(), inner.end());
        const auto store = [&](TermId id) {
            return terms_.substituted(builder_.stored(outer, terms_.substituted(id, apart)),
                                      together);
        };
        const TermId value = store(partial.value);
        return {value, partial.position ? std::optional(store(*partial.position)) : std::nullopt};
    }

    Builder &builder_;
    Terms &terms_;
    Definition outline_;
    Term whole_;
    ElementType type_;
    TermId value_;
    std::vector<TermId> loops_;
    // Each is a loop or an index of the result, or -1.
    TermId row_ = -1, column_ = -1, channel_ = -1;
};

} // namespace

Graph split_reductions(Graph graph) {
    std::vector<std::string> keys;
    for (const Node &node : graph.nodes) {
        keys.push_back(node.keys.empty() ? "" : node.keys[0]);
    }
    return rewrite(std::move(graph), [&](Builder &builder, Node node, NodeId old) {
        const auto first = static_cast<NodeId>(builder.graph().nodes.size());
        const bool is_reduction =
            node.kind == Node::Kind::definition &&
            (*node.definition)[node.definition->value].kind == Term::Kind::reduction;
        const std::optional<NodeId> split =
            is_reduction ? ReductionSplitter(builder, node).run() : std::nullopt;
        for (NodeId step = first; split && step < *split; ++step) {
            builder[step].keys.push_back(message("{}/{}", keys[old], step - first));
        }
        return split ? *split : builder.add(std::move(node));
    });
}

// The only other keys with a slash are those of a subgraph's calls.
bool is_step_of_reduction(const Node &node) {
    return node.kind == Node::Kind::definition &&
           std::ranges::any_of(node.keys,
                               [](const std::string &key) { return key.find('/') != key.npos; });
}

} // namespace sylvite::language
