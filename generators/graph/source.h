// Pipeline text, and errors that point into it.
#pragma once

#include "runtime/base/error.h"

#include <vector>

namespace sylvite::language {

constexpr size_t kMaxSourceBytes = size_t{1} << 20;

constexpr size_t kMaxImports = 64;
// Each line of a chain of calls starts with this.
constexpr std::string_view kChainStart = "\n  in ";

// A range of bytes in the text.
struct Span {
    size_t begin = 0;
    size_t end = 0;
};

// Its message is "NAME:LINE:COLUMN: error: CAUSE", then the line with a caret under it. A chain of
// calls at the end of the cause comes after those.
class SourceError : public Error {
public:
    using Error::Error;
};

// A refusal that knows its place, from code that does not have the text.
class LocatedError : public Error {
public:
    LocatedError(Span place, const std::string &cause)
        : Error(SYLVITE_INVALID_ARGUMENT, cause), span(place) {}

    Span span;
};

class Source {
public:
    // The pipeline's own text comes first, and then each file that it imports.
    struct File {
        std::string name;
        Span span;
        bool is_standard; // It is a module of the standard library.
    };

    // `text` is UTF-8. A byte-order mark is dropped, and every line ending becomes "\n". It may be
    // a bundle.
    Source(std::string name, std::string_view text);

    [[nodiscard]] const std::string &name() const { return files_[0].name; }
    // Spans count in this, which is all of the files one after another.
    [[nodiscard]] const std::string &text() const { return text_; }
    [[nodiscard]] std::string_view text(Span span) const {
        return std::string_view(text_).substr(span.begin, span.end - span.begin);
    }
    [[nodiscard]] const std::vector<File> &files() const { return files_; }
    [[nodiscard]] const File &file_of(Span span) const;
    // It counts within the span's own file.
    [[nodiscard]] size_t line_of(Span span) const;
    // As in "blur.syl:3:14".
    [[nodiscard]] std::string place_of(Span span) const;

    void add_file(std::string name, std::string_view text, bool is_standard);
    // One text that holds the user's files too, so that it needs no folder. Without any, it is the
    // pipeline's own.
    [[nodiscard]] std::string bundle() const;

    template <typename... Values>
    [[noreturn]] void fail(Span span, std::string_view pattern, const Values &...values) const {
        throw error_at(span, message(pattern, values...));
    }

    // Runs `action`, and points any refusal that has no place yet at `span`.
    template <typename Action>
    auto blame(Span span, std::string_view subject, const Action &action) const {
        try {
            return action();
        } catch (const SourceError &) {
            throw;
        } catch (const LocatedError &error) {
            fail(error.span, "{}", error.what());
        } catch (const Error &error) {
            fail(span, "{}: {}", subject, error.what());
        }
    }

private:
    [[nodiscard]] SourceError error_at(Span span, const std::string &cause) const;

    std::vector<File> files_;
    std::string text_;
    std::vector<size_t> line_ends_; // Where each "\n" is.
};

// "; did you mean X?" if one of `known` is nearly `word`, and otherwise nothing.
std::string suggestion(std::string_view word, const std::vector<std::string_view> &known);

} // namespace sylvite::language
