#include "apps/filter/strip_step.h"

#include "runtime/catalogue/description/image_type.h"
#include "runtime/dispatch/invoke.h"

namespace sylvite {

StripView StripBuffer::view(const TensorType &image, int64_t rows) {
    constexpr int64_t kCacheLine = 64;
    const int64_t width = image.extents[1].value();
    const int64_t channels = image.rank == 3 ? image.extents[2].value() : 1;
    if (const int64_t bytes = (Size(rows) * width * channels * size_of(image.type)).value();
        bytes > bytes_) {
        // A little more, as the first strip lacks a margin.
        bytes_ = (bytes + bytes / 4 + kCacheLine) / kCacheLine * kCacheLine;
        memory_.reset(static_cast<std::byte *>(std::aligned_alloc(kCacheLine, bytes_)));
        if (memory_ == nullptr) {
            throw std::bad_alloc();
        }
    }
    return {memory_.get(), image.type, rows, width, channels};
}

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

} // namespace sylvite
