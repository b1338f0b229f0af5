#include "runtime/core/plan_runner.h"

#include "runtime/base/error.h"
#include "runtime/core/image_view.h"
#include "runtime/core/kernel_arguments.h"
#include "runtime/core/transfer.h"

#include <algorithm>
#include <ranges>

namespace sylvite {
namespace {

ImageView image_of(const View &view, const PlanArgument &argument) {
    const auto axis = [&](int dimension) {
        return argument.axes[dimension] >= 0 ? view.axes[argument.axes[dimension]] : Axis{};
    };
    return {view.data, view.type, axis(0), axis(1), axis(2), axis(3), view.allocation};
}

bool has_steps(const Plan &plan, const KernelTarget &target) {
    return plan.steps.at(target.index()).count > 0;
}

std::optional<KernelTarget> widest_built(const Plan &plan, const KernelTarget &target) {
    return widest_with(target, [&](const KernelTarget &one) { return has_steps(plan, one); });
}

// A pipeline with no CPU kernels needs no context to tell it where to run.
DLDevice device_for(const Plan &plan, const sylvite_context *context, std::span<const View> given) {
    DeviceChoice choice(context);
    for (size_t i = 0; i < given.size(); ++i) {
        choice.add(given[i], plan[plan[plan.values][i].name]);
    }
    return !is_host(choice.device()) || widest_built(plan, {SYLVITE_SIMD_AVX512})
               ? choice.device()
               : DLDevice{has_steps(plan, KernelTarget::of(GpuApi::cuda)) ? kDLCUDA : kDLOpenCL, 0};
}

std::span<const PlanStep> steps_for(const Plan &plan, const Call &call) {
    const std::optional<KernelTarget> built = widest_built(plan, call.target());
    require_supported(built || !call.is_on_device(),
                      "the call is on {}, but it was not compiled for that target",
                      name_of(call.device()));
    require_supported(built.has_value(),
                      "it was compiled for wider SIMD than level {}, which is in use",
                      static_cast<int>(call.target().simd));
    return plan[plan.steps.at(built.value_or(call.target()).index())];
}

bool suits(const ImageView &image, const PlanArgument &argument) {
    return image.suits(static_cast<Storage>(argument.storage)) &&
           (static_cast<Reshape>(argument.reshape) != Reshape::whole_planes ||
            image.has_dense_planes());
}

class PlanRunner {
public:
    PlanRunner(const PipelineEntry &pipeline, sylvite_context *context, const PlanSizes &sizes,
               std::span<const View> given, void *const *arguments)
        : plan_(*pipeline.plan), launch_(pipeline.launch), sizes_(sizes), given_(given),
          arguments_(arguments), call_(context, 0, device_for(plan_, context, given)),
          slots_(given.size()) {}

    void run() {
        const std::span<const PlanStep> all = steps_for(plan_, call_);
        for (size_t i = 0; i < given_.size() && call_.is_on_device(); ++i) {
            require_usable(call_, given_[i], plan_[plan_[plan_.values][i].name]);
        }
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
        return sizes_[step.condition] != 0 && given_[result].elements() > 0 &&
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
            if (slot.view.data == nullptr || !same_device(slot.view.device, call_.device()) ||
                !suits(image_of(slot.view, argument), argument)) {
                slot.is_in_scratch = true;
                slot.view = given_[argument.index].in_c_order();
                for (const Axis &axis : slot.view.used_axes()) {
                    require_fits_kernel(axis.stride);
                }
            }
            const ImageView image = image_of(slot.view, argument);
            require_supported(static_cast<Reshape>(argument.reshape) != Reshape::flat_rows ||
                                  image.x.extent * image.c.extent <= kMaxExtent,
                              "a row has {} x {} elements, but the limit is {}", image.x.extent,
                              image.c.extent, kMaxExtent);
        }
    }

    // Kernels clamp their reads to a tensor's edge, so an empty one is passed as zeros.
    const View &ready(int32_t index, bool is_read) {
        Slot &slot = slots_[index];
        if (slot.is_in_scratch && slot.memory == nullptr) {
            slot.memory = call_.borrow(slot.view.bytes());
            slot.view = placed_in(call_, slot.memory.get(), slot.view);
            if (is_read && given_[index].data != nullptr) {
                transfer(call_, given_[index], slot.view);
            } else if (is_read) {
                fill_with_zeros(call_, slot.view);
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
                ImageView image = image_of(view, argument);
                const auto reshape = static_cast<Reshape>(argument.reshape);
                image.reshape(reshape, storage);
                arguments.add(image.buffer(reshape == Reshape::none ? storage : Storage::any));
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
            transfer(call_, slots_[result].view, given_[result]);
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
