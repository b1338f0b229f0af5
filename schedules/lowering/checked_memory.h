// Halide moves a stack array of more than 16 KiB to the heap, and if that allocation fails, later
// frees an address on the stack. This pass makes any that may be so large a plain heap array, whose
// failure is an error.
#pragma once

#include "generators/algorithms/halide_internal.h"

namespace sylvite::cpu {

struct CheckedMemory : ir::IRMutator {
    using IRMutator::visit;

    ir::Stmt visit(const ir::Allocate *array) override {
        constexpr int64_t kMostBytes = 16 << 10;
        const int64_t bytes = int64_t{array->constant_allocation_size()} * array->type.bytes();
        if (array->memory_type != Halide::MemoryType::Stack || (bytes > 0 && bytes < kMostBytes)) {
            return IRMutator::visit(array);
        }
        return ir::Allocate::make(array->name, array->type, Halide::MemoryType::Heap,
                                  array->extents, array->condition, mutate(array->body),
                                  array->new_expr, array->free_function, array->padding);
    }
};

} // namespace sylvite::cpu
