// Calls of local operators, made a strip of rows at a time. How follows from their footprints.
#pragma once

#include "apps/filter/chain.h"
#include "apps/jobs/strips.h"

namespace sylvite {

// What one step writes: the operator's input and result where it has an adapter, and its own.
struct StepBuffers {
    StripBuffer given, made, result;
};

class StripStep {
public:
    // None if the call needs its whole input. `step` must outlive the result.
    static std::optional<StripStep> of(const Step &step);

    [[nodiscard]] const Traits &traits() const { return traits_; }
    [[nodiscard]] const Footprint &footprint() const { return traits_.footprints[0]; }

    // The rows of the input that these rows of the result depend on. Neither end ever falls.
    [[nodiscard]] IndexRange needs(IndexRange wanted) const;

    // Those rows of the whole image's result, in `buffers` or within `needed`.
    StripView run(sylvite_context *context, const StripView &needed, IndexRange wanted,
                  StepBuffers &buffers) const;

private:
    explicit StripStep(const Step &step);

    // The kernel of such a call is told where the strip lies, and makes only the wanted rows.
    [[nodiscard]] bool resamples() const {
        return footprint().rows.kind == AxisFootprint::Kind::resampled;
    }

    const Step *step_;
    Traits traits_;
};

// None if some call needs its whole input. `fitted` must outlive the result.
std::optional<StripPlan> plan_strips(const FittedChain &fitted);

} // namespace sylvite
