// The sizes of one call of a pipeline.
#pragma once

#include "runtime/core/plan.h"
#include "runtime/core/view.h"

#include <vector>

namespace sylvite {

class PlanSizes {
public:
    // `given` has a view for each of the plan's values, of which only the inputs' shapes are read.
    // Of `arguments`, which are likewise, only the params are read. One that is null counts as 0.
    // Makes every check that the generator left open.
    PlanSizes(const Plan &plan, std::span<const View> given, void *const *arguments);

    [[nodiscard]] int64_t operator[](int32_t formula) const { return values_[formula]; }
    // In C order, with no data.
    [[nodiscard]] View view(const PlanValue &value) const;
    // Refuses `given` unless it has the type and shape of `value`.
    void require_match(const PlanValue &value, const View &given) const;

private:
    [[nodiscard]] std::string fill_in(std::string_view text) const;

    const Plan &plan_;
    std::vector<int64_t> values_;
};

} // namespace sylvite
