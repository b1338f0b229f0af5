#include "runtime/core/plan_sizes.h"

#include "runtime/base/error.h"
#include "runtime/base/formula_values.h"

namespace sylvite {
namespace {

std::string spelt(const View &view) {
    std::vector<int64_t> shape;
    for (const Axis &axis : view.used_axes()) {
        shape.push_back(axis.extent);
    }
    return message("{}[{}]", view.type, join(shape));
}

void require_kind(const Plan &plan, const PlanValue &value, const View &given) {
    if (given.type != value.element() || given.rank != value.rank) {
        refuse("{} is {}, but must be {}", plan[value.name], spelt(given), plan[value.declaration]);
    }
}

} // namespace

PlanSizes::PlanSizes(const Plan &plan, std::span<const View> given, void *const *arguments)
    : plan_(plan) {
    const std::span<const PlanValue> values = plan[plan.values];
    const auto for_required_inputs = [&](const auto &check) {
        for (size_t i = 0; i < values.size(); ++i) {
            if (values[i].kind == PlanValue::Kind::input && values[i].is_optional == 0) {
                check(values[i], given[i]);
            }
        }
    };
    for_required_inputs(
        [&](const auto &value, const View &view) { require_kind(plan, value, view); });
    values_ = formula_values(
        plan[plan.formulas],
        [&](int64_t input, int64_t axis) { return given[input].axes[axis].extent; },
        [&](int64_t place) {
            const auto i = std::ranges::find(values, PlanValue::Kind::param, &PlanValue::kind) -
                           values.begin() + place;
            const double value =
                arguments[i] != nullptr ? decode(arguments[i], values[i].element()) : 0;
            return static_cast<int64_t>(std::clamp(value, -0x1p62, 0x1p62));
        });
    for_required_inputs([&](const auto &value, const View &view) { require_match(value, view); });
    for (const PlanCheck &check : plan[plan.checks]) {
        if (values_[check.formula] == 0) {
            throw Error(static_cast<sylvite_status>(check.status), fill_in(plan[check.message]));
        }
    }
}

View PlanSizes::view(const PlanValue &value) const {
    std::array<int64_t, kMaxPipelineRank> shape{};
    for (int i = 0; i < value.rank; ++i) {
        shape[i] = values_[value.extents[i]];
    }
    const DLTensor tensor{.device = {kDLCPU, 0},
                          .ndim = value.rank,
                          .dtype = dtype_of(value.element()),
                          .shape = shape.data()};
    return view_of_shape(&tensor, plan_[value.name]);
}

void PlanSizes::require_match(const PlanValue &value, const View &given) const {
    require_kind(plan_, value, given);
    for (int i = 0; i < value.rank; ++i) {
        if (const int64_t wanted = values_[value.extents[i]]; given.axes[i].extent != wanted) {
            refuse("{} is {}, but must be {}, where axis {} has {}", plan_[value.name],
                   spelt(given), plan_[value.declaration], i, wanted);
        }
    }
}

std::string PlanSizes::fill_in(std::string_view text) const {
    std::string filled;
    for (size_t mark = 0; (mark = text.find(kFormulaMark)) != text.npos;) {
        const size_t end = text.find(kFormulaMark, mark + 1);
        filled += text.substr(0, mark);
        filled += to_text(values_[std::stoul(std::string(text.substr(mark + 1, end - mark - 1)))]);
        text.remove_prefix(end + 1);
    }
    return filled.append(text);
}

} // namespace sylvite
