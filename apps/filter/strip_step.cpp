#include "apps/filter/strip_step.h"

#include "runtime/catalogue/description/image_type.h"
#include "runtime/dispatch/invoke.h"

namespace sylvite {
namespace {

// The rows needed of the input, and then of each call's result.
std::vector<IndexRange> rows_for(std::span<const StripStep> steps, IndexRange wanted) {
    std::vector<IndexRange> ranges(steps.size() + 1, wanted);
    for (size_t i = steps.size(); i > 0; --i) {
        ranges[i - 1] = steps[i - 1].needs(ranges[i]);
    }
    return ranges;
}

StripPlan::Filter filter_of(const FittedChain &fitted, const std::vector<StripStep> &steps) {
    return [&fitted, steps, buffers = std::make_shared<std::vector<StepBuffers>>(steps.size())](
               sylvite_context *context, StripPlan::Strips strips, IndexRange wanted) {
        const std::vector<IndexRange> ranges = rows_for(steps, wanted);
        for (size_t i = 0; i < steps.size(); ++i) {
            strips[0] = fitted.chain.blame(fitted.steps[i].call, [&] {
                return steps[i].run(context, strips[0], ranges[i + 1], buffers->at(i));
            });
        }
        return strips;
    };
}

} // namespace

StripStep::StripStep(const Step &step)
    : step_(&step), traits_(step.call.op->traits({&step.given, 1}, step.call.arguments)) {}

std::optional<StripStep> StripStep::of(const Step &step) {
    const language::BoundCall &call = step.call;
    const TensorType &input = step.given;
    const TensorType &result = step.made;
    const auto is_image = [](const TensorType &type) { return type.rank == 2 || type.rank == 3; };
    if (call.op->outputs.size() != 1 || !is_image(input) || !is_image(result)) {
        return std::nullopt;
    }
    StripStep found(step);
    if (layout_of(found.traits_, call.arguments, input.rank) != Layout::nhwc) {
        return std::nullopt;
    }
    const bool is_stencil = found.footprint().access == Access::stencil &&
                            result.extents[0].is(input.extents[0]) &&
                            result.extents[1].is(input.extents[1]);
    if (!is_stencil && !found.footprint().is_slice && !found.resamples()) {
        return std::nullopt;
    }
    return found;
}

IndexRange StripStep::needs(IndexRange wanted) const {
    const IndexRange rows = footprint().rows.needs(wanted, step_->given.extents[0].value(),
                                                   step_->made.extents[0].value());
    return {rows.begin / traits_.row_period * traits_.row_period, rows.end};
}

StripView StripStep::run(sylvite_context *context, const StripView &needed, IndexRange wanted,
                         StepBuffers &buffers) const {
    if (footprint().is_slice) {
        return needed.part(0, wanted.count(), footprint().columns.first,
                           step_->made.extents[1].value());
    }
    const Step &step = *step_;
    const Operator &op = *step.call.op;
    const int64_t top = needs(wanted).begin;
    const bool is_adapted = step.adapts(needed);
    StripView given = needed;
    if (is_adapted && step.prepares()) {
        given = buffers.given.view(step.given, needed.rows());
        step.adapter.prepare(needed, given);
    }
    StripView made = buffers.made.view(is_adapted ? step.made : step.results[0],
                                       resamples() ? wanted.count() : needed.rows());
    StripView original = needed;
    const DLTensor from = given;
    const DLTensor to = made;
    if (resamples()) {
        invoke_on_strip(op, kernels_of(op), context, from, step.call.arguments, to,
                        {step.given, top, wanted.begin});
    } else {
        // The rows near a cut see a border that is not there, and are dropped.
        invoke(op, kernels_of(op), context, std::array{&from}, step.call.arguments,
               std::array{&to});
        made = made.part(wanted.begin - top, wanted.count());
        original = needed.part(wanted.begin - top, wanted.count());
    }
    if (!is_adapted || !step.finishes()) {
        return made;
    }
    const StripView result = buffers.result.view(step.results[0], wanted.count());
    step.adapter.finish(original, made, result);
    return result;
}

std::optional<StripPlan> plan_strips(const FittedChain &fitted) {
    std::vector<StripStep> steps;
    for (const Step &step : fitted.steps) {
        const std::optional<StripStep> in_strips = StripStep::of(step);
        if (!in_strips) {
            return std::nullopt;
        }
        steps.push_back(*in_strips);
    }
    const auto bytes = [&fitted, steps](IndexRange wanted) {
        const std::vector<IndexRange> ranges = rows_for(steps, wanted);
        int64_t most = 0;
        for (size_t i = 0; i < ranges.size(); ++i) {
            most = std::max(most, (Size(row_bytes(fitted.types[i])) * ranges[i].count()).value());
        }
        return most;
    };
    return StripPlan{.rows = {0, fitted.types.back().extents[0].value()},
                     .needs = [steps](IndexRange wanted) { return rows_for(steps, wanted)[0]; },
                     .bytes = bytes,
                     .new_filter = [&fitted, steps] { return filter_of(fitted, steps); }};
}

} // namespace sylvite
