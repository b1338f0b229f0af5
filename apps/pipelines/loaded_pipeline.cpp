#include "apps/pipelines/loaded_pipeline.h"

#include "generators/graph/source.h"

#include <dlfcn.h>

#include <chrono>
#include <cmath>
#include <utility>

namespace sylvite {

using Kind = PlanValue::Kind;

namespace {

// A Launcher has no argument to carry this.
struct Timing {
    Launcher *launch;
    sylvite_context *context;
    std::vector<double> *seconds;
};
thread_local Timing timing;

int timed_launch(int32_t kernel, void **arguments) {
    const auto start = std::chrono::steady_clock::now();
    const int result = timing.launch(kernel, arguments);
    sylvite_context_synchronize(timing.context);
    timing.seconds->push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return result;
}

class Descriptions {
public:
    explicit Descriptions(std::span<const Tensor> given) : tensors_(given.begin(), given.end()) {
        for (const DLTensor &tensor : tensors_) {
            pointers_.push_back(&tensor);
        }
    }

    operator LoadedPipeline::Described() const { return pointers_; }

private:
    std::vector<DLTensor> tensors_;
    std::vector<const DLTensor *> pointers_;
};

} // namespace

LoadedPipeline::LoadedPipeline(const std::filesystem::path &library, const std::string &function) {
    void *handle = dlopen(std::filesystem::absolute(library).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) {
        refuse("cannot load the compiled pipeline: {}", dlerror());
    }
    library_.reset(handle, dlclose);
    void *entry = dlsym(handle, entry_symbol(function).c_str());
    require(entry != nullptr, "{} has no pipeline called {}", library.native(), function);
    check(reinterpret_cast<int (*)(PipelineEntry *)>(entry)(&entry_));
}

std::vector<PlanValue> LoadedPipeline::values(Kind kind) const {
    std::vector<PlanValue> found;
    std::ranges::copy_if(plan()[plan().values], std::back_inserter(found),
                         [&](const PlanValue &value) { return value.kind == kind; });
    return found;
}

std::vector<std::string_view> LoadedPipeline::names(Kind kind) const {
    std::vector<std::string_view> found;
    for (const PlanValue &value : values(kind)) {
        found.push_back(plan()[value.name]);
    }
    return found;
}

void LoadedPipeline::require_count(Kind kind, size_t count) const {
    if (!std::cmp_equal(count, std::ranges::count(plan()[plan().values], kind, &PlanValue::kind))) {
        refuse("the pipeline's {}s are {}, but it was given {}",
               kind == Kind::input ? "input" : "output", join(names(kind), " and "), count);
    }
}

std::vector<sylvite_shape> LoadedPipeline::output_shapes(Described inputs) const {
    require_count(Kind::input, inputs.size());
    std::vector<sylvite_shape> shapes(values(Kind::output).size());
    std::vector<void *> arguments;
    std::ranges::transform(inputs, std::back_inserter(arguments),
                           [](const DLTensor *tensor) { return const_cast<DLTensor *>(tensor); });
    std::ranges::transform(shapes, std::back_inserter(arguments),
                           [](sylvite_shape &shape) { return &shape; });
    check(sylvite_pipeline_shapes(&plan(), arguments.data()));
    return shapes;
}

std::vector<Tensor> LoadedPipeline::allocate_outputs(std::span<const Tensor> inputs) const {
    const std::vector<sylvite_shape> shapes = output_shapes(Descriptions(inputs));
    return {shapes.begin(), shapes.end()};
}

void LoadedPipeline::run(sylvite_context *context, std::span<const Tensor> inputs,
                         const Params &params, std::span<const Tensor> outputs,
                         std::vector<double> *group_seconds) const {
    run_described(context, Descriptions(inputs), params, Descriptions(outputs), group_seconds);
}

void LoadedPipeline::run_described(sylvite_context *context, Described inputs, const Params &params,
                                   Described outputs, std::vector<double> *group_seconds) const {
    require_count(Kind::input, inputs.size());
    require_count(Kind::output, outputs.size());
    for (const auto &[name, number] : params) {
        const std::vector<std::string_view> known = names(Kind::param);
        require(std::ranges::count(known, name) > 0, "there is no param called {}{}", name,
                language::suggestion(name, known));
    }
    std::vector<const DLTensor *> tensors(inputs.begin(), inputs.end());
    tensors.insert(tensors.end(), outputs.begin(), outputs.end());
    auto next = tensors.begin();
    std::vector<uint64_t> scalars(plan().values.count);
    std::vector<void *> arguments;
    for (const PlanValue &value : plan()[plan().values]) {
        if (value.kind == Kind::param) {
            const std::string_view name = plan()[value.name];
            const auto given = params.find(name);
            require(given != params.end() || !std::isnan(value.fallback),
                    "the param {} has no default, so it must be given", name);
            const double number = given != params.end() ? given->second : value.fallback;
            const std::optional<uint64_t> bits = encode(number, value.element());
            require(bits.has_value(), "{} is {}, which {} cannot hold", name, number,
                    value.element());
            arguments.push_back(&(scalars[arguments.size()] = bits.value_or(0)));
        } else if (value.kind != Kind::scratch) {
            arguments.push_back(const_cast<DLTensor *>(*next++));
        }
    }
    timing = {entry_.launch, context, group_seconds};
    check(sylvite_pipeline_run(&plan(), group_seconds != nullptr ? timed_launch : entry_.launch,
                               context, arguments.data()));
}

} // namespace sylvite
