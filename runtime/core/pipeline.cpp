// These are the entry points behind generated pipelines. Every check is made before any kernel
// runs.
#include "runtime/base/error.h"
#include "runtime/core/overlap.h"
#include "runtime/core/plan_runner.h"

#include <cmath>

namespace sylvite {
namespace {

using Kind = PlanValue::Kind;

template <typename Action>
int with_plan(const Plan *plan, const Action &action) {
    const bool current = plan->version == kPlanVersion;
    return guarded(current ? (*plan)[plan->name] : "a pipeline", [&] {
        require_supported(current, "it was compiled for another version of libsylvite_core");
        action(*plan);
    });
}

void check_param(const Plan &plan, const PlanValue &param, const void *address) {
    const double value = decode(address, param.element());
    require((value >= param.minimum && value <= param.maximum) ||
                (std::isinf(param.minimum) && std::isinf(param.maximum)),
            "{} is {}, but must be from {} to {}", plan[param.name], value, param.minimum,
            param.maximum);
}

void require_separate(const Plan &plan, std::span<const View> views) {
    const std::span<const PlanValue> values = plan[plan.values];
    for (size_t o = 0; o < values.size(); ++o) {
        if (values[o].kind != Kind::output || views[o].data == nullptr) {
            continue;
        }
        require_distinct_elements(views[o], plan[values[o].name]);
        for (size_t other = 0; other < o; ++other) {
            if (views[other].data != nullptr) {
                require_apart(views[o], plan[values[o].name], views[other],
                              plan[values[other].name]);
            }
        }
    }
}

void run(const Plan &plan, Launcher *launch, sylvite_context *context, void *const *arguments) {
    const std::span<const PlanValue> values = plan[plan.values];
    const auto is_given = [&](size_t i) {
        return values[i].kind != Kind::param && values[i].kind != Kind::scratch &&
               (values[i].is_optional == 0 || arguments[i] != nullptr);
    };
    std::vector<View> views(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
        if (is_given(i)) {
            require(values[i].refusal.count == 0, "{} cannot be computed: {}", plan[values[i].name],
                    plan[values[i].refusal]);
            views[i] = view_of(static_cast<const DLTensor *>(arguments[i]), plan[values[i].name]);
        } else if (values[i].kind == Kind::param) {
            check_param(plan, values[i], arguments[i]);
        }
    }
    const PlanSizes sizes(plan, views, arguments);
    for (size_t i = 0; i < values.size(); ++i) {
        if (is_given(i)) {
            sizes.require_match(values[i], views[i]);
        } else {
            views[i] = sizes.view(values[i]);
        }
    }
    require_separate(plan, views);
    run_plan({&plan, launch}, context, sizes, views, arguments);
}

void query_shapes(const Plan &plan, void *const *arguments) {
    const std::span<const PlanValue> values = plan[plan.values];
    std::vector<View> views(values.size());
    std::vector<void *> params(values.size());
    std::vector<std::pair<const PlanValue *, sylvite_shape *>> outputs;
    for (size_t i = 0; i < values.size(); ++i) {
        if (values[i].kind == Kind::input) {
            const auto *tensor = static_cast<const DLTensor *>(*arguments++);
            if (tensor != nullptr || values[i].is_optional == 0) {
                views[i] = view_of_shape(tensor, plan[values[i].name]);
            }
        } else if (values[i].is_size != 0) {
            check_param(plan, values[i], params[i] = *arguments++);
        } else if (values[i].kind == Kind::output) {
            require(*arguments != nullptr, "{} is null", plan[values[i].name]);
            outputs.emplace_back(&values[i], static_cast<sylvite_shape *>(*arguments++));
        }
    }
    const PlanSizes sizes(plan, views, params.data());
    for (const auto &[value, shape] : outputs) {
        *shape = {dtype_of(value->element()), value->rank, {}};
        for (int axis = 0; axis < value->rank; ++axis) {
            shape->shape[axis] = sizes[value->extents[axis]];
        }
    }
}

} // namespace
} // namespace sylvite

using namespace sylvite; // NOLINT(google-build-using-namespace): the C functions are global.

int sylvite_pipeline_run(const Plan *plan, Launcher *launch, sylvite_context *context,
                         void *const *arguments) {
    return with_plan(plan, [&](const Plan &checked) { run(checked, launch, context, arguments); });
}

int sylvite_pipeline_shapes(const Plan *plan, void *const *arguments) {
    return with_plan(plan, [&](const Plan &checked) { query_shapes(checked, arguments); });
}

int sylvite_pipeline_entry(const Plan *plan, Launcher *launch, PipelineEntry *entry) {
    return with_plan(plan, [&](const Plan &checked) { *entry = {&checked, launch}; });
}
