// The kernels that a build holds, and the source of the tables through which calls find them.
#pragma once

#include "generators/emit/prebuilt_records.h"

namespace sylvite::aot {

struct BuiltKernel {
    std::string symbol;
    ListedVariant listed; // The first that has it. Operators with one body and variant share it.
    KernelTarget target;
    const PrebuiltRecord *record; // Null for the default schedule.
};

class PrebuiltSet {
public:
    // `targets` are those that callers may ask for. `records` must outlive this.
    PrebuiltSet(const std::vector<KernelTarget> &targets, const PrebuiltRecords &records);

    [[nodiscard]] const std::vector<BuiltKernel> &kernels() const { return kernels_; }

    // The C++ source that defines prebuilt::NAME.
    [[nodiscard]] std::string table_source(const Operator &op) const;

private:
    struct Row {
        ListedVariant listed;
        ByTarget<std::string> symbols; // Empty where it is not built.
    };

    std::string symbol_for(const ListedVariant &listed, const KernelTarget &target,
                           const PrebuiltRecord *record);

    std::vector<BuiltKernel> kernels_;
    std::map<const Operator *, std::vector<Row>> rows_;
};

} // namespace sylvite::aot
