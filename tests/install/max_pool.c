/* A program that calls one operator. */
#include <sylvite/sylvite.h>

int main(void) {
    float pixels[4] = {1, 7, 3, 2}, largest = 0;
    int64_t square[2] = {2, 2}, single[2] = {1, 1};
    DLTensor x = {pixels, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, square, NULL, 0};
    DLTensor y = {&largest, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, single, NULL, 0};
    sylvite_max_pool_args args;
    sylvite_max_pool_args_init(&args);
    args.kernel[0] = args.kernel[1] = 2;
    return sylvite_max_pool(NULL, &x, &args, &y) != SYLVITE_OK || largest != 7;
}
