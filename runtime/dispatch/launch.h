// Passes a prebuilt kernel its arguments.
#pragma once

#include "runtime/catalogue/description/operator.h"
#include "runtime/core/call.h"
#include "runtime/core/image_view.h"
#include "runtime/dispatch/kernel_table.h"

namespace sylvite {

// The numbers of one call, which slots point into.
struct CallValues {
    const DerivedParameters &derived;
    const Arguments &arguments;

    [[nodiscard]] int64_t integer(const Slot &slot) const {
        return slot.source == Slot::Source::derived
                   ? derived[slot.index].value.value()
                   : static_cast<int64_t>(arguments.at(slot.index).number);
    }

    [[nodiscard]] bool hold(std::span<const RequiredValue> values) const {
        return std::ranges::all_of(
            values, [&](const RequiredValue &one) { return integer(one.slot) == one.value; });
    }
};

// The function for the widest target that the call allows, or null.
KernelFunction *function_for(const PrebuiltKernel &kernel, const Call &call);

// Refuses the call if no kernel was found for it.
void require_built(const PrebuiltKernel *kernel, const Call &call);

// `images` are the inputs and then the output, which lie as the kernel needs. `rows` says whether
// those that it takes as flat rows are planar or packed. The views are left as the kernel saw them.
// It returns the kernel's result.
int run_kernel(Call &call, const PrebuiltKernel &kernel, std::span<ImageView> images, Storage rows,
               const CallValues &values);

inline void launch(Call &call, const PrebuiltKernel &kernel, std::span<ImageView> images,
                   Storage rows, const CallValues &values) {
    call.announce(kernel.name);
    call.check(run_kernel(call, kernel, images, rows, values));
}

} // namespace sylvite
