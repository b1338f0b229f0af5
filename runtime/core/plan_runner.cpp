#include "runtime/core/plan_runner.h"

#include "runtime/core/error.h"
#include "runtime/core/image_view.h"
#include "runtime/core/kernel_arguments.h"

#include <cstring>
#include <ranges>

namespace sylvite {
namespace {

ImageView image_of(const View &view, const PlanArgument &argument) {
    const auto axis = [&](int role) {
        return argument.axes[role] >= 0 ? view.axes[argument.axes[role]] : Axis{};
    };
    return {view.data, view.type, axis(0), axis(1), axis(2), axis(3)};
}

// For the rare tensor that no kernel can use as it is.
void copy_elements(const View &from, const View &to, int axis = 0, int64_t at_from = 0,
                   int64_t at_to = 0) {
    const int64_t size = size_of(from.type);
    if (axis == from.rank) {
        std::memcpy(to.data + at_to * size, from.data + at_from * size, size);
        return;
    }
    for (int64_t i = 0; i < from.axes[axis].extent; ++i) {
        copy_elements(from, to, axis + 1, at_from + i * from.axes[axis].stride,
                      at_to + i * to.axes[axis].stride);
    }
}

std::span<const PlanStep> steps_for(const Plan &plan, sylvite_simd simd) {
    int level = simd;
    while (level > 0 && plan.steps.at(level).count == 0) {
        --level;
    }
    require_supported(level > 0, "it was compiled for wider SIMD than level {}, which is in use",
                      static_cast<int>(simd));
    return plan[plan.steps.at(level)];
}

class PlanRunner {
public:
    PlanRunner(const PipelineEntry &pipeline, sylvite_context *context, const PlanSizes &sizes,
               std::span<const View> given, void *const *arguments)
        : plan_(*pipeline.plan), launch_(pipeline.launch), sizes_(sizes), given_(given),
          arguments_(arguments), call_(context, 0), slots_(given.size()) {}

    void run() {
        const std::span<const PlanStep> all = steps_for(plan_, call_.simd());
        std::vector<const PlanStep *> steps;
        for (const PlanStep &step : std::views::reverse(all)) {
            if (is_needed(step)) {
                choose_memory(step);
                steps.push_back(&step);
            }
        }
        for (const PlanStep *step : std::views::reverse(steps)) {
            run(*step);
        }
    }

private:
    struct Slot {
        View view; // What kernels use.
        bool is_in_scratch = false;
        const PlanStep *last_use = nullptr;
        ScratchMemory memory;
    };

    [[nodiscard]] bool is_needed(const PlanStep &step) const {
        const int32_t result = plan_[step.arguments].back().index;
        return given_[result].elements() > 0 &&
               (given_[result].data != nullptr || slots_[result].last_use != nullptr);
    }

    void choose_memory(const PlanStep &step) {
        for (const PlanArgument &argument : plan_[step.arguments]) {
            if (!argument.is_tensor()) {
                require_supported(argument.kind == PlanArgument::Kind::param ||
                                      fits_kernel(sizes_[argument.index]),
                                  "its sizes are past the limit of {}", INT32_MAX);
                continue;
            }
            Slot &slot = slots_[argument.index];
            if (slot.last_use == nullptr) {
                slot.last_use = &step;
                slot.view = given_[argument.index];
            }
            if (slot.view.data == nullptr ||
                !image_of(slot.view, argument).suits(static_cast<Storage>(argument.storage))) {
                slot.is_in_scratch = true;
                slot.view = at_least_one_element(sizes_.view(plan_[plan_.values][argument.index]));
                for (const Axis &axis : slot.view.used_axes()) {
                    require_fits_kernel(axis.stride);
                }
            }
            const ImageView image = image_of(slot.view, argument);
            require_supported(argument.kind == PlanArgument::Kind::tensor ||
                                  image.x.extent * image.c.extent <= kMaxExtent,
                              "a row has {} x {} elements, but the limit is {}", image.x.extent,
                              image.c.extent, kMaxExtent);
        }
    }

    // Kernels clamp their reads to a tensor's edge, so an empty one is passed as zeros.
    static View at_least_one_element(View view) {
        for (Axis &axis : view.axes) {
            axis.extent = std::max<int64_t>(axis.extent, 1);
        }
        return view;
    }

    const View &ready(int32_t index, bool is_read) {
        Slot &slot = slots_[index];
        if (slot.is_in_scratch && slot.memory == nullptr) {
            const size_t bytes = slot.view.elements() * size_of(slot.view.type);
            slot.memory = call_.borrow(bytes);
            slot.view.data = slot.memory.get();
            if (is_read && given_[index].data != nullptr) {
                copy_elements(given_[index], slot.view);
            } else if (is_read) {
                std::memset(slot.view.data, 0, bytes);
            }
        }
        return slot.view;
    }

    void run(const PlanStep &step) {
        const std::span<const PlanArgument> wanted = plan_[step.arguments];
        KernelArguments arguments(call_, wanted.size());
        int64_t most_elements = 0;
        for (const PlanArgument &argument : wanted) {
            if (argument.is_tensor()) {
                const View &view = ready(argument.index, &argument != &wanted.back());
                const auto storage = static_cast<Storage>(argument.storage);
                const ImageView image = image_of(view, argument);
                arguments.add(argument.kind == PlanArgument::Kind::flat_tensor
                                  ? image.flat(storage).buffer()
                                  : image.buffer(storage));
                most_elements = std::max(most_elements, view.elements());
            } else if (argument.kind == PlanArgument::Kind::size) {
                arguments.add(static_cast<int32_t>(sizes_[argument.index]));
            } else {
                arguments.add_address(arguments_[argument.index]);
            }
        }
        call_.set_work(static_cast<double>(most_elements) * step.cost);
        call_.check(launch_(step.kernel, arguments.data()));
        const int32_t result = wanted.back().index;
        if (slots_[result].is_in_scratch && given_[result].data != nullptr) {
            copy_elements(slots_[result].view, given_[result]);
        }
        for (const PlanArgument &argument : wanted) {
            if (argument.is_tensor() && slots_[argument.index].last_use == &step) {
                slots_[argument.index].memory.reset();
            }
        }
    }

    const Plan &plan_;
    Launcher *launch_;
    const PlanSizes &sizes_;
    std::span<const View> given_;
    void *const *arguments_;
    Call call_;
    std::vector<Slot> slots_;
};

} // namespace

void run_plan(const PipelineEntry &pipeline, sylvite_context *context, const PlanSizes &sizes,
              std::span<const View> views, void *const *arguments) {
    PlanRunner(pipeline, context, sizes, views, arguments).run();
}

} // namespace sylvite
