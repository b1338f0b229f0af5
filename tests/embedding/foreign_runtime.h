/* A program's own Halide runtime, with an allocator that counts its calls. */
#ifndef SYLVITE_TESTS_FOREIGN_RUNTIME_H
#define SYLVITE_TESTS_FOREIGN_RUNTIME_H

#include "check.h"

#include <HalideRuntime.h>

int foreign_pipeline(halide_buffer_t *result);

static int foreign_allocations = 0;

static void *count_allocation(void *context, size_t bytes) {
    ++foreign_allocations;
    return halide_default_malloc(context, bytes);
}

static void run_foreign_pipeline(void) {
    int32_t values[4] = {0};
    halide_dimension_t axis = {0, 4, 1, 0};
    halide_buffer_t result = {0,     NULL, (uint8_t *)values, 0, {halide_type_int, 32, 1}, 1,
                              &axis, NULL};
    halide_set_custom_malloc(count_allocation);
    CHECK(foreign_pipeline(&result) == 0 && values[3] == 9 + 16);
}

#endif
