/* The C API from C, in a program that has a Halide runtime of its own. */
#include "foreign_runtime.h"
#include "sylvite/sylvite.h"

#include <stddef.h>
#include <string.h>

int main(void) {
    static uint8_t pixels[300][300];
    static int32_t sums[301][301];
    int64_t shape[] = {300, 300};
    const DLTensor x = {pixels, {kDLCPU, 0}, 2, {kDLUInt, 8, 1}, shape, NULL, 0};
    memset(pixels, 2, sizeof pixels);

    sylvite_shape wanted;
    CHECK(sylvite_integral_image_shape(&x, NULL, &wanted) == SYLVITE_OK);
    CHECK(wanted.ndim == 2 && wanted.shape[1] == 301 && wanted.dtype.bits == 32);
    DLTensor y = {sums, {kDLCPU, 0}, wanted.ndim, wanted.dtype, wanted.shape, NULL, 0};

    run_foreign_pipeline();
    CHECK(sylvite_integral_image(NULL, &x, NULL, &y) == SYLVITE_OK);
    CHECK(sums[300][299] == 2 * 300 * 299);
    run_foreign_pipeline();
    CHECK(foreign_allocations == 2);

    /* A struct from an older header is shorter, and the fields that it lacks take defaults. */
    sylvite_integral_image_args args;
    sylvite_integral_image_args_init(&args);
    args.layout = 99;
    CHECK(sylvite_integral_image(NULL, &x, &args, &y) == SYLVITE_INVALID_ARGUMENT);
    CHECK(strstr(sylvite_last_error(), "layout is 99") != NULL);
    args.struct_size = offsetof(sylvite_integral_image_args, layout);
    CHECK(sylvite_integral_image(NULL, &x, &args, &y) == SYLVITE_OK);
    args.struct_size = 0;
    CHECK(sylvite_integral_image(NULL, &x, &args, &y) == SYLVITE_INVALID_ARGUMENT);

    CHECK(sylvite_integral_image(NULL, NULL, NULL, &y) == SYLVITE_INVALID_ARGUMENT);
    CHECK(sylvite_max_pool(NULL, &x, NULL, &y) == SYLVITE_INVALID_ARGUMENT);
    CHECK(strstr(sylvite_last_error(), "kernel is not given") != NULL);
    return 0;
}
