/* Reads one raw NV12 frame, and writes the network's input as raw floats.
 *
 *   prepare_frame WIDTH HEIGHT < frame.nv12 > tensor.f32 */
#include "frame_to_tensor.h"

#include <stdio.h>
#include <stdlib.h>

static int fail(const char *cause) {
    fprintf(stderr, "prepare_frame: %s\n", cause);
    return 1;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        return fail("usage: prepare_frame WIDTH HEIGHT < frame.nv12 > tensor.f32");
    }
    int64_t luma_shape[] = {strtol(argv[2], NULL, 10), strtol(argv[1], NULL, 10)};
    int64_t chroma_shape[] = {(luma_shape[0] + 1) / 2, (luma_shape[1] + 1) / 2, 2};
    const DLDevice cpu = {kDLCPU, 0};
    const DLDataType u8 = {kDLUInt, 8, 1};
    DLTensor luma = {NULL, cpu, 2, u8, luma_shape, NULL, 0};
    DLTensor chroma = {NULL, cpu, 3, u8, chroma_shape, NULL, 0};

    /* The shape query reads no data, so it checks the sizes before anything is allocated. */
    sylvite_shape shape;
    if (frame_to_tensor_shape(&luma, &chroma, &shape) != SYLVITE_OK) {
        return fail(sylvite_last_error());
    }
    chroma.byte_offset = luma_shape[0] * luma_shape[1];
    const size_t frame_bytes = chroma.byte_offset + chroma_shape[0] * chroma_shape[1] * 2;
    const size_t floats = shape.shape[1] * shape.shape[2] * shape.shape[3];
    luma.data = chroma.data = malloc(frame_bytes);
    DLTensor tensor = {
        malloc(floats * sizeof(float)), cpu, shape.ndim, shape.dtype, shape.shape, NULL, 0};

    int status = 0;
    if (luma.data == NULL || fread(luma.data, 1, frame_bytes, stdin) != frame_bytes) {
        status = fail("could not read a whole frame");
    } else if (frame_to_tensor(NULL, &luma, &chroma, &tensor) != SYLVITE_OK) {
        status = fail(sylvite_last_error());
    } else if (fwrite(tensor.data, sizeof(float), floats, stdout) != floats) {
        status = fail("could not write the tensor");
    }
    free(luma.data);
    free(tensor.data);
    return status;
}
