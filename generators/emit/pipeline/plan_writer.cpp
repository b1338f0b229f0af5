#include "generators/emit/pipeline/plan_writer.h"

#include <cstring>

namespace sylvite::aot {
namespace {

class PlanWriter {
public:
    explicit PlanWriter(const language::Graph &graph) : graph_(graph), bytes_(sizeof(Plan), '\0') {}

    std::string run(const std::string &name, std::optional<int64_t> halo,
                    const StepsByTarget &steps) {
        Plan plan{.version = kPlanVersion,
                  .halo = static_cast<int32_t>(halo.value_or(-1)),
                  .name = text(name)};
        for (const language::Port &port : graph_.ports) {
            add_value(port);
        }
        for (size_t target = 0; target < steps.size(); ++target) {
            std::vector<PlanStep> records;
            for (const Step &step : steps.at(target)) {
                records.push_back({arguments(step.arguments), step.kernel, step.cost,
                                   static_cast<int32_t>(step.when.truth.formula(*graph_.symbols)),
                                   step.results, step.halo});
            }
            plan.steps.at(target) = table(records);
        }
        plan.values = table(values_);
        std::vector<PlanCheck> checks;
        for (const DeferredCheck &check : graph_.symbols->checks()) {
            checks.push_back(
                {static_cast<int32_t>(check.formula), check.status, text(check.message)});
        }
        plan.checks = table(checks);
        std::vector<Formula> formulas;
        std::ranges::transform(graph_.symbols->all(), std::back_inserter(formulas),
                               &Symbol::formula);
        plan.formulas = table(formulas);
        std::memcpy(bytes_.data(), &plan, sizeof plan);
        return bytes_;
    }

private:
    template <typename Record>
    Table<Record> table(const std::vector<Record> &records) {
        bytes_.resize((bytes_.size() + alignof(Record) - 1) / alignof(Record) * alignof(Record));
        const Table<Record> place{static_cast<int32_t>(bytes_.size()),
                                  static_cast<int32_t>(records.size())};
        bytes_.append(reinterpret_cast<const char *>(records.data()),
                      records.size() * sizeof(Record));
        return place;
    }

    Table<char> text(const std::string &words) {
        return table(std::vector(words.begin(), words.end()));
    }

    int32_t add_value(const language::Port &port) {
        const TensorType &type = graph_[port.node].type;
        PlanValue value{.name = text(port.name),
                        .kind = port.kind,
                        .type = static_cast<int32_t>(type.type),
                        .is_optional = port.is_optional ? 1 : 0,
                        .rank = type.rank,
                        .declaration = text(to_text(type)),
                        .fallback = port.fallback,
                        .minimum = port.minimum,
                        .maximum = port.maximum,
                        .is_size = port.is_size ? 1 : 0,
                        .refusal = text(port.refusal)};
        for (int axis = 0; axis < type.rank; ++axis) {
            value.extents.at(axis) =
                static_cast<int32_t>(type.extents.at(axis).formula(*graph_.symbols));
        }
        values_.push_back(value);
        return indices_[port.node] = static_cast<int32_t>(values_.size()) - 1;
    }

    Table<PlanArgument> arguments(std::vector<PlanArgument> all) {
        for (PlanArgument &argument : all) {
            if (argument.is_tensor() || argument.kind == PlanArgument::Kind::param) {
                const auto known = indices_.find(argument.index);
                argument.index =
                    known != indices_.end()
                        ? known->second
                        : add_value({PlanValue::Kind::scratch,
                                     "the result of " + graph_[argument.index].origin.label,
                                     argument.index});
            }
        }
        return table(all);
    }

    const language::Graph &graph_;
    std::string bytes_;
    std::vector<PlanValue> values_;
    std::map<language::NodeId, int32_t> indices_;
};

} // namespace

std::string write_plan(const language::Graph &graph, const std::string &name,
                       std::optional<int64_t> halo, const StepsByTarget &steps) {
    return PlanWriter(graph).run(name, halo, steps);
}

} // namespace sylvite::aot
