/* Programs that were built or written before resize's and crop's structs grew. */
#include "check.h"
#include "sylvite/sylvite.h"

#include <stddef.h>
#include <string.h>

static int64_t shape[] = {30, 50};
static const DLTensor x = {NULL, {kDLCPU, 0}, 2, {kDLUInt, 8, 1}, shape, NULL, 0};

static int resizes_to(const sylvite_resize_args *args, int64_t height, int64_t width) {
    sylvite_shape y;
    return sylvite_resize_shape(&x, args, &y) == SYLVITE_OK && y.shape[0] == height &&
           y.shape[1] == width;
}

int main(void) {
    sylvite_resize_args args;
    sylvite_resize_args_init(&args);
    args.shorter = 15;
    CHECK(resizes_to(&args, 15, 25));

    /* An initialiser list leaves the later fields zero. */
    const sylvite_resize_args listed = {.struct_size = sizeof listed, .size = {4, 5}};
    CHECK(resizes_to(&listed, 4, 5));
    const sylvite_crop_args cut = {.struct_size = sizeof cut, .height = 2, .width = 3};
    sylvite_shape y;
    CHECK(sylvite_crop_shape(&x, &cut, &y) == SYLVITE_OK && y.shape[0] == 2 && y.shape[1] == 3);

    /* The first revision ended with padding, where `shorter` now lies. */
#undef sylvite_resize_args_init
    memset(&args, 1, sizeof args);
    sylvite_resize_args_init(&args);
    CHECK(args.struct_size == offsetof(sylvite_resize_args, fit));
    CHECK(args.shorter == 0x01010101 && args.enlarge == 0x01010101);
    args.size[0] = args.size[1] = 6;
    CHECK(resizes_to(&args, 6, 6));
    return 0;
}
