#include "apps/imageio/conversion.h"

#include "apps/imageio/naming_file.h"

namespace sylvite::io {
namespace {

namespace fs = std::filesystem;

void require_one_picture(const InputFile &input) {
    const Sequence &sequence = input.header().sequence;
    naming_file("read", input.path(), [&] {
        require_supported(sequence.count == 1 || sequence.kind != Sequence::Kind::pages,
                          "it has several pages, and all but the first of {} would be lost: choose "
                          "one with --page, or write a TIFF",
                          sequence.count);
        require_supported(sequence.count == 1 || sequence.kind != Sequence::Kind::frames,
                          "it is an animation of {} frames: choose one with --page",
                          sequence.count);
    });
}

void require_replaceable(const InputFile &input, int64_t pages_written) {
    const Sequence &sequence = input.header().sequence;
    constexpr std::array kNames{"pages", "frames", "views"};
    require(sequence.count == pages_written,
            "cannot replace {}: all but one of its {} {} would be lost; write another file",
            input.path().native(), sequence.count,
            std::string_view(kNames.at(static_cast<size_t>(sequence.kind))));
    require(sequence.unread.empty(),
            "cannot replace {}: it also holds {}, which would be lost; write another file",
            input.path().native(), sequence.unread);
}

} // namespace

Conversion::Conversion(std::span<const fs::path> input_paths,
                       std::span<const fs::path> output_paths, const Reading &reading,
                       const Encoding &encoding) {
    for (const fs::path &path : output_paths) {
        std::ignore = encoding.format_for(path);
    }
    for (const fs::path &path : input_paths) {
        inputs.emplace_back(path, reading);
    }
    const bool keeps_pages = !reading.page && inputs.size() == 1 &&
                             inputs[0].format().holds_pages &&
                             std::ranges::all_of(output_paths, [&](const fs::path &path) {
                                 return encoding.format_for(path).holds_pages;
                             });
    pages_left_ = keeps_pages ? inputs[0].header().sequence.count : 1;
    for (const InputFile &input : inputs) {
        if (!reading.page && !keeps_pages) {
            require_one_picture(input);
        }
        if (std::ranges::any_of(output_paths,
                                [&](const fs::path &path) { return input.is_at(path); })) {
            require_replaceable(input, pages_left_);
        }
    }
    for (const fs::path &path : output_paths) {
        outputs.emplace_back(batch_, path, encoding, pages_left_);
    }
}

bool Conversion::next_page() {
    if (--pages_left_ > 0) {
        inputs[0].next_page();
    }
    return pages_left_ > 0;
}

std::string Conversion::commit() {
    std::string omissions;
    for (OutputFile &output : outputs) {
        omissions += output.finish();
    }
    batch_.commit();
    return omissions;
}

} // namespace sylvite::io
