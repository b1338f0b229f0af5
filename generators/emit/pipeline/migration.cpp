#include "generators/emit/pipeline/migration.h"

#include "generators/emit/pipeline/decisions.h"
#include "generators/graph/keys.h"
#include "generators/syntax/lexer.h"

namespace sylvite::aot {
namespace {

using fusion::ScheduleRecord;
using language::Graph;
using language::NodeId;

// Migrates the forward part of a record, or its gradient part.
class PartMigration {
public:
    PartMigration(const Graph &built, const Graph &graph, int version, std::string_view part,
                  fusion::Notes &notes)
        : built_(built), graph_(graph), built_keys_(node_keys(built)),
          nodes_(fusion::nodes_by_key(graph)), version_(version), part_(part), notes_(notes) {}

    KeyedSchedule run(const KeyedSchedule &given, const Machine &machine) {
        GraphSchedule schedule;
        if (given.stored) {
            schedule.stored.emplace();
            for (const std::string &key : *given.stored) {
                if (const std::optional<NodeId> node = find(key)) {
                    schedule.stored->insert(*node);
                }
            }
        }
        std::map<NodeId, std::vector<std::string>> stage_keys; // By the root of each kernel.
        for (const GroupSpace &group : spaces_of(graph_, machine)(schedule).groups) {
            stage_keys[group.root] = group.stage_keys;
        }
        const auto ends_kernel = [&](std::optional<NodeId> node) {
            return node && stage_keys.contains(*node);
        };
        for (const std::string &key : given.stored.value_or(std::set<std::string>())) {
            if (const std::optional<NodeId> node = find(key); !ends_kernel(node)) {
                notes_.push_back(
                    message("{}: {} is not stored, since {}", part_, title(key), why_not(node)));
            }
        }
        if (schedule.stored) {
            std::erase_if(*schedule.stored, std::not_fn(ends_kernel));
        }
        for (auto [key, knobs] : given.groups) {
            const std::optional<NodeId> node = find(key);
            const std::string where = message("{}: the group of {}", part_, title(key));
            if (!node || !ends_kernel(node)) {
                notes_.push_back(message("{} is left out, since {}", where, why_not(node)));
            } else if (schedule.groups.contains(*node)) {
                notes_.push_back(where + " is left out, since it is merged with an equal one");
            } else {
                fusion::match_stages(knobs, version_, stage_keys[*node], where + ": ", notes_);
                schedule.groups[*node] = knobs;
            }
        }
        return fusion::keyed(schedule, graph_);
    }

private:
    // The node of the graph as built that a key of version 1 names.
    [[nodiscard]] std::optional<size_t> built_node(const std::string &key) const {
        const size_t number = version_ == 1 ? std::stoul(key) : SIZE_MAX;
        return number < built_keys_.size() ? std::optional(number) : std::nullopt;
    }

    [[nodiscard]] std::optional<NodeId> find(const std::string &key) const {
        const std::optional<size_t> built = built_node(key);
        const auto found = nodes_.find(built ? built_keys_[*built] : key);
        return found != nodes_.end() ? std::optional(found->second) : std::nullopt;
    }

    [[nodiscard]] std::string title(const std::string &key) const {
        if (const std::optional<size_t> built = built_node(key)) {
            const language::Origin &origin = built_.nodes[*built].origin;
            return message("node {} ({} on line {})", key, origin.label, origin.line);
        }
        return "node " + fusion::shown_key(key);
    }

    [[nodiscard]] std::string_view why_not(std::optional<NodeId> node) const {
        return !node                                                  ? "no such node is computed"
               : graph_[*node].kind == language::Node::Kind::constant ? "the node is a constant"
                                                                      : "no kernel ends there";
    }

    const Graph &built_, &graph_;
    std::vector<std::string> built_keys_;
    std::map<std::string, NodeId> nodes_;
    int version_;
    std::string_view part_;
    fusion::Notes &notes_;
};

// A compilation with no gradient leaves this part unread, unless it has to change its version.
KeyedSchedule migrated_gradient(const ScheduleRecord &record, const Pipeline &pipeline,
                                const Machine &machine, fusion::Notes &notes) {
    if (record.gradient == KeyedSchedule() ||
        (!pipeline.gradient && record.version == fusion::kRecordVersion)) {
        return record.gradient;
    }
    try {
        const Pipeline whole = pipeline.gradient ? pipeline : Pipeline(pipeline.source, true);
        // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it was made with a gradient.
        return PartMigration(*whole.built_gradient, *whole.gradient, record.version, "gradient",
                             notes)
            .run(record.gradient, machine);
    } catch (const language::SourceError &) {
        notes.emplace_back("gradient: it is left out, since the pipeline has no gradient");
        return {};
    }
}

// An input that the record lists in some place has the name of the pipeline's input in that place.
std::vector<NamedShapes> renamed_shapes(const ScheduleRecord &record,
                                        const std::vector<std::string> &inputs) {
    std::map<std::string, std::string> names;
    for (size_t i = 0; i < std::min(inputs.size(), record.inputs.size()); ++i) {
        names[record.inputs[i]] = inputs[i];
    }
    std::vector<NamedShapes> calls;
    for (const NamedShapes &call : record.shapes) {
        NamedShapes &renamed = calls.emplace_back();
        for (const auto &[name, shape] : call) {
            renamed[names.contains(name) ? names[name] : name] = shape;
        }
    }
    return calls;
}

} // namespace

std::string text_digest(const language::Source &source) {
    std::string words;
    for (const language::Token &token : language::tokenize(source)) {
        if (token.span.end > token.span.begin) {
            words.append(source.text(token.span)).push_back(' ');
        }
    }
    return language::digest(words);
}

bool is_made_for(const ScheduleRecord &record, const Pipeline &pipeline) {
    return record.pipeline == (record.version == 1 ? text_digest(pipeline.source)
                                                   : graph_digest(pipeline.built_forward));
}

ScheduleRecord migrated(const ScheduleRecord &record, const Pipeline &pipeline,
                        const std::vector<Machine> &machines, fusion::Notes &notes) {
    require(is_made_for(record, pipeline),
            "it was made for another pipeline than {}, or before that was edited",
            pipeline.source.name());
    std::vector<std::string> names;
    std::ranges::transform(machines, std::back_inserter(names), &Machine::name);
    const auto machine = std::ranges::find(machines, record.target, &Machine::name);
    require(machine != machines.end(), "it was made for {}, but the target is {}",
            record.target.substr(0, 60), join(names, " and "));
    ScheduleRecord result = pipeline.default_record(*machine);
    result.compiler = record.compiler;
    result.shapes = renamed_shapes(record, result.inputs);
    tuned_shapes(pipeline.forward, result);
    result.forward =
        PartMigration(pipeline.built_forward, pipeline.forward, record.version, "forward", notes)
            .run(record.forward, *machine);
    result.gradient = migrated_gradient(record, pipeline, *machine, notes);
    return result;
}

} // namespace sylvite::aot
