#include "generators/fusion/record.h"

#include "generators/graph/source.h"

#include <nlohmann/json.hpp>

#include <charconv>

namespace sylvite::fusion {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::string_view, 4> kPlacements{"inlined", "rows", "tile", "table"};

std::string shown(const Json &value) {
    return value.is_structured() ? message("an {}", value.type_name())
                                 : value.dump(-1, ' ', true).substr(0, 60);
}

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): they are given parts of a document.
const Json &object(const Json &value, std::string_view name) {
    require(value.is_object(), "{} is {}, but must be an object", name, shown(value));
    return value;
}

const Json &array(const Json &value, std::string_view name) {
    require(value.is_array(), "{} is {}, but must be an array", name, shown(value));
    return value;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

void require_keys(const Json &value, std::string_view name,
                  const std::vector<std::string_view> &known) {
    for (const auto &entry : object(value, name).items()) {
        require(std::ranges::find(known, entry.key()) != known.end(), "{} has no key {}{}", name,
                shown(entry.key()), language::suggestion(entry.key().substr(0, 60), known));
    }
}

Json required(const Json &record, const char *key) {
    require(object(record, "the record").contains(key), "its {} is missing", key);
    return record[key];
}

int number(const Json &value, std::string_view name, int maximum) {
    const double given = value.is_number() ? value.get<double>() : -1;
    require(given >= 0 && given <= maximum && given == std::trunc(given),
            "{} is {}, but must be a whole number from 0 to {}", name, shown(value), maximum);
    return static_cast<int>(given);
}

std::string text(const Json &value, std::string_view name) {
    require(value.is_string(), "{} is {}, but must be a string", name, shown(value));
    return value;
}

GroupKnobs knobs_from(const Json &json) {
    std::vector<std::string_view> known{"stages", "scheduler", "implementation"};
    std::ranges::transform(all_knobs(), std::back_inserter(known), &Knob::name);
    require_keys(json, "a group", known);
    GroupKnobs knobs;
    if (json.contains("scheduler")) {
        knobs.scheduler = text(json["scheduler"], "scheduler");
        require(std::ranges::count(kSchedulers, knobs.scheduler) > 0,
                "scheduler is {}, but must be {}", shown(json["scheduler"]),
                join(kSchedulers, " or "));
    }
    knobs.implementation = text(json.value("implementation", Json("")), "implementation");
    for (const Knob &knob : all_knobs()) {
        if (json.contains(knob.name)) {
            knobs.*knob.field = number(json[knob.name], knob.name, knob.maximum);
        }
    }
    const Json stages = json.value("stages", Json::object());
    for (const auto &entry : object(stages, "stages").items()) {
        const auto *found = std::ranges::find(kPlacements, text(entry.value(), "a stage"));
        require(found != kPlacements.end(), "the stage {} is {}, but must be {}",
                shown(entry.key()), shown(entry.value()), join(kPlacements, " or "));
        knobs.stages[entry.key()] = static_cast<Placement>(found - kPlacements.begin());
    }
    return knobs;
}

int node_number(const std::string &key) {
    int node = -1;
    std::from_chars(key.data(), key.data() + key.size(), node);
    require(node >= 0 && to_text(node) == key, "a node is called {}, but must have a number",
            shown(key));
    return node;
}

// `node_of` takes a key to a Node, and may refuse it.
template <typename Node, typename NodeOf>
Schedule<Node> schedule_from(const Json &json, std::string_view name, const NodeOf &node_of) {
    require_keys(json, name, {"stored", "groups"});
    Schedule<Node> schedule;
    if (json.contains("stored")) {
        std::set<Node> &stored = schedule.stored.emplace();
        for (const Json &node : array(json["stored"], "stored")) {
            constexpr std::string_view kEntry = "an entry of stored";
            stored.insert(node_of(node.is_number() ? to_text(number(node, kEntry, INT32_MAX))
                                                   : text(node, kEntry)));
        }
    }
    const Json groups = json.value("groups", Json::object());
    for (const auto &entry : object(groups, "groups").items()) {
        schedule.groups[node_of(entry.key())] = knobs_from(entry.value());
    }
    return schedule;
}

template <typename Node>
Json json_of(const Schedule<Node> &schedule) {
    Json json = Json::object();
    if (schedule.stored) {
        json["stored"] = *schedule.stored;
    }
    for (const auto &[root, knobs] : schedule.groups) {
        Json &group = json["groups"][to_text(root)] = Json::object();
        if (!knobs.implementation.empty()) {
            group["implementation"] = knobs.implementation;
        }
        if (!knobs.scheduler.empty()) {
            group["scheduler"] = knobs.scheduler;
        }
        for (const Knob &knob : all_knobs()) {
            if (knob.is_set(knobs)) {
                group[knob.name] = knobs.*knob.field;
            }
        }
        for (const auto &[stage, placement] : knobs.stages) {
            group["stages"][stage] = name_of(placement);
        }
    }
    return json;
}

} // namespace

