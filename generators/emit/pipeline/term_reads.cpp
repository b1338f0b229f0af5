#include "generators/emit/pipeline/term_reads.h"

#include "generators/emit/pipeline/functions.h"
#include "schedules/stages/calls.h"

namespace sylvite::aot {
namespace {

using fusion::ReadForm;

// The placer never stores what is read at rows that are looked up, since it cannot tell which a
// tile needs. That is just as true of these.
Expr as_looked_up(const Expr &row) {
    Func same("row");
    same(x) = x;
    return same(row);
}

// Scalar code looks up a row from memory to memory more quickly than it takes vectors apart.
//
// Past the end of that row they may be anything, so the table is copied to where any u16 is safe.
// Halide would clamp them all the same if it knew their bounds, which the exclusive or hides.
Expr staged_lookup(const Func &table, const Expr &index, int extent) {
    const Func row =
        define(std::string(stages::kStagedIndex), cast<uint16_t>(index) ^ cast<uint16_t>(0));
    Func padded{std::string(stages::kPaddedTable)};
    padded(x) = table(clamp_within(x, extent), 0, 0, 0);
    const Expr position = unsafe_promise_clamped(cast<int32_t>(row(x, y, c, n)), 0, extent - 1);
    return define(std::string(stages::kStagedEntry), padded(position))(x, y, c, n);
}

} // namespace

BorderedIndex bordered_index(const Expr &index, const Expr &extent, Border border,
                             bool is_mostly_inside) {
    const Expr size = cast(index.type(), extent);
    Expr source = clamp_within(is_mostly_inside ? likely(index) : index, size);
    if (border == Border::reflect || border == Border::wrap) {
        const Expr repeated =
            clamp_within(border_source(static_cast<int>(border), index, size), size);
        source =
            is_mostly_inside
                ? unsafe_promise_clamped(select(is_within(index, size), likely(index), repeated), 0,
                                         max(size - 1, 0))
                : repeated;
    }
    return {cast<int32_t>(source),
            border == Border::constant ? is_within(index, size) : ir::const_true()};
}

TermReader::TermReader(const NodeUse &use) : use_(use) {
    for (size_t i = 0; i < use.operands.size(); ++i) {
        forms_.push_back(
            fusion::read_form(use.graph, use.node, use.axis_map, i, use.operand_axis_maps[i]));
    }
}

Expr TermReader::constant_at(const language::Term &term, const std::vector<Expr> &indices) const {
    Expr flat = 0;
    Expr is_inside = ir::const_true();
    for (size_t axis = 0; axis < indices.size(); ++axis) {
        const auto extent = static_cast<int>(term.shape[axis].value());
        const BorderedIndex own = bordered_index(indices[axis], extent, term.extension.border);
        flat = flat * extent + own.index;
        is_inside = is_inside && own.is_inside;
    }
    const bool is_narrow = is_integer(term.type) && term.range.is_within(language::kInt32Range);
    const Type type =
        is_narrow && term.type == ElementType::i64 ? Halide::Int(32) : held_type(term.type);
    const std::vector<double> &values = use_.graph[use_.node.operands[term.tensor]].values;
    Expr entry = entry_of(values, flat, type);
    // A row of a colour matrix becomes literals once the channels are written out.
    const Size channels = fusion::extent_of(use_.node.type, use_.axis_map, fusion::kC);
    if (ir::expr_uses_var(flat, c.name()) && (channels <= 4).is_certain() &&
        literal(ir::substitute(c.name(), 0, flat))) {
        std::vector<Expr> choices;
        for (int channel = 0; channel < channels.value(); ++channel) {
            choices.push_back(entry_of(values, ir::substitute(c.name(), channel, flat), type));
        }
        const auto is_plain = [](const Expr &one) {
            return ir::is_const(one) && std::isfinite(ir::as_const_float(one).value_or(0));
        };
        entry = std::ranges::all_of(choices, is_plain) ? mux(c, choices) : entry;
    }
    // The entry may be the offset of a window, whose bounds Halide must see.
    if (is_narrow && !ir::is_const(entry)) {
        entry = clamp(entry, number(type, term.range.low), number(type, term.range.high));
    }
    is_inside = ir::simplify(is_inside);
    return term.is_inside || ir::is_const_one(is_inside)
               ? entry
               : select(is_inside, entry, number(type, term.extension.value));
}

// The reads of one tensor under one border rule share a window, which is as wide as the widest.
Func TermReader::window_of(const language::Term &term, std::optional<Type> real) {
    const language::Definition &definition = *use_.node.definition;
    const fusion::AxisMap &roles = use_.operand_axis_maps[term.tensor];
    const Border border = term.extension.border;
    std::array<double, 2> overhangs{};
    for (size_t i = 0; i < forms_.size(); ++i) {
        if (use_.node.operands[i] != use_.node.operands[term.tensor] ||
            forms_[i] != ReadForm::window || use_.operand_axis_maps[i] != roles ||
            definition.reaches[i].border != border) {
            continue;
        }
        for (const int dimension : {fusion::kX, fusion::kY}) {
            const int axis = roles.at(dimension);
            overhangs.at(dimension) = std::max(
                overhangs.at(dimension), axis >= 0 ? definition.reaches[i].axes[axis].overhang : 0);
        }
    }
    const Value &operand = use_.operands[term.tensor];
    const std::string key = message(
        "{} {} {} {}", operand.held.at.defined() ? operand.held.at.name() : to_text(term.tensor),
        static_cast<int>(border), term.extension.value, real ? real->bits() : 0);
    if (const auto known = windows_.find(key); known != windows_.end()) {
        return known->second;
    }
    const Image image = real ? real_image(operand.image(), *real) : operand.image();
    const Expr outside = border != Border::constant ? ir::make_zero(image.type())
                         : real ? cast(*real, number(term.type, term.extension.value))
                                : cast(image.type(), number(term.type, term.extension.value));
    // Only a mirror's margin must be as wide as what is read.
    const double widest = std::max(overhangs[0], overhangs[1]);
    const Edges edges{static_cast<int>(border),
                      static_cast<int>(border == Border::reflect ? widest : std::min(widest, 1.0)),
                      use_.pixel};
    if (overhangs[fusion::kX] > 0 || widest == 0) {
        return windows_[key] = widest > 0 ? with_border(image, edges, outside) : image.at;
    }
    return windows_[key] = with_row_border(image, edges, outside);
}

// That is so for a short table that a definition reads once, at one index that it must work out.
bool TermReader::is_worth_staging(const language::Term &term) const {
    const language::Definition &definition = *use_.node.definition;
    if (use_.target.has_gpu_feature() || use_.vector_axis == VectorAxis::channels ||
        use_.node.has_own_loops() || use_.node.type.rank < 2 || definition.has_loops() ||
        std::ranges::count(definition.terms, term.tensor, &language::Term::tensor) > 1) {
        return false;
    }
    const language::Term &index = definition[term.operands[0]];
    const bool is_byte = index.kind == language::Term::Kind::read && size_of(index.type) == 1;
    return term.shape.size() == 1 && use_.operand_axis_maps[term.tensor][fusion::kX] == 0 &&
           index.reads_data && !is_byte && (term.shape[0] <= stages::kPaddedTableSize).is_certain();
}

Expr TermReader::read(const language::Term &term, const std::vector<Expr> &indices,
                      std::optional<Type> real) {
    const auto finished = [&](const Expr &value) { return real ? cast(*real, value) : value; };
    const Value &operand = use_.operands[term.tensor];
    if (use_.graph[use_.node.operands[term.tensor]].kind == language::Node::Kind::constant) {
        return finished(constant_at(term, indices));
    }
    if (indices.empty()) {
        return finished(operand.at({0, 0, 0, 0}));
    }
    const ReadForm form = forms_[term.tensor];
    const language::OperandReach &reach = use_.node.definition->reaches[term.tensor];
    const bool is_flat = use_.vector_axis == VectorAxis::flat && form != ReadForm::gather;
    std::vector<Expr> place(4, 0);
    Expr is_inside = ir::const_true();
    for (int axis = 0; axis < std::ssize(indices); ++axis) {
        const int dimension = fusion::dimension_of(use_.operand_axis_maps[term.tensor], axis);
        const language::Reach &along = reach.axes[axis];
        const Expr &index = indices[axis];
        const bool follows = along.axis >= 0 && along.axis == use_.axis_map.at(dimension);
        const bool is_within_tensor = term.is_inside || along.overhang <= 0;
        const bool is_windowed =
            form == ReadForm::window && dimension <= fusion::kY && !term.shape[axis].is(1);
        const bool is_run =
            follows && form != ReadForm::gather && is_within_tensor && !along.reads_data &&
            (along.is_plain() || (form == ReadForm::rows && dimension <= fusion::kY));
        Expr &own = place.at(dimension);
        if (is_flat && dimension == fusion::kC) {
            own = c;
        } else if (is_flat && dimension == fusion::kX) {
            own = x + ir::simplify(cast<int32_t>(index) - x) * use_.pixel;
        } else if (is_windowed || is_run) {
            own = ir::simplify(cast<int32_t>(index));
        } else {
            const BorderedIndex bordered =
                bordered_index(index, use_.scalars.size(term.shape[axis]),
                               is_within_tensor ? Border::replicate : term.extension.border,
                               dimension == fusion::kX && !along.reads_data &&
                                   (follows || use_.node.has_own_loops()));
            own = bordered.index;
            is_inside =
                ir::is_const_one(bordered.is_inside) ? is_inside : is_inside && bordered.is_inside;
        }
    }
    Expr value;
    if (form == ReadForm::window) {
        const bool has_taps =
            std::ranges::any_of(reach.axes, [](const auto &along) { return along.halo() > 0; });
        value = finished(window_of(term, has_taps ? real : std::nullopt)(place));
    } else if (form == ReadForm::gather && operand.unclamped.defined()) {
        value =
            finished(is_worth_staging(term) ? staged_lookup(operand.unclamped, place[fusion::kX],
                                                            static_cast<int>(term.shape[0].value()))
                                            : operand.unclamped(place));
    } else {
        place[fusion::kY] =
            operand.unclamped.defined() ? place[fusion::kY] : as_looked_up(place[fusion::kY]);
        value = finished(operand.at(place));
    }
    return ir::is_const_one(is_inside)
               ? value
               : select(is_inside, value,
                        cast(value.type(), number(term.type, term.extension.value)));
}

} // namespace sylvite::aot
