#include "apps/pipelines/libraries.h"
#include "apps/tune/subjects.h"
#include "generators/emit/pipeline/decisions.h"
#include "generators/emit/pipeline/explain.h"
#include "generators/fusion/record_keys.h"

namespace sylvite::tuning {
namespace {

class PipelineSubject : public Subject {
public:
    PipelineSubject(const aot::Pipeline &pipeline, const Request &request,
                    LoadedPipeline::Params params)
        : pipeline_(pipeline), graph_(pipeline.gradient ? *pipeline.gradient : pipeline.forward),
          machine_(request.machine), params_(std::move(params)) {
        context = request.context;
        record = pipeline.default_record(machine_);
        const std::vector<language::Port> inputs = aot::shaping_ports(pipeline.forward);
        for (const NamedShapes &given : request.shapes) {
            const aot::Shapes shapes = aot::complete_shapes(pipeline.forward, given);
            NamedShapes &all = record.shapes.emplace_back();
            for (size_t i = 0; i < inputs.size(); ++i) {
                all[inputs[i].name] = shapes[i];
            }
            timed.push_back(inputs_of(aot::complete_shapes(graph_, all)));
        }
        space_of_ = aot::spaces_of(graph_, machine_, aot::tuned_shapes(graph_, record));
        for (const auto &sizes : kOddSizes) {
            const aot::Shapes shapes =
                aot::shapes_with(graph_, [&](int i) { return sizes.at(i % sizes.size()); });
            if (std::ranges::all_of(shapes, is_small)) {
                checked.push_back(inputs_of(shapes));
            }
        }
        rivals = machine_.hardware.is_device()
                     ? std::vector<std::string>{"Anderson2021", "Mullapudi2016"}
                     : std::vector<std::string>{"Adams2019", "Mullapudi2016"};
        if (machine_.hardware.is_device() || pipeline.gradient) {
            rivals.emplace_back("Li2018");
        }
    }

    [[nodiscard]] Space space_at(const GraphSchedule &schedule) const override {
        return space_of_(schedule);
    }

    [[nodiscard]] KeyedSchedule keyed(const GraphSchedule &schedule) const override {
        return fusion::keyed(schedule, graph_);
    }

    void compile(const GraphSchedule &schedule,
                 const std::filesystem::path &library) const override {
        const aot::Machine machine =
            is_unscheduled(schedule) ? aot::machines_for("host")[0] : machine_;
        fusion::ScheduleRecord chosen = record;
        chosen.target = machine.name;
        (pipeline_.gradient ? chosen.gradient : chosen.forward) = keyed(schedule);
        write_shared_library({pipeline_, "tuned", {machine}, {chosen}, library.parent_path()},
                             library);
    }

    [[nodiscard]] Loaded load(const std::filesystem::path &library) const override {
        const LoadedPipeline loaded(library, pipeline_.gradient ? "tuned_grad" : "tuned");
        return {[loaded, this](const Tensors &inputs) {
                    return loaded.allocate_outputs(std::span(inputs).first(input_count_),
                                                   params_for(inputs));
                },
                [loaded, this](sylvite_context *where, const Tensors &inputs,
                               const Tensors &outputs, std::vector<double> *seconds) {
                    loaded.run(where, std::span(inputs).first(input_count_), params_for(inputs),
                               outputs, seconds);
                }};
    }

    [[nodiscard]] std::string loops(const GraphSchedule &schedule) const override {
        return aot::loop_nests(graph_, schedule, machine_, aot::tuned_shapes(graph_, record));
    }

private:
    // Sizes that a pipeline refuses may give any extents.
    static bool is_small(const std::vector<int64_t> &shape) {
        double elements = 1;
        for (const int64_t extent : shape) {
            elements *= extent >= 0 ? static_cast<double>(extent) : HUGE_VAL;
        }
        return elements < 1 << 24;
    }

    // A call's sizes follow its inputs, each as a tensor of that length. So the calls of a mix, and
    // the checks, can differ in them.
    [[nodiscard]] Tensors inputs_of(const aot::Shapes &shapes) const {
        Tensors inputs;
        for (const language::Port &port : ports_) {
            const ElementType type = port.is_size ? ElementType::u8 : graph_[port.node].type.type;
            inputs.push_back(noise(type, shapes[inputs.size()], inputs.size()));
        }
        return inputs;
    }

    [[nodiscard]] LoadedPipeline::Params params_for(const Tensors &inputs) const {
        LoadedPipeline::Params params = params_;
        for (size_t i = input_count_; i < inputs.size(); ++i) {
            params[ports_[i].name] = static_cast<double>(inputs[i].size());
        }
        return params;
    }

    const aot::Pipeline &pipeline_;
    const language::Graph &graph_;
    std::vector<language::Port> ports_ = aot::shaping_ports(graph_);
    size_t input_count_ = graph_.ports_of(PlanValue::Kind::input).size();
    aot::Machine machine_;
    LoadedPipeline::Params params_;
    aot::SpaceOf space_of_;
};

} // namespace

std::unique_ptr<Subject> pipeline_subject(const aot::Pipeline &pipeline, const Request &request,
                                          const LoadedPipeline::Params &params) {
    return std::make_unique<PipelineSubject>(pipeline, request, params);
}

} // namespace sylvite::tuning
