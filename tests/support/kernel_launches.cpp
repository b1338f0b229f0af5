#include "tests/support/kernel_launches.h"

#include "runtime/dispatch/invoke.h"
#include "tests/support/calls.h"

#include <map>

namespace sylvite::test {

std::vector<KernelTarget> tested_targets(GpuApi gpu) {
    if (gpu != GpuApi::none) {
        return {KernelTarget::of(gpu)};
    }
    std::vector<KernelTarget> targets;
    for (const sylvite_simd simd : simd_levels()) {
        targets.push_back({simd});
    }
    return targets;
}

std::vector<const PrebuiltKernel *> built_kernels(const Operator &op, GpuApi gpu) {
    const std::vector<KernelTarget> targets = tested_targets(gpu);
    const KernelTable &table = kernels_of(op);
    std::vector<const PrebuiltKernel *> built;
    for (const PrebuiltKernel &kernel : gpu == GpuApi::none ? table.on_cpu : table.on_device) {
        const auto is_built = [&](const KernelTarget &target) {
            return kernel.functions.at(target.index()) != nullptr;
        };
        if (widest_with(targets.back(), is_built)) {
            built.push_back(&kernel);
        }
    }
    return built;
}

void LaunchLog::on_launch(std::string_view kernel) {
    static const auto by_name = [] {
        std::map<std::string_view, const PrebuiltKernel *> rows;
        for (const Operator *op : every_operator()) {
            for (const auto &list : {kernels_of(*op).on_cpu, kernels_of(*op).on_device}) {
                for (const PrebuiltKernel &row : list) {
                    require(rows.emplace(row.name, &row).second, "two kernels are called {}",
                            row.name);
                }
            }
        }
        return rows;
    }();
    launched_.insert(by_name.at(kernel)->functions);
}

std::vector<std::string_view> LaunchLog::missed(GpuApi gpu) const {
    std::vector<std::string_view> names;
    for (const Operator *op : every_operator()) {
        for (const PrebuiltKernel *kernel : built_kernels(*op, gpu)) {
            if (!has(kernel)) {
                names.push_back(kernel->name);
            }
        }
    }
    return names;
}

} // namespace sylvite::test
