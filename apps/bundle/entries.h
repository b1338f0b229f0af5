// The list of what is swept, and the files that hold its candidates.
#pragma once

#include "runtime/base/element_type.h"
#include "runtime/base/error.h"

#include <CLI/CLI.hpp>

#include <filesystem>
#include <fstream>

namespace sylvite::sweep {

// Each entry has a folder, with one inside it for each target. There a schedule is NAME.so, with
// its record in NAME.json.
constexpr const char *kDefault = "default.so";
// For a pipeline, the entry's folder also has plain loops for the CPU.
constexpr const char *kReference = "reference.so";
constexpr const char *kFunction = "tuned"; // The tuner gives its libraries' functions this name.

struct Entry {
    std::string name, call;
    std::vector<ElementType> types{};
    std::vector<std::vector<int64_t>> shapes{};

    [[nodiscard]] bool is_pipeline() const { return call.ends_with(".syl"); }
};

inline void add_input(Entry &entry, const std::string &text) {
    const std::vector<std::string> parts = CLI::detail::split(text, ':');
    const std::optional<ElementType> type = element_type(parts.front());
    if (!type || parts.size() != 2) {
        refuse("an input of {} is {}, but must be written like f32:2x3x4", entry.name, text);
    }
    entry.types.push_back(*type);
    std::vector<int64_t> &shape = entry.shapes.emplace_back();
    for (const std::string &extent : CLI::detail::split(parts[1], 'x')) {
        shape.push_back(std::stoll(extent));
    }
}

// Returns those whose names contain `part`.
inline std::vector<Entry> read_entries(const std::filesystem::path &path, const std::string &part) {
    std::ifstream file(path);
    require(file.good(), "cannot read {}", path.native());
    std::vector<Entry> entries;
    for (std::string line; std::getline(file, line);) {
        if (line.empty() || line.starts_with('#')) {
            continue;
        }
        const std::vector<std::string> fields = CLI::detail::split(line, '|');
        require(fields.size() == 3, "this line of {} has not three fields: {}", path.native(),
                line);
        Entry entry{CLI::detail::trim_copy(fields[0]), CLI::detail::trim_copy(fields[1])};
        for (const std::string &text : CLI::detail::split(CLI::detail::trim_copy(fields[2]), ' ')) {
            add_input(entry, text);
        }
        if (entry.name.find(part) != std::string::npos) {
            entries.push_back(entry);
        }
    }
    require(!entries.empty(), "no name in {} contains {}", path.native(), part);
    return entries;
}

} // namespace sylvite::sweep
