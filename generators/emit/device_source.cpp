#include "generators/emit/device_source.h"

#include "runtime/base/relative_names.h"

#include <zlib.h>

namespace sylvite::aot {

void compress_device_source(const Halide::Module &module) {
    // This is a handle on the module's own buffer.
    Halide::Buffer<uint8_t> source = module.get_device_code_buffer();
    if (!source.defined()) {
        return;
    }
    const std::string text = with_relative_names(std::string(source.begin(), source.end()));
    uint32_t length = 0;
    uLongf bytes = source.size_in_bytes() - sizeof length;
    if (compress2(source.data() + sizeof length, &bytes,
                  reinterpret_cast<const Bytef *>(text.data()), text.size(),
                  Z_BEST_COMPRESSION) != Z_OK) {
        throw std::runtime_error("cannot compress a kernel's device source");
    }
    length = bytes;
    std::memcpy(source.data(), &length, sizeof length);
    source.crop(0, 0, static_cast<int>(sizeof length + length));
}

} // namespace sylvite::aot
