#include "generators/graph/layout_guess.h"

#include <regex>

namespace sylvite::language {
namespace {

// What the name of a size says about its axis.
enum class Meaning : uint8_t { none, channels, height, width };

// Grey or RGB, with or without alpha.
constexpr int64_t kMostPictureChannels = 4;

// It goes by the words of the name, so that H, in_channels, imageWidth and w2 are understood too.
Meaning meaning_of(const Size &size) {
    if (size.is_known()) {
        return Meaning::none;
    }
    constexpr auto kFlags = std::regex::icase;
    static const std::regex word("[A-Z]?[a-z]+|[A-Z]+");
    static const std::regex channels("c|ch|nc|cin|cout|n?chan(nel)?s?|bands|planes", kFlags);
    static const std::regex height("h|y|ht|ny|height|n?rows", kFlags);
    static const std::regex width("w|x|wd|nx|width|n?cols|columns", kFlags);
    const std::string &text = size.symbol()->text;
    for (std::sregex_iterator at(text.begin(), text.end(), word), end; at != end; ++at) {
        for (const auto &[pattern, meaning] :
             {std::pair(&channels, Meaning::channels), std::pair(&height, Meaning::height),
              std::pair(&width, Meaning::width)}) {
            if (std::regex_match(at->str(), *pattern)) {
                return meaning;
            }
        }
    }
    return Meaning::none;
}

bool is_few(const Size &size) {
    return size.is_known() && size.value() <= kMostPictureChannels;
}

// For literal sizes. Small ones such as [2, 3, 5, 7] could be anything, and so could a square map
// of features such as [4, 4, 512].
bool are_planes(int64_t count, int64_t height, int64_t width) {
    const int64_t side = std::min(height, width);
    const bool is_grey_or_rgb = count == 1 || count == 3;
    return count <= kMostPictureChannels && side > kMostPictureChannels &&
           (is_grey_or_rgb ? height == width || side >= 8 : side >= 16);
}

} // namespace

bool looks_channels_first(const TensorType &type) {
    if (type.rank < 3) {
        return false;
    }
    const Size &outer = type.extents[type.rank - 3];
    const Size &middle = type.extents[type.rank - 2];
    const Size &inner = type.extents[type.rank - 1];
    if (meaning_of(outer) == Meaning::height && meaning_of(middle) == Meaning::width) {
        return false;
    }
    if (meaning_of(inner) != Meaning::none) {
        return meaning_of(inner) != Meaning::channels;
    }
    if (meaning_of(outer) == Meaning::channels) {
        // In [c, r, 3] it stands for columns.
        return !is_few(inner) || middle.is_known();
    }
    if (!outer.is_known() || is_few(inner) || meaning_of(middle) == Meaning::width) {
        return false;
    }
    if (meaning_of(middle) == Meaning::height) {
        return true;
    }
    return inner.is_known()
               ? middle.is_known() && are_planes(outer.value(), middle.value(), inner.value())
               : is_few(outer) && !is_few(middle);
}

bool looks_channels_last(const TensorType &type) {
    if (type.rank < 2) {
        return false;
    }
    const Size &last = type.extents[type.rank - 1];
    return type.rank == 2 ? is_few(last) && !is_few(type.extents[0]) : !looks_channels_first(type);
}

} // namespace sylvite::language
