#include "apps/imageio/stack_description.h"

#include <nlohmann/json.hpp>

#include <charconv>

namespace sylvite::io {
namespace {

constexpr std::string_view kImageJ = "ImageJ=";
constexpr std::string_view kImageCount = "\nimages=";
constexpr std::string_view kTifffile = "{\"shape\":";

} // namespace

int64_t slices_described(const std::string &description, int64_t samples) {
    int64_t slices = 1;
    if (const size_t at = description.find(kImageCount);
        description.starts_with(kImageJ) && at != std::string::npos) {
        std::from_chars(&description[at + kImageCount.size()],
                        description.data() + description.size(), slices);
    } else if (description.starts_with(kTifffile) && samples > 0) {
        const nlohmann::json fields = nlohmann::json::parse(description, nullptr, false);
        Size all = 1;
        for (const nlohmann::json &extent :
             fields.contains("truncated") ? fields["shape"] : nlohmann::json()) {
            all = all * (extent.is_number_integer() ? extent.get<int64_t>() : 0);
        }
        slices = all.value() / samples;
    }
    return std::max<int64_t>(slices, 1);
}

bool revise_stack_description(Metadata &metadata, bool has_all_pages, bool has_same_samples) {
    const Tag *tag = metadata.find(Tag::Directory::main, tags::kDescription);
    const std::string text = tag != nullptr ? tag->text() : "";
    const bool gives_shape = text.starts_with(kTifffile) || text.starts_with("shape=(") ||
                             text.find("<OME") != std::string::npos;
    if (!gives_shape && !text.starts_with(kImageJ)) {
        return false;
    }
    const bool is_true =
        has_all_pages &&
        (!gives_shape || (has_same_samples && text.find("\"truncated\"") == std::string::npos));
    if (!is_true) {
        metadata.tags.erase(metadata.tags.begin() + (tag - metadata.tags.data()));
    }
    return is_true;
}

} // namespace sylvite::io