std::string_view name_of(Placement placement) {
    return kPlacements.at(static_cast<size_t>(placement));
}

std::string shown_key(const std::string &key) {
    return shown(key);
}

std::string to_json(const GraphSchedule &schedule) {
    return json_of(schedule).dump();
}

GraphSchedule schedule_from_json(std::string_view text) {
    return schedule_from<int>(Json::parse(text), "a schedule", node_number);
}

std::string to_json(const ScheduleRecord &record) {
    Json json{{"version", record.version},
              {"pipeline", record.pipeline},
              {"target", record.target},
              {"compiler", record.compiler},
              {"inputs", record.inputs},
              {"shapes", record.shapes},
              {"forward", json_of(record.forward)},
              {"gradient", json_of(record.gradient)}};
    if (record.inputs.empty()) {
        json.erase("inputs");
    }
    return json.dump(2) + "\n";
}

ScheduleRecord record_from_json(std::string_view bytes) {
    require_supported(bytes.size() <= kMaxRecordBytes, "it is longer than the limit of {} bytes",
                      kMaxRecordBytes);
    const auto limit_depth = [](int depth, Json::parse_event_t, const Json &) {
        require(depth <= 8, "it is nested deeper than any schedule");
        return true;
    };
    Json json;
    try {
        json = Json::parse(bytes, limit_depth, true, true);
    } catch (const Json::exception &error) {
        const std::string_view cause = error.what();
        refuse("it is not JSON: {}", cause.substr(cause.find(' ') + 1, 200));
    }
    const int version = number(required(json, "version"), "version", INT32_MAX);
    require_supported(version >= 1 && version <= kRecordVersion,
                      "its version is {}, but this program reads versions 1 to {}", version,
                      kRecordVersion);
    require_keys(
        json, "the record",
        {"version", "pipeline", "target", "compiler", "inputs", "shapes", "forward", "gradient"});
    const auto part = [&](const char *name) {
        return schedule_from<std::string>(
            json.value(name, Json::object()), name,
            [&](const std::string &key) { return version == 1 ? to_text(node_number(key)) : key; });
    };
    ScheduleRecord record{.pipeline = text(required(json, "pipeline"), "pipeline"),
                          .target = text(required(json, "target"), "target"),
                          .compiler = text(required(json, "compiler"), "compiler"),
                          .forward = part("forward"),
                          .gradient = part("gradient"),
                          .version = version};
    const Json inputs = json.value("inputs", Json::array());
    for (const Json &name : array(inputs, "inputs")) {
        record.inputs.push_back(text(name, "an entry of inputs"));
    }
    const Json shapes = json.value("shapes", Json::array());
    for (const Json &call : array(shapes, "shapes")) {
        NamedShapes &named = record.shapes.emplace_back();
        for (const auto &entry : object(call, "an entry of shapes").items()) {
            std::vector<int64_t> &shape = named[entry.key()];
            for (const Json &extent : array(entry.value(), "a shape")) {
                shape.push_back(number(extent, "an extent", 1 << 30));
            }
        }
    }
    return record;
}

} // namespace sylvite::fusion
