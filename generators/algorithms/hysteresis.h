// Hysteresis keeps each candidate pixel that a chain of candidates joins to a strong one, through
// sides or corners. That is a flood fill, and its result does not depend on the order of the work.
//
// The fill works on bit planes. The image is cut into bands of 64 rows, and each column of a band
// is one word, with its top row in bit 0. Words are indexed (x, y, n), where y counts bands. Each
// band is first filled alone, so that bands can run in parallel, and a second fill of the whole
// image then follows the chains that cross between them.
#pragma once

#include "generators/algorithms/border.h"

namespace sylvite::algorithm {

constexpr int kBandRows = 64;

// One fill keeps a worklist of the words that it has touched but not yet entered.
struct FloodFill {
    // `state` has these fields for each word.
    static constexpr int kOpen = 0;    // The candidates that have not been reached.
    static constexpr int kTouched = 1; // Those beside a reached one. If any, the word is listed.
    static constexpr int kNext = 2;    // The next word in the list, or 0 at its end.
    static constexpr int kFields = 3;

    Var field{"field"};
    // It is indexed (x, field, y, n). The first update makes the list, and the second empties it.
    Func state;
    RDom steps;
};

// Adds to `seeds` the rest of each run of set bits in `open` that holds one.
inline Expr whole_runs(const Expr &open, const Expr &seeds) {
    // A carry ripples up a run. The way down is a Kogge-Stone fill.
    Expr filled = (((open + seeds) ^ open) & open) | seeds;
    Expr bridges = open;
    for (int distance = 1; distance < kBandRows; distance *= 2) {
        filled = ir::common_subexpression_elimination(filled | (bridges & (filled >> distance)));
        bridges = bridges & (bridges >> distance);
    }
    return filled;
}

// The offset from a word to one of the eight around it.
struct WordOffset {
    int right, down;

    // Returns the pixels of that word which touch the set pixels of this one.
    [[nodiscard]] Expr touched_by(const Expr &bits) const {
        return down == 0  ? bits | bits << 1 | bits >> 1
               : down > 0 ? bits >> (kBandRows - 1)
                          : bits << (kBandRows - 1);
    }
};

inline std::vector<WordOffset> neighbouring_words(bool crosses_bands) {
    std::vector<WordOffset> offsets{{-1, 0}, {1, 0}};
    for (int right = -1; crosses_bands && right <= 1; ++right) {
        offsets.insert(offsets.end(), {{right, -1}, {right, 1}});
    }
    return offsets;
}

// Defines the updates of a fill's state. Within bands each has a list, and y stays a pure variable.
class Worklist {
public:
    Worklist(FloodFill &fill, Expr width, Expr bands, bool crosses_bands)
        : s_(fill), width_(std::move(width)), bands_(std::move(bands)),
          crosses_bands_(crosses_bands) {}

    void list_touched_words() {
        const RDom each =
            crosses_bands_ ? RDom(0, width_, 0, bands_, "word") : RDom(0, width_, "word");
        const Word word{each.x, crosses_bands_ ? Expr(each.y) : y};
        const Expr first = read(head(), FloodFill::kNext);
        write(word, FloodFill::kNext, first);
        write(head(), FloodFill::kNext,
              select(read(word, FloodFill::kTouched) != 0, link_to(word), first));
        define_update();
    }

    // Each step takes a word off the list, and clears at least one of its runs of open pixels. A
    // word has at most 32 runs, which bounds the steps. Those that find the list empty do nothing.
    void enter_listed_words(const std::vector<WordOffset> &neighbours) {
        constexpr int kMostRuns = kBandRows / 2;
        s_.steps = RDom(0, kMostRuns, 0, width_, 0, crosses_bands_ ? bands_ : 1, "step");
        const Expr link = read(head(), FloodFill::kNext);
        s_.steps.where(link != 0);
        const Word word = linked(link);
        const Expr open = read(word, FloodFill::kOpen);
        const Expr reached = whole_runs(open, read(word, FloodFill::kTouched));
        write(word, FloodFill::kOpen, open ^ reached);
        // Halide repeats an update only if it mentions its reduction domain.
        write(word, FloodFill::kTouched, cast<uint64_t>(0 * s_.steps.x));

        Expr first = read(word, FloodFill::kNext);
        for (const WordOffset &offset : neighbours) {
            const Word other{word.x + offset.right, crosses_bands_ ? word.y + offset.down : y};
            const Expr before = read(other, FloodFill::kTouched);
            const Expr touched = offset.touched_by(reached) & read(other, FloodFill::kOpen);
            write(other, FloodFill::kTouched, before | touched);
            write(other, FloodFill::kNext,
                  select(before == 0, first, read(other, FloodFill::kNext)));
            first = select(before == 0 && touched != 0, link_to(other), first);
        }
        write(head(), FloodFill::kNext, first);
        define_update();
    }

private:
    struct Word {
        Expr x, y;
    };

