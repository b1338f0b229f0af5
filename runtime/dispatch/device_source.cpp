// Reads the device source of a prebuilt kernel, which generators/emit/device_source.h compressed.
#include "runtime/base/error.h"
#include "runtime/base/relative_names.h"
#include "runtime/core/device/program.h"

// The library has its own copy of zlib's decompressor, whose only global symbol is this.
#define uncompress sylvite_uncompress
#include <zlib.h>

#include <cstring>

namespace sylvite {
namespace {

// `bytes` is the size of the text, with its closing zero.
std::string decompressed(const char *stored, int bytes) {
    uint32_t length = 0;
    std::memcpy(&length, stored, sizeof length);
    std::string text(bytes, '\0');
    uLongf room = text.size();
    const int result = uncompress(reinterpret_cast<Bytef *>(text.data()), &room,
                                  reinterpret_cast<const Bytef *>(stored + sizeof length), length);
    if (result == Z_MEM_ERROR) {
        throw std::bad_alloc();
    }
    if (result != Z_OK) {
        throw Error(SYLVITE_INTERNAL_ERROR, "a kernel's device source is damaged");
    }
    text.resize(std::strlen(text.c_str()));
    return with_absolute_names(text);
}

} // namespace

// Prebuilt kernels call this in place of halide_cuda_initialize_kernels and its OpenCL twin.
extern "C" int sylvite_initialize_compressed_kernels(void *context, void **state,
                                                     const char *stored, int bytes) {
    return find_program(context, state, [=] { return decompressed(stored, bytes); });
}

} // namespace sylvite
