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

    void insert_null(size_t place) {
        pointers_.insert(
            pointers_.begin() + static_cast<ptrdiff_t>(std::min(place, pointers_.size())), nullptr);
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

void LoadedPipeline::require_known(const Params &params) const {
    for (const auto &[name, number] : params) {
        const std::vector<std::string_view> known = names(Kind::param);
        require(std::ranges::count(known, name) > 0, "there is no param called {}{}", name,
                language::suggestion(name, known));
    }
}

uint64_t LoadedPipeline::bits_of(const PlanValue &param, const Params &params) const {
    const std::string_view name = plan()[param.name];
    const auto given = params.find(name);
    require(given != params.end() || !std::isnan(param.fallback),
            "the param {} has no default, so it must be given", name);
    const double number = given != params.end() ? given->second : param.fallback;
    const std::optional<uint64_t> bits = encode(number, param.element());
    require(bits.has_value() || param.is_size == 0,
            "{} is {}, but must be a whole number from {} to {}", name, number, param.minimum,
            param.maximum);
    require(bits.has_value(), "{} is {}, which {} cannot hold", name, number, param.element());
    return bits.value_or(0);
}

std::vector<sylvite_shape> LoadedPipeline::output_shapes(Described inputs,
                                                         const Params &params) const {
    require_count(Kind::input, inputs.size());
    std::vector<sylvite_shape> shapes(values(Kind::output).size());
    std::vector<uint64_t> sizes(plan().values.count);
    std::vector<void *> arguments;
    auto input = inputs.begin();
    auto shape = shapes.begin();
    for (const PlanValue &value : plan()[plan().values]) {
        if (value.kind == Kind::input) {
            arguments.push_back(const_cast<DLTensor *>(*input++));
        } else if (value.kind == Kind::output) {
            arguments.push_back(&*shape++);
        } else if (value.is_size != 0) {
            require_known(params);
            arguments.push_back(&(sizes[arguments.size()] = bits_of(value, params)));
        }
    }
    check(sylvite_pipeline_shapes(&plan(), arguments.data()));
    return shapes;
}

std::vector<Tensor> LoadedPipeline::allocate_outputs(std::span<const Tensor> inputs,
                                                     const Params &params) const {
    const std::vector<sylvite_shape> shapes = output_shapes(Descriptions(inputs), params);
    const std::vector<PlanValue> outputs = values(Kind::output);
    std::vector<Tensor> tensors;
    for (size_t i = 0; i < shapes.size(); ++i) {
        if (outputs[i].refusal.count == 0) {
            tensors.emplace_back(shapes[i]);
        }
    }
    return tensors;
}

void LoadedPipeline::run(sylvite_context *context, std::span<const Tensor> inputs,
                         const Params &params, std::span<const Tensor> outputs,
                         std::vector<double> *group_seconds) const {
    Descriptions results(outputs);
    const std::vector<PlanValue> all = values(Kind::output);
    for (size_t i = 0; i < all.size(); ++i) {
        if (all[i].refusal.count > 0) {
            results.insert_null(i);
        }
    }
    run_described(context, Descriptions(inputs), params, results, group_seconds);
}

void LoadedPipeline::run_described(sylvite_context *context, Described inputs, const Params &params,
                                   Described outputs, std::vector<double> *group_seconds) const {
    require_count(Kind::input, inputs.size());
    require_count(Kind::output, outputs.size());
    require_known(params);
    std::vector<const DLTensor *> tensors(inputs.begin(), inputs.end());
    tensors.insert(tensors.end(), outputs.begin(), outputs.end());
    auto next = tensors.begin();
    std::vector<uint64_t> scalars(plan().values.count);
    std::vector<void *> arguments;
    for (const PlanValue &value : plan()[plan().values]) {
        if (value.kind == Kind::param) {
            arguments.push_back(&(scalars[arguments.size()] = bits_of(value, params)));
        } else if (value.kind != Kind::scratch) {
            arguments.push_back(const_cast<DLTensor *>(*next++));
        }
    }
    timing = {entry_.launch, context, group_seconds};
    check(sylvite_pipeline_run(&plan(), group_seconds != nullptr ? timed_launch : entry_.launch,
                               context, arguments.data()));
}

} // namespace sylvite