    // The list hangs from a word that lies too far outside the image to be any word's neighbour.
    [[nodiscard]] Word head() const { return {-2, crosses_bands_ ? Expr(0) : y}; }

    [[nodiscard]] Expr link_to(const Word &word) const {
        const Expr column = cast<uint64_t>(word.x + 1);
        return crosses_bands_ ? column | cast<uint64_t>(word.y) << 32 : column;
    }

    [[nodiscard]] Word linked(const Expr &link) const {
        return {unsafe_promise_clamped(cast<int32_t>(link) - 1, 0, width_ - 1),
                crosses_bands_ ? unsafe_promise_clamped(cast<int32_t>(link >> 32), 0, bands_ - 1)
                               : y};
    }

    [[nodiscard]] Expr read(const Word &word, int field) const {
        return s_.state(word.x, field, word.y, n);
    }

    void write(const Word &word, int field, const Expr &value) {
        columns_.push_back(word.x);
        fields_.emplace_back(field);
        rows_.push_back(word.y);
        values_.push_back(value);
    }

    // Makes one update of the writes so far. All of its reads come before any of them.
    void define_update() {
        const auto all = [](std::vector<Expr> &list) { return scatter(std::exchange(list, {})); };
        const Expr rows = all(rows_);
        s_.state(all(columns_), all(fields_), crosses_bands_ ? rows : y, n) =
            gather(std::exchange(values_, {}));
    }

    FloodFill &s_;
    Expr width_, bands_;
    bool crosses_bands_;
    std::vector<Expr> columns_, fields_, rows_, values_;
};

// Each of `words` is a pair: the candidates, and those of them that have been reached. They must
// be zero outside the image, as far out as a schedule computes the state.
inline FloodFill flood_fill(const Func &words, const Expr &width, const Expr &bands,
                            bool crosses_bands) {
    FloodFill s{.state = Func(crosses_bands ? "image_fill" : "band_fill")};
    const std::vector<WordOffset> neighbours = neighbouring_words(crosses_bands);
    Expr touched = WordOffset{0, 0}.touched_by(words(x, y, n)[1]);
    for (const WordOffset &offset : neighbours) {
        touched = touched | offset.touched_by(words(x - offset.right, y - offset.down, n)[1]);
    }
    const Expr open = words(x, y, n)[0] & ~words(x, y, n)[1];
    s.state(x, s.field, y, n) = mux(s.field, {open, open & touched, cast<uint64_t>(0)});

    Worklist list(s, width, bands, crosses_bands);
    list.list_touched_words();
    list.enter_listed_words(neighbours);
    return s;
}

struct Hysteresis {
    FloodFill in_bands, in_image;
    Func banded{"banded_words"}; // These are the pairs of words after the first fill.
    Func bytes{"edge_bytes"};    // Each holds eight rows of a column.
    Func result;                 // This is 255 where a pixel is kept, and 0 elsewhere.
};

// Each of `words` is a pair: the candidates, and the strong ones among them. They must be zero
// outside the image.
inline Hysteresis hysteresis(const Func &words, const Expr &width, const Expr &height) {
    const Expr bands = ceil_div(height, kBandRows);
    Hysteresis s;
    s.in_bands = flood_fill(words, width, bands, false);
    const Expr candidates = words(x, y, n)[0];
    s.banded(x, y, n) = {candidates, candidates & ~s.in_bands.state(x, FloodFill::kOpen, y, n)};

    // The bands beyond the image are not computed.
    Func inside("inside_words");
    const Tuple pair = s.banded(x, clamp_within(y, bands), n);
    const Expr mask = select(is_within(y, bands), ~cast<uint64_t>(0), cast<uint64_t>(0));
    inside(x, y, n) = {pair[0] & mask, pair[1] & mask};
    s.in_image = flood_fill(inside, width, bands, true);

    constexpr int kBytes = kBandRows / 8;
    const Expr kept =
        s.banded(x, y / kBytes, n)[0] & ~s.in_image.state(x, FloodFill::kOpen, y / kBytes, n);
    s.bytes(x, y, n) = cast<uint8_t>(kept >> cast<uint64_t>(y % kBytes * 8));
    const Expr bit = cast<uint8_t>(1) << cast<uint8_t>(y % 8);
    s.result = define(
        "edges", select((s.bytes(x, y / 8, n) & bit) != 0, cast<uint8_t>(255), cast<uint8_t>(0)));
    return s;
}

} // namespace sylvite::algorithm
