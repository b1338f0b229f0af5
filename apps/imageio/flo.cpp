#include "apps/imageio/formats.h"
#include "runtime/ops/dispatch/by_name.h"

#include <cstring>

namespace sylvite::io {
namespace {

struct Header {
    std::array<char, 4> magic{'P', 'I', 'E', 'H'};
    int32_t width = 0;
    int32_t height = 0;
};

} // namespace

Tensor decode_flo(std::string_view bytes) {
    Header header;
    require(bytes.size() >= sizeof header, "it is truncated within its header");
    std::memcpy(&header, bytes.data(), sizeof header);
    bytes.remove_prefix(sizeof header);
    require(header.width > 0 && header.height > 0, "its header gives a size of {} x {}",
            header.height, header.width);
    const Size needed = Size(header.width) * header.height * 8;
    require(needed <= std::ssize(bytes),
            "it is truncated: its data needs {} bytes, but {} are left", needed, bytes.size());
    Tensor field(dtype_of<float>(), {header.height, header.width, 2});
    std::memcpy(field.data(), bytes.data(), field.bytes());
    return field;
}

std::string encode_flo(const Tensor &field) {
    const TensorType type = type_of(field);
    require(type.type == ElementType::f32 && type.extents[2].is(2),
            "the result is {}, but .flo holds f32[h, w, 2]", type);
    const Header header{.width = static_cast<int32_t>(field.shape()[1]),
                        .height = static_cast<int32_t>(field.shape()[0])};
    std::string bytes(reinterpret_cast<const char *>(&header), sizeof header);
    bytes.append(field.data<char>(), field.bytes());
    return bytes;
}

} // namespace sylvite::io
