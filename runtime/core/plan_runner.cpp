#include "runtime/core/plan_runner.h"

#include "runtime/base/error.h"
#include "runtime/core/bands.h"
#include "runtime/core/kernel_arguments.h"
#include "runtime/core/repack.h"
#include "runtime/core/transfer.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace sylvite {
namespace {

ImageView image_of(const View &view, const PlanArgument &argument) {
    const auto axis = [&](int dimension) {
        return argument.axes[dimension] >= 0 ? view.axes[argument.axes[dimension]] : Axis{};
    };
    // A kernel holds halves as their bits.
    const ElementType type = is_half(view.type) ? bits_type(view.type) : view.type;
    return {view.data, type, axis(0), axis(1), axis(2), axis(3), view.allocation};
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

// Copies between two tensors of one shape, wherever they are.
void move_elements(Call &call, const View &from, const View &to) {
    const auto any_roles = [](const View &view) {
        PlanArgument argument{.axes = {-1, -1, -1, -1}};
        std::iota(argument.axes.begin(), argument.axes.begin() + view.rank, 0);
        return image_of(view, argument);
    };
    if (is_host(from.device) && is_host(to.device) && from.elements() > 0 &&
        can_repack(any_roles(from)) && can_repack(any_roles(to))) {
        call.set_work(static_cast<double>(from.elements()));
        repack_in_parallel(call, any_roles(from), any_roles(to));
    } else {
        transfer(call, from, to);
    }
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
        for (const PlanStep &step : all) {
            const PlanStep *&writer = slots_[plan_[step.arguments].back().index].writer;
            if (writer == nullptr && sizes_[step.condition] != 0 && has_its_vectors(step)) {
                writer = &step;
            }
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
        int uses = 0; // By the steps that run.
        const PlanStep *writer = nullptr, *last_use = nullptr, *latest = nullptr;
        ScratchMemory memory;
    };

    // A tensor that is not on the device will be in scratch there, in C order.
    [[nodiscard]] bool has_its_vectors(const PlanStep &step) const {
        return std::ranges::all_of(plan_[step.arguments], [&](const PlanArgument &argument) {
            if (argument.lanes == 0) {
                return true;
            }
            const View &given = given_[argument.index];
            const bool is_there =
                given.data != nullptr && same_device(given.device, call_.device());
            return given.elements() > 0 &&
                   image_of(is_there ? given : given.in_c_order(), argument)
                       .holds_vectors(static_cast<Storage>(argument.storage), argument.lanes);
        });
    }

    [[nodiscard]] bool is_needed(const PlanStep &step) const {
        const int32_t result = plan_[step.arguments].back().index;
        return slots_[result].writer == &step && given_[result].elements() > 0 &&
               (given_[result].data != nullptr || slots_[result].last_use != nullptr);
    }

    void choose_memory(const PlanStep &step) {
        for (const PlanArgument &argument : plan_[step.arguments]) {
            if (!argument.is_tensor()) {
                require_supported(argument.kind != PlanArgument::Kind::size ||
                                      fits_kernel(sizes_[argument.index]),
                                  "its sizes are past the limit of {}", INT32_MAX);
                continue;
            }
            Slot &slot = slots_[argument.index];
            slot.uses += slot.latest != &step ? 1 : 0;
            slot.latest = &step;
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
                move_elements(call_, given_[index], slot.view);
            } else if (is_read) {
                fill_with_zeros(call_, slot.view);
            }
        }
        return slot.view;
    }

    // `images` has one for each of the step's tensors. Returns the kernel's result.
    int launch(const PlanStep &step, std::span<ImageView> images) {
        const std::span<const PlanArgument> wanted = plan_[step.arguments];
        KernelArguments arguments(call_, wanted.size());
        auto image = images.begin();
        for (const PlanArgument &argument : wanted) {
            if (argument.is_tensor()) {
                const auto storage = static_cast<Storage>(argument.storage);
                const auto reshape = static_cast<Reshape>(argument.reshape);
                image->reshape(reshape, storage);
                arguments.add(image++->buffer(reshape == Reshape::none ? storage : Storage::planar,
                                              argument.lanes));
            } else if (argument.kind == PlanArgument::Kind::param) {
                arguments.add_address(arguments_[argument.index]);
            } else {
                const bool is_size = argument.kind == PlanArgument::Kind::size;
                arguments.add(static_cast<int32_t>(is_size ? sizes_[argument.index]
                                                           : images.back().y.extent));
            }
        }
        return launch_(step.kernel, arguments.data());
    }

    [[nodiscard]] bool is_result(const PlanStep &step, const PlanArgument &argument) const {
        return &plan_[step.arguments].back() - &argument < step.results;
    }

    // A caller's tensor that needs a copy, and that no other step would share it with.
    [[nodiscard]] bool is_lone_view(int32_t index) const {
        return slots_[index].is_in_scratch && slots_[index].uses == 1 &&
               given_[index].data != nullptr;
    }

    bool run_in_bands(const PlanStep &step) {
        const std::span<const PlanArgument> wanted = plan_[step.arguments];
        if (call_.is_on_device() || std::ranges::none_of(wanted, [&](const PlanArgument &argument) {
                return argument.is_tensor() && is_lone_view(argument.index);
            })) {
            return false;
        }
        Bands bands(step.halo);
        for (const PlanArgument &argument : wanted) {
            if (argument.is_tensor()) {
                const bool is_written = is_result(step, argument);
                const View &view = is_lone_view(argument.index)
                                       ? given_[argument.index]
                                       : ready(argument.index, !is_written);
                bands.add(image_of(view, argument), static_cast<Storage>(argument.storage),
                          is_written);
            }
        }
        if (!bands.are_worthwhile()) {
            return false;
        }
        set_work(step);
        bands.run(call_, [&](std::span<ImageView> images) { return launch(step, images); });
        return true;
    }

    void run_whole(const PlanStep &step) {
        std::array<std::byte, 16 * sizeof(ImageView)> room;
        std::pmr::monotonic_buffer_resource arena(room.data(), room.size(),
                                                  std::pmr::new_delete_resource());
        std::pmr::vector<ImageView> images(&arena);
        images.reserve(step.arguments.count);
        for (const PlanArgument &argument : plan_[step.arguments]) {
            if (argument.is_tensor()) {
                images.push_back(
                    image_of(ready(argument.index, !is_result(step, argument)), argument));
            }
        }
        set_work(step);
        call_.check(launch(step, images));
    }

    void set_work(const PlanStep &step) {
        int64_t most_elements = 0;
        for (const PlanArgument &argument : plan_[step.arguments]) {
            if (argument.is_tensor()) {
                most_elements = std::max(most_elements, given_[argument.index].elements());
            }
        }
        call_.set_work(static_cast<double>(most_elements) * step.cost);
    }

    void run(const PlanStep &step) {
        const std::span<const PlanArgument> wanted = plan_[step.arguments];
        if (!run_in_bands(step)) {
            run_whole(step);
        }
        for (const PlanArgument &result : wanted.last(step.results)) {
            const Slot &slot = slots_[result.index];
            if (slot.memory != nullptr && given_[result.index].data != nullptr) {
                move_elements(call_, slot.view, given_[result.index]);
            }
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
