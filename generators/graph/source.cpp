#include "generators/graph/source.h"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace sylvite::language {
namespace {

// In a bundle, this comes before the name of each file. No pipeline has a line that starts so.
constexpr std::string_view kFileMark = "\n\x1C";

bool continues_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

size_t characters_in(std::string_view text) {
    return text.size() - std::ranges::count_if(text, continues_character);
}

// Keeps the user's control characters away from the terminal.
std::string printable(std::string_view text) {
    std::string shown(text);
    std::ranges::replace_if(shown, [](unsigned char byte) { return std::iscntrl(byte) != 0; }, ' ');
    return shown;
}

// Insertions, deletions, changes and swaps of neighbours. Letter case is free.
size_t edit_distance(std::string_view a, std::string_view b) {
    const auto same = [&](size_t i, size_t j) {
        return std::tolower(static_cast<unsigned char>(a[i])) ==
               std::tolower(static_cast<unsigned char>(b[j]));
    };
    std::vector<size_t> older(b.size() + 1);
    std::vector<size_t> old(b.size() + 1);
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (size_t i = 0; i < a.size(); ++i) {
        older.swap(old);
        old.swap(row);
        row[0] = i + 1;
        for (size_t j = 0; j < b.size(); ++j) {
            row[j + 1] = std::min({old[j + 1] + 1, row[j] + 1, old[j] + (same(i, j) ? 0 : 1)});
            if (i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j)) {
                row[j + 1] = std::min(row[j + 1], older[j - 1] + 1);
            }
        }
    }
    return row.back();
}

} // namespace

Source::Source(std::string name, std::string_view text) {
    for (size_t end = 0; (end = text.find(kFileMark)) != std::string_view::npos;) {
        require_supported(files_.size() <= kMaxImports,
                          "it imports more than the limit of {} files", kMaxImports);
        add_file(name, text.substr(0, end), false);
        text.remove_prefix(end + kFileMark.size());
        name = printable(text.substr(0, text.find('\n')));
        text.remove_prefix(std::min(name.size() + 1, text.size()));
    }
    add_file(name, text, false);
}

void Source::add_file(std::string name, std::string_view text, bool is_standard) {
    size_t bytes = text.size();
    for (const File &file : files_) {
        bytes += file.is_standard ? 0 : file.span.end - file.span.begin;
    }
    require_supported(is_standard || bytes <= kMaxSourceBytes,
                      "{} is longer than the limit of {} bytes",
                      files_.empty() ? name : message("with {}, the text", name), kMaxSourceBytes);
    require(text.find('\0') == std::string_view::npos,
            "{} holds zero bytes, so it is not UTF-8 text: if it is UTF-16, save it as UTF-8",
            name);
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    text.remove_prefix(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
    const auto append = [&](char character) {
        if (character == '\n') {
            line_ends_.push_back(text_.size());
        }
        text_ += character;
    };
    if (!files_.empty()) {
        append('\n');
        append('\x1C');
        append('\n');
    }
    const size_t begin = text_.size();
    for (size_t i = 0; i < text.size(); ++i) {
        if (!text.substr(i).starts_with("\r\n")) {
            append(text[i] == '\r' ? '\n' : text[i]);
        }
    }
    files_.push_back({std::move(name), {begin, text_.size()}, is_standard});
}

std::string Source::bundle() const {
    std::string all(text(files_[0].span));
    for (const File &file : std::span(files_).subspan(1)) {
        all += file.is_standard ? "" : message("{}{}\n{}", kFileMark, file.name, text(file.span));
    }
    return all;
}

const Source::File &Source::file_of(Span span) const {
    return *std::ranges::find_if(files_.begin(), files_.end() - 1,
                                 [&](const File &file) { return span.begin <= file.span.end; });
}

size_t Source::line_of(Span span) const {
    return 1 + (std::ranges::lower_bound(line_ends_, span.begin) -
                std::ranges::lower_bound(line_ends_, file_of(span).span.begin));
}

std::string Source::place_of(Span span) const {
    const size_t line_begin = text({0, span.begin}).rfind('\n') + 1;
    return message("{}:{}:{}", file_of(span).name, line_of(span),
                   characters_in(text({line_begin, span.begin})) + 1);
}

SourceError Source::error_at(Span span, const std::string &cause) const {
    const size_t line_begin = text({0, span.begin}).rfind('\n') + 1;
    const size_t line_end = std::min(text_.find('\n', span.begin), text_.size());
    // A very long line is shown only around the place.
    constexpr size_t kContext = 100;
    Span shown{span.begin - std::min(span.begin - line_begin, kContext),
               std::min(line_end, span.begin + kContext)};
    while (shown.begin < span.begin && continues_character(text_[shown.begin])) {
        ++shown.begin;
    }
    while (shown.end > span.begin && continues_character(text_[shown.end])) {
        --shown.end;
    }
    const size_t marked = characters_in(text({span.begin, std::min(span.end, shown.end)}));
    const size_t chain = std::min(cause.find(kChainStart), cause.size());
    return {SYLVITE_INVALID_ARGUMENT,
            message("{}: error: {}\n  {}\n  {}^{}{}", place_of(span),
                    printable(cause.substr(0, chain)), printable(text(shown)),
                    std::string(characters_in(text({shown.begin, span.begin})), ' '),
                    std::string(std::max<size_t>(marked, 1) - 1, '~'), cause.substr(chain))};
}

std::string suggestion(std::string_view word, const std::vector<std::string_view> &known) {
    std::string_view nearest;
    size_t minimum = SIZE_MAX;
    for (const std::string_view candidate : known) {
        const size_t distance = edit_distance(word, candidate);
        const bool near = distance <= std::max<size_t>(word.size() / 4, word.size() > 1 ? 1 : 0) ||
                          (word.size() >= 4 && candidate.find(word) != std::string_view::npos);
        if (near && distance < minimum) {
            minimum = distance;
            nearest = candidate;
        }
    }
    return nearest.empty() ? "" : message("; did you mean {}?", nearest);
}

} // namespace sylvite::language
