#include "generators/graph/source.h"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace sylvite::language {
namespace {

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

Source::Source(std::string name, std::string_view text) : name_(std::move(name)) {
    require_supported(text.size() <= kMaxSourceBytes, "{} is longer than the limit of {} bytes",
                      name_, kMaxSourceBytes);
    require(text.find('\0') == std::string_view::npos,
            "{} holds zero bytes, so it is not UTF-8 text: if it is UTF-16, save it as UTF-8",
            name_);
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    text.remove_prefix(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
    for (size_t i = 0; i < text.size(); ++i) {
        if (!text.substr(i).starts_with("\r\n")) {
            text_ += text[i] == '\r' ? '\n' : text[i];
        }
    }
    for (size_t end = text_.find('\n'); end != std::string::npos; end = text_.find('\n', end + 1)) {
        line_ends_.push_back(end);
    }
}

size_t Source::line_of(Span span) const {
    return 1 + (std::ranges::lower_bound(line_ends_, span.begin) - line_ends_.begin());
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
    return {SYLVITE_INVALID_ARGUMENT,
            message("{}:{}:{}: error: {}\n  {}\n  {}^{}", name_, line_of(span),
                    characters_in(text({line_begin, span.begin})) + 1, printable(cause),
                    printable(text(shown)),
                    std::string(characters_in(text({shown.begin, span.begin})), ' '),
                    std::string(std::max<size_t>(marked, 1) - 1, '~'))};
}

std::string suggestion(std::string_view word, const std::vector<std::string_view> &known) {
    std::string_view nearest;
    size_t minimum = SIZE_MAX;
    for (const std::string_view candidate : known) {
        const size_t distance = edit_distance(word, candidate);
        const bool near = distance <= (word.size() + 1) / 3 ||
                          (word.size() >= 4 && candidate.find(word) != std::string_view::npos);
        if (near && distance < minimum) {
            minimum = distance;
            nearest = candidate;
        }
    }
    return nearest.empty() ? "" : message("; did you mean {}?", nearest);
}

} // namespace sylvite::language
