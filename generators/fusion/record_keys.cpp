#include "generators/fusion/record_keys.h"

#include <charconv>

namespace sylvite::fusion {
namespace {

using language::NodeId;
using Placements = std::map<std::string, Placement>;

template <typename To, typename From, typename Rename>
Schedule<To> renamed(const Schedule<From> &schedule, const Rename &rename) {
    Schedule<To> result;
    if (schedule.stored) {
        std::set<To> &stored = result.stored.emplace();
        std::ranges::transform(*schedule.stored, std::inserter(stored, stored.end()), rename);
    }
    for (const auto &[root, knobs] : schedule.groups) {
        result.groups[rename(root)] = knobs;
    }
    return result;
}

// Version 1 knows a stage as "POSITION:NAME", and positions shift whenever an algorithm changes. If
// the record has as many stages of one name as the kernel, they pair off in order. Otherwise a
// position is trusted only while no earlier one in the record has shifted. This maps old keys to
// new.
std::map<std::string, std::string> keys_after_version_1(const Placements &stages,
                                                        const std::vector<std::string> &keys) {
    const auto name_in = [](const std::string &key) { return key.substr(0, key.find('#')); };
    std::map<std::string, std::vector<std::string>> namesakes;
    for (const std::string &key : keys) {
        namesakes[name_in(key)].push_back(key);
    }
    std::set<std::pair<size_t, std::string>> listed;
    std::map<std::string, size_t> counts;
    for (const auto &[key, placement] : stages) {
        size_t position = 0;
        std::from_chars(key.data(), key.data() + key.size(), position);
        if (const std::string prefix = message("{}:", position); key.starts_with(prefix)) {
            listed.emplace(position, key.substr(prefix.size()));
            ++counts[key.substr(prefix.size())];
        }
    }
    std::map<std::string, std::string> matches;
    std::map<std::string, size_t> paired;
    bool has_shifted = false;
    for (const auto &[position, name] : listed) {
        has_shifted = has_shifted || position >= keys.size() || name_in(keys[position]) != name;
        if (counts[name] == namesakes[name].size()) {
            matches[message("{}:{}", position, name)] = namesakes[name][paired[name]++];
        } else if (!has_shifted) {
            matches[message("{}:{}", position, name)] = keys[position];
        }
    }
    return matches;
}

} // namespace

std::string notes_text(const std::string &file, const Notes &notes) {
    std::string text;
    for (const std::string &note : notes) {
        text += message("{}: warning: {}\n", file, note);
    }
    return text;
}

std::map<std::string, NodeId> nodes_by_key(const language::Graph &graph) {
    std::map<std::string, NodeId> nodes;
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
        for (const std::string &key : graph[id].keys) {
            nodes.emplace(key, id);
        }
    }
    return nodes;
}

KeyedSchedule keyed(const GraphSchedule &schedule, const language::Graph &graph) {
    return renamed<std::string>(schedule, [&](NodeId id) { return graph[id].keys.at(0); });
}

GraphSchedule numbered(const KeyedSchedule &schedule, const language::Graph &graph) {
    const std::map<std::string, NodeId> nodes = nodes_by_key(graph);
    return renamed<NodeId>(schedule, [&](const std::string &key) { return nodes.at(key); });
}

void match_stages(GroupKnobs &knobs, int version, const std::vector<std::string> &keys,
                  const std::string &where, Notes &notes) {
    std::map<std::string, std::string> matches;
    if (version == 1) {
        matches = keys_after_version_1(knobs.stages, keys);
    } else {
        for (const std::string &key : keys) {
            matches[key] = key;
        }
    }
    Placements kept;
    for (const auto &[key, placement] : knobs.stages) {
        if (const auto match = matches.find(key); match != matches.end()) {
            kept[match->second] = placement;
        } else {
            notes.push_back(message("{}the stage {} is left out, since no stage matches it now",
                                    where, shown_key(key)));
        }
    }
    knobs.stages = std::move(kept);
}

GroupKnobs prebuilt_knobs(const ScheduleRecord &record, const std::vector<std::string> &keys,
                          Notes &notes) {
    GroupKnobs knobs;
    for (const auto &[key, given] : record.forward.groups) {
        if (key == (record.version == 1 ? "0" : kPrebuiltKey)) {
            knobs = given;
        } else {
            notes.push_back(message("a prebuilt kernel has no group {}", shown_key(key)));
        }
    }
    match_stages(knobs, record.version, keys, "", notes);
    return knobs;
}

} // namespace sylvite::fusion
