#include "generators/emit/pipeline/own_loops.h"

#include "generators/emit/pipeline/functions.h"
#include "generators/emit/pipeline/term_values.h"
#include "schedules/cpu/accumulation.h"
#include "schedules/cpu/recurrence.h"
#include "schedules/gpu/accumulation.h"
#include "schedules/gpu/recurrence.h"
#include "schedules/stages/placement.h"

namespace sylvite::aot {
namespace {

// Schedules the lookup tables behind `value`, which is itself left alone.
void schedule_tables(const Func &value, const Halide::Target &target) {
    const stages::Processor processor{.has_vectors = !target.has_gpu_feature(),
                                      .cost_of_storing = 0};
    for (stages::PlacedStage &stage :
         stages::place_stages(stages::stages_behind(value), {}, processor)) {
        if (stage.placement == Placement::table && target.has_gpu_feature()) {
            gpu::schedule_table(stage.func);
        } else if (stage.placement == Placement::table) {
            stage.func.compute_root();
        }
    }
}

Var axis_along(int dimension) {
    return std::array{x, y, c, n}.at(dimension);
}

// These two bound the additions for one place along a scatter's own axes, and their amounts.
double most_steps(const language::Definition &definition) {
    double steps = static_cast<double>(definition.deposits.size());
    for (const language::TermId loop : definition.loops) {
        steps *= definition[loop].range.high + 1;
    }
    return steps;
}

double largest_amount(const language::Definition &definition) {
    double largest = 0;
    for (const language::Deposit &deposit : definition.deposits) {
        largest = std::max(largest, definition[deposit.amount].range.magnitude());
    }
    return largest;
}

// Returns the widest type that one band's sums need. Floats drift in f32 where many meet.
Type partial_type(const language::Node &node) {
    const double steps = most_steps(*node.definition);
    const double largest = largest_amount(*node.definition);
    constexpr double kMostInF32 = 4096;
    return is_integer(node.type.type) ? Halide::Int(steps * largest < 0x1p31 ? 32 : 64)
           : steps <= kMostInF32      ? held_type(node.type.type)
                                      : Halide::Float(64);
}

cpu::AccumulationLayout layout_of(const NodeUse &use) {
    const language::Definition &definition = *use.node.definition;
    cpu::AccumulationLayout layout{};
    for (int axis = use.node.type.rank - 1; axis >= 0; --axis) {
        const int dimension = fusion::dimension_of(use.axis_map, axis);
        layout.axes.push_back(axis_along(dimension));
        const bool is_innermost = std::ranges::any_of(definition.reaches, [&](const auto &reach) {
            return reach.axes.size() > 1 && reach.axes.back().axis == axis &&
                   reach.axes.back().is_dense();
        });
        const bool is_own = definition.deposits[0].targets[axis] == definition.indices[axis];
        if (is_own && (is_innermost || (use.node.type.extents[axis] <= 2).is_certain())) {
            layout.inner.push_back(axis_along(dimension));
        }
    }
    for (int dimension = 0; dimension < 4; ++dimension) {
        if (use.axis_map.at(dimension) < 0) {
            layout.axes.push_back(axis_along(dimension));
        }
    }
    const bool has_floats = std::ranges::any_of(definition.terms, [](const language::Term &term) {
        return term.kind == language::Term::Kind::function && !is_integer(term.type);
    });
    layout.is_staged =
        has_floats && !definition.loops.empty() &&
        definition[definition.loops.back()].range.high >= 7 &&
        std::ranges::none_of(layout.inner, [](const Var &axis) { return axis.same_as(x); });
    return layout;
}

// Returns an axis that collects by itself, if its elements are neighbours in what is read and may
// be enough for a warp.
std::optional<Var> dense_own_axis(const NodeUse &use) {
    const language::Definition &definition = *use.node.definition;
    for (int axis = 0; axis < use.node.type.rank; ++axis) {
        Var along = axis_along(fusion::dimension_of(use.axis_map, axis));
        const bool is_dense = std::ranges::any_of(definition.reaches, [&](const auto &reach) {
            return std::ranges::any_of(
                reach.axes | std::views::reverse | std::views::take(along.same_as(x) ? 2 : 1),
                [&](const language::Reach &one) { return one.axis == axis && one.is_dense(); });
        });
        if (is_dense && definition.deposits[0].targets[axis] == definition.indices[axis] &&
            !(use.node.type.extents[axis] <= 16).is_certain()) {
            return along;
        }
    }
    return std::nullopt;
}

// A block's threads need enough steps to share. Fixed point has too few bits for f64, and Halide
// would make the updates of a reduction within the scatter atomic too.
bool suits_atomics(const NodeUse &use, const std::vector<Addition> &additions) {
    const language::Definition &definition = *use.node.definition;
    return most_steps(definition) >= 4 * AtomicAccumulation::kLanes && !definition.has_loops() &&
           use.node.type.type != ElementType::f64 && !dense_own_axis(use) &&
           std::ranges::any_of(additions[0].targets, &Expr::defined);
}

void schedule_tables_of_deposits(const Func &deposits, const AccumulationShape &shape,
                                 const Halide::Target &target) {
    std::vector<Expr> values = deposits.values().as_vector();
    for (Expr &value : values) {
        for (const Var &loop : shape.loops) {
            value = ir::substitute(loop.name(), x, value);
        }
    }
    Func as_image("deposits");
    as_image(x, y, c, n) = Tuple(values);
    schedule_tables(as_image, target);
}

} // namespace

Func scan_of(const NodeUse &use) {
    const int dimension = fusion::dimension_of(use.axis_map, use.node.axis);
    const Var axis = axis_along(dimension);
    std::vector<Func> operands;
    std::vector<bool> varies;
    for (size_t i = 0; i < use.operands.size(); ++i) {
        operands.push_back(define("operand", broadcast(use, i)));
        varies.push_back(use.graph[use.node.operands[i]].type.rank > 0);
        schedule_tables(operands.back(), use.target);
    }
    const std::array extents{use.shape.width, use.shape.height, use.shape.channels,
                             use.shape.batch};
    // Threads that each ran along a whole row would be few, and their loads far apart.
    const bool has_long_rows =
        axis.same_as(x) && literal(use.pixel) == 1 &&
        literal(use.shape.width).value_or(INT32_MAX) >= 4 * int64_t{SegmentedRecurrence::kLength};
    if (use.target.has_gpu_feature() && has_long_rows) {
        const SegmentedRecurrence s =
            segmented_recurrence(operands, use.shape.width, use.node.is_reversed);
        gpu::schedule_recurrence(s, use.shape.channels, !use.is_planar);
        return s.result;
    }
    const Recurrence s =
        recurrence(operands, {axis, extents.at(dimension), dimension == fusion::kX ? use.pixel : 1,
                              use.node.is_reversed});
    const Var across = use.vector_axis == VectorAxis::channels ? c : x;
    if (use.target.has_gpu_feature()) {
        gpu::schedule_recurrence(s, axis, !use.is_planar);
    } else if (!axis.same_as(across)) {
        cpu::schedule_recurrence_across(s, axis, across, use.target);
    } else if (axis.same_as(x) && literal(use.shape.height).value_or(8) >= 8) {
        return cpu::schedule_recurrence_along_rows(s, varies, use.target);
    } else {
        cpu::schedule_scalar_recurrence(s, axis);
    }
    return s.result;
}

Func accumulation_of(const NodeUse &use) {
    const language::Definition &definition = *use.node.definition;
    const bool is_on_device = use.target.has_gpu_feature();
    AccumulationShape shape{.result = use.shape,
                            .most_bands = is_on_device ? gpu::kMostBands : cpu::kMostBands,
                            .partial_type = partial_type(use.node),
                            .type = held_type(use.node.type.type)};
    TermWriter::Bindings loops;
    double longest = 0;
    for (const language::TermId loop : std::views::reverse(definition.loops)) {
        loops[loop] = shape.loops.emplace_back(message("loop_{}", loop));
        shape.counts.push_back(use.scalars.size(definition[loop].size));
        // Of several long loops, the second from the innermost is the one over rows.
        const double length = std::min<double>(definition[loop].range.high, cpu::kMostBands);
        if (length > longest || (length == longest && shape.loops.size() == 2)) {
            shape.banded = shape.loops.size() - 1;
            longest = length;
        }
    }
    if (shape.loops.empty()) {
        shape.loops.emplace_back("once");
        shape.counts.emplace_back(1);
    }
    TermWriter writer(use, loops);
    std::vector<Addition> additions;
    for (const language::Deposit &deposit : definition.deposits) {
        Addition &addition =
            additions.emplace_back(Addition{.amount = writer.value(deposit.amount)});
        for (int axis = 0; axis < use.node.type.rank; ++axis) {
            const language::TermId target = deposit.targets[axis];
            if (target == definition.indices[axis]) {
                continue;
            }
            const Expr given = writer.value(target);
            const BorderedIndex bordered = bordered_index(
                given.type().bits() < 32 ? cast<int32_t>(given) : given,
                use.scalars.size(use.node.type.extents[axis]), deposit.extension.border);
            addition.targets.at(fusion::dimension_of(use.axis_map, axis)) = bordered.index;
            addition.amount =
                select(bordered.is_inside, addition.amount, ir::make_zero(addition.amount.type()));
        }
    }
    if (is_on_device && suits_atomics(use, additions)) {
        const AtomicAccumulation s =
            AtomicAccumulator(additions, shape, largest_amount(definition)).run();
        schedule_tables_of_deposits(s.deposits, shape, use.target);
        gpu::schedule_accumulation(s, shape.extents());
        return s.result;
    }
    const Accumulation s = accumulation(additions, shape);
    schedule_tables_of_deposits(s.deposits, shape, use.target);
    is_on_device ? gpu::schedule_accumulation(s, dense_own_axis(use))
                 : cpu::schedule_accumulation(s, layout_of(use), use.target);
    return s.result;
}

} // namespace sylvite::aot
