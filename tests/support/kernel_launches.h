// Which prebuilt kernels there are, and which of them a context has launched.
#pragma once

#include "runtime/catalogue/description/operator.h"
#include "runtime/core/context.h"
#include "runtime/dispatch/kernel_table.h"

#include <set>

namespace sylvite::test {

// Returns the targets that the tests run for `gpu`. For the CPU those are its SIMD levels.
std::vector<KernelTarget> tested_targets(GpuApi gpu);

// Returns the operator's own kernels that were built for any of the tested targets.
std::vector<const PrebuiltKernel *> built_kernels(const Operator &op, GpuApi gpu);

class LaunchLog : public LaunchObserver {
public:
    // The log must outlive the context's calls.
    void watch(sylvite_context *context) { context->observer = this; }

    void on_launch(std::string_view kernel) override;

    // Rows of several operators' tables may share one compiled kernel, and any of them counts.
    [[nodiscard]] bool has(const PrebuiltKernel *kernel) const {
        return launched_.contains(kernel->functions);
    }

    // Returns the names of the built kernels that have not been launched.
    [[nodiscard]] std::vector<std::string_view> missed(GpuApi gpu) const;

private:
    std::set<ByTarget<KernelFunction *>> launched_;
};

} // namespace sylvite::test
