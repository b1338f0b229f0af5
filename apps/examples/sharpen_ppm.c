/* Sharpens a binary PPM picture with no comments in its header.
 *
 *   sharpen_ppm < in.ppm > out.ppm */
#include "unsharp.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    int64_t shape[] = {0, 0, 3};
    if (scanf("P6 %6" SCNd64 " %6" SCNd64 " 255%*c", &shape[1], &shape[0]) != 2) {
        fputs("sharpen_ppm: the input is not a binary PPM of 8 bits\n", stderr);
        return 1;
    }
    const size_t bytes = shape[0] * shape[1] * shape[2];
    DLTensor image = {malloc(bytes), {kDLCPU, 0}, 3, {kDLUInt, 8, 1}, shape, NULL, 0};
    DLTensor sharp = image;
    sharp.data = malloc(bytes);

    int status = 1;
    if (image.data == NULL || fread(image.data, 1, bytes, stdin) != bytes) {
        fputs("sharpen_ppm: could not read the pixels\n", stderr);
    } else if (unsharp(NULL, &image, 1.5F, &sharp) != SYLVITE_OK) {
        fprintf(stderr, "sharpen_ppm: %s\n", sylvite_last_error());
    } else {
        printf("P6\n%" PRId64 " %" PRId64 "\n255\n", shape[1], shape[0]);
        status = fwrite(sharp.data, 1, bytes, stdout) != bytes;
    }
    free(image.data);
    free(sharp.data);
    return status;
}
