#include "apps/imageio/raw_rows.h"

#include <charconv>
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

std::string read_dictionary(std::FILE *file) {
    std::array<uint8_t, 8> magic{};
    read_exactly(file, magic.data(), magic.size());
    require(std::ranges::equal(std::span(magic).subspan(1, 5), std::string_view("NUMPY")),
            "it does not begin as .npy does");
    const int version = magic[6];
    require(version >= 1 && version <= 3, "it is .npy version {}, but 1 to 3 are known", version);
    size_t length = 0;
    read_exactly(file, &length, version == 1 ? 2 : 4);
    require(length <= kLongestHeader, "its header has {} bytes, but the limit is {}", length,
            kLongestHeader);
    std::string dictionary(length, ' ');
    read_exactly(file, dictionary.data(), length);
    return dictionary;
}

} // namespace

std::unique_ptr<Decoder> npy_decoder(std::FILE *file, const Reading &reading) {
    std::ignore = reading.page_of(1);
    const std::string dictionary = read_dictionary(file);
    const std::string descr = field(dictionary, "descr", R"(['"]([<>|=][\w\[\]]+)['"])");
    const auto *code = std::ranges::find(kCodes, descr.substr(1),
                                         &std::pair<ElementType, std::string_view>::second);
    require(code != kCodes.end(), "its elements are {}, which Sylvite has no type for", descr);
    const Header header{.type = code->first,
                        .shape = shape_in(dictionary),
                        .is_fortran_order =
                            field(dictionary, "fortran_order", "(True|False)") == "True"};
    const int word = header.type == c64 ? 4 : size_of(header.type);
    auto decoder = std::make_unique<RawDecoder>(file, header, descr[0] == '>' ? word : 1);
    // A last axis of up to four holds a pixel's channels.
    const int64_t channels =
        header.shape.size() >= 3 ? std::clamp<int64_t>(header.shape.back(), 1, 4) : 1;
    require_supported(header.bytes() / size_of(header.type) / channels <= reading.max_pixels,
                      "it is {}[{}], but the limit is {} pixels", header.type, join(header.shape),
                      reading.max_pixels);
    return decoder;
}

std::unique_ptr<Encoder> npy_encoder(std::FILE *file, const Header &header,
                                     std::optional<int> /*quality*/) {
    const auto *code =
        std::ranges::find(kCodes, header.type, &std::pair<ElementType, std::string_view>::first);
    require(code != kCodes.end(), ".npy cannot hold {}", header.type);
    std::string text = message("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                               size_of(header.type) == 1 ? "|" : "<", code->second,
                               join(header.shape), header.shape.size() == 1 ? "," : "");
    // The data starts at a multiple of 64 bytes.
    text.append(63 - (text.size() + 10) % 64, ' ').append("\n");
    std::string preamble("\x93NUMPY\x01\x00", 8);
    preamble += {static_cast<char>(text.size() % 256), static_cast<char>(text.size() / 256)};
    return std::make_unique<RawEncoder>(file, header, preamble + text);
}

} // namespace sylvite::io
