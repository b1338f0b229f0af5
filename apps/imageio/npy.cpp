#include "apps/imageio/formats.h"
#include "runtime/ops/dispatch/by_name.h"

#include <charconv>
#include <cstring>
#include <regex>

namespace sylvite::io {
namespace {

using enum ElementType;

constexpr std::array<std::pair<ElementType, std::string_view>, 13> kCodes{{{u8, "u1"},
                                                                           {i8, "i1"},
                                                                           {u16, "u2"},
                                                                           {i16, "i2"},
                                                                           {u32, "u4"},
                                                                           {i32, "i4"},
                                                                           {u64, "u8"},
                                                                           {i64, "i8"},
                                                                           {f16, "f2"},
                                                                           {f32, "f4"},
                                                                           {f64, "f8"},
                                                                           {boolean, "b1"},
                                                                           {c64, "c8"}}};

// A plain array's header is about a tenth of this.
constexpr size_t kLongestHeader = 4096;

// The first group of `value` where it follows `key` in the header's dictionary.
std::string field(const std::string &header, std::string_view key, std::string_view value) {
    std::smatch match;
    require(
        std::regex_search(header, match, std::regex(message(R"(['"]{}['"]\s*:\s*{})", key, value))),
        "its .npy header has no plain {}", key);
    return match[1];
}

std::vector<int64_t> shape_in(const std::string &header) {
    const std::string tuple = field(header, "shape", R"(\(([\dL,\s]*)\))");
    const std::regex digits(R"(\d+)");
    std::vector<int64_t> shape;
    for (std::sregex_iterator it(tuple.begin(), tuple.end(), digits), end; it != end; ++it) {
        const std::string text = it->str();
        require(std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back()).ec ==
                    std::errc(),
                "its extent of {} is too large to address", text);
    }
    require(shape.size() <= SYLVITE_MAX_RANK, "it has rank {}, but the most is {}", shape.size(),
            SYLVITE_MAX_RANK);
    return shape;
}

std::string_view take(std::string_view &bytes, size_t count, std::string_view part) {
    require(count <= bytes.size(), "it is truncated: its {} needs {} bytes, but {} are left", part,
            count, bytes.size());
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
}

std::string take_header(std::string_view &bytes) {
    const auto version = static_cast<uint8_t>(take(bytes, 8, "header")[6]);
    require(version >= 1 && version <= 3, "it is .npy version {}, but 1 to 3 are known", version);
    const std::string_view length_field = take(bytes, version == 1 ? 2 : 4, "header");
    size_t length = 0;
    std::memcpy(&length, length_field.data(), length_field.size());
    require(length <= kLongestHeader, "its header has {} bytes, but the limit is {}", length,
            kLongestHeader);
    return std::string(take(bytes, length, "header"));
}

} // namespace

Tensor decode_npy(std::string_view bytes) {
    const std::string header = take_header(bytes);
    const std::string descr = field(header, "descr", R"(['"]([<>|=][\w\[\]]+)['"])");
    const auto *code = std::ranges::find(kCodes, descr.substr(1),
                                         &std::pair<ElementType, std::string_view>::second);
    require(code != kCodes.end(), "its elements are {}, which Sylvite has no type for", descr);
    const ElementType type = code->first;
    const std::vector<int64_t> shape = shape_in(header);
    std::vector<int64_t> fortran_strides;
    Size elements = 1;
    for (const int64_t extent : shape) {
        fortran_strides.push_back(elements.value());
        elements = elements * extent;
    }
    const std::string_view data = take(bytes, (elements * size_of(type)).value(), "data");
    const Tensor tensor(dtype_of(type), shape);
    std::ranges::copy(data, tensor.data<char>());
    const size_t word = type == c64 ? 4 : size_of(type);
    for (size_t at = 0; descr[0] == '>' && at < data.size(); at += word) {
        std::reverse(tensor.data<char>() + at, tensor.data<char>() + at + word);
    }
    return field(header, "fortran_order", "(True|False)") == "True"
               ? tensor.as_strided(shape, fortran_strides)
               : tensor;
}

std::string encode_npy(const Tensor &tensor) {
    const ElementType type = type_of(tensor).type;
    const auto *code =
        std::ranges::find(kCodes, type, &std::pair<ElementType, std::string_view>::first);
    require(code != kCodes.end(), ".npy cannot hold {}", type);
    std::string header = message("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 size_of(type) == 1 ? "|" : "<", code->second, join(tensor.shape()),
                                 tensor.shape().size() == 1 ? "," : "");
    // The data starts at a multiple of 64 bytes.
    header.append(63 - (header.size() + 10) % 64, ' ').append("\n");
    std::string bytes("\x93NUMPY\x01\x00", 8);
    bytes += {static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
    bytes.append(header).append(tensor.data<char>(), tensor.bytes());
    return bytes;
}

} // namespace sylvite::io
