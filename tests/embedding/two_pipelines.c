/* Two generated pipelines beside the program's own Halide runtime. */
#include "foreign_runtime.h"
#include "scaled_sum.h"
#include "unsharp.h"

#include <string.h>

static DLTensor vector_of(float *values) {
    static int64_t shape[] = {2};
    const DLTensor tensor = {values, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, shape, NULL, 0};
    return tensor;
}

int main(void) {
    run_foreign_pipeline();
    float a[] = {1, 2};
    float b[] = {3, 4};
    float y[2];
    float slopes[2];
    DLTensor first = vector_of(a);
    DLTensor second = vector_of(b);
    DLTensor result = vector_of(y);
    DLTensor gradient = vector_of(slopes);
    CHECK(scaled_sum(NULL, &first, &second, 10, 200, &result) == SYLVITE_OK);
    CHECK(y[0] == 219 && y[1] == 236);

    CHECK(scaled_sum_grad(NULL, &first, &second, 10, 0, &first, NULL, &gradient) == SYLVITE_OK);
    CHECK(slopes[0] == 6 && slopes[1] == 16);
    CHECK(scaled_sum_grad(NULL, &first, &second, 10, 0, NULL, &gradient, NULL) == SYLVITE_OK);
    CHECK(slopes[0] == 0 && slopes[1] == 0);

    CHECK(scaled_sum(NULL, &first, &second, 10, 0, &first) == SYLVITE_INVALID_ARGUMENT);
    CHECK(strstr(sylvite_last_error(), "scaled_sum: the output return overlaps int") != NULL);
    CHECK(scaled_sum(NULL, NULL, &second, 10, 0, &result) == SYLVITE_INVALID_ARGUMENT);
    CHECK(a[0] == 1 && y[0] == 219);

    uint8_t grey[] = {90, 90, 90};
    uint8_t sharp[3];
    int64_t one_pixel[] = {1, 1, 3};
    const DLTensor image = {grey, {kDLCPU, 0}, 3, {kDLUInt, 8, 1}, one_pixel, NULL, 0};
    sylvite_shape shape;
    CHECK(unsharp_shape(&image, &shape) == SYLVITE_OK);
    DLTensor output = {sharp, {kDLCPU, 0}, shape.ndim, shape.dtype, shape.shape, NULL, 0};
    CHECK(unsharp(NULL, &image, 2, &output) == SYLVITE_OK);
    CHECK(memcmp(grey, sharp, sizeof sharp) == 0);

    run_foreign_pipeline();
    CHECK(foreign_allocations == 2);
    return 0;
}
