#include "doubled.h"

#include <stdio.h>
#include <string.h>
#include <sylvite/sylvite.h>

static DLTensor pixel(float *values, int64_t *shape) {
    return (DLTensor){values, {kDLCPU, 0}, 3, {kDLFloat, 32, 1}, shape, NULL, 0};
}

static int fail(const char *what) {
    fprintf(stderr, "%s (%s)\n", what, sylvite_last_error());
    return 1;
}

int main(void) {
    float given[2] = {3, 4}, twice[2], mean;
    int64_t two[3] = {1, 1, 2}, one[3] = {1, 1, 1};
    DLTensor a = pixel(given, two), b = pixel(twice, two), y = pixel(&mean, one);
    sylvite_correlation_args args;
    sylvite_correlation_args_init(&args);
    args.max_displacement = 0;
    if (doubled(NULL, &a, &b) != SYLVITE_OK ||
        sylvite_correlation(NULL, &a, &b, &args, &y) != SYLVITE_OK || mean != 25) {
        return fail("the correlation of (3, 4) with its double is not 25");
    }
    /* Both find one core, and so report to one place. */
    if (doubled(NULL, &a, &y) == SYLVITE_OK || !strstr(sylvite_last_error(), "doubled") ||
        sylvite_correlation(NULL, &a, &y, &args, &b) == SYLVITE_OK ||
        !strstr(sylvite_last_error(), "correlation")) {
        return fail("a refusal went unreported");
    }
    return 0;
}
