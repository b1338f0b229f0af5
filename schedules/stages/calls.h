// This finds the Funcs behind a result, and how they call one another.
#pragma once

#include "generators/algorithms/image.h"

namespace sylvite::stages {

using namespace algorithm; // NOLINT(google-build-using-namespace): schedules name its Vars.

// These name the lookup table of a function of one byte, and a stage that holds the bytes at which
// one is read. That stage has one reader, and is computed for each of its rows.
constexpr std::string_view kCurve = "curve";
constexpr std::string_view kLookupIndex = "table_index";

// These name the indices at which a definition reads a table, and what scalar code finds there.
// They are computed likewise if they have one plain reader, and are otherwise inlined.
constexpr std::string_view kStagedIndex = "staged_index";
constexpr std::string_view kStagedEntry = "staged_entry";

// This names a table whose storage has room for any u16 as an index, whatever part of it is filled.
constexpr std::string_view kPaddedTable = "padded_table";
constexpr int kPaddedTableSize = 65536;

// This names a table of what a remainder of x is in each column.
constexpr std::string_view kColumnPhase = "column_phase";

// This names a reduction that reads a whole run of each row that it passes.
constexpr std::string_view kColumnReduction = "column_reduction";

// A stage with this many gathers for each element is a long piece of code.
constexpr int kManyGathers = 8;

struct Call {
    int callee;
    std::vector<Expr> arguments;
    int definition; // This is 0 for the pure definition, and then counts the updates.
};

struct Stage {
    Func func;
    std::string key; // Its name in records: "sum", or "sum#2" for the second of that name.
    std::vector<Call> calls{};
    int operations = 0;     // This counts operations on values, and leaves out those on indices.
    bool is_costly = false; // It divides by a variable, or calls a function or reads memory.
    bool alternates_rows = false; // It tells odd rows from even ones.
    bool reads_tensor = false;    // It calls an input itself.

    // Returns the name that the algorithm gave it.
    [[nodiscard]] std::string name() const { return func.name().substr(0, func.name().find('$')); }
    [[nodiscard]] bool is_staged() const {
        return name() == kStagedIndex || name() == kStagedEntry;
    }
    [[nodiscard]] bool is_lookup() const { return name() == kLookupIndex || is_staged(); }
    // An image is indexed by x, y, c and n, in this order or with y first. Any other Func is a
    // lookup table.
    [[nodiscard]] bool is_image() const;
    [[nodiscard]] bool is_transposed() const;
    // A reduction within another has that one's taps as further indices. It is never stored.
    [[nodiscard]] bool is_nested() const { return is_image() && func.dimensions() > 4; }
    // Counts its calls at places that data chooses.
    [[nodiscard]] int64_t gathers() const;
    // A patch is an update that applies only at some pixels.
    [[nodiscard]] bool is_patch(int definition) const;
    [[nodiscard]] bool has_patches() const;
    // Returns the index that `call` gives for one of x, y, c and n. This stage is its callee.
    [[nodiscard]] Expr argument(const Call &call, const Var &axis) const;
};

// Returns the pure definition, and then each update.
inline std::vector<Halide::Stage> definitions_of(Func func) {
    std::vector<Halide::Stage> definitions{func};
    for (int i = 0; i < func.num_update_definitions(); ++i) {
        definitions.push_back(func.update(i));
    }
    return definitions;
}

// Producers come first, and `result` last. Inputs are left out, and so is whatever has been
// scheduled as a whole image already.
std::vector<Stage> stages_behind(const Func &result);

} // namespace sylvite::stages
