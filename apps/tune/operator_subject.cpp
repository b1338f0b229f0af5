#include "apps/pipelines/libraries.h"
#include "apps/tune/subjects.h"
#include "generators/emit/jobs.h"
#include "generators/emit/object_file.h"
#include "generators/emit/table_row.h"
#include "generators/syntax/binding.h"
#include "generators/tuning/child.h"
#include "runtime/core/cpu.h"
#include "runtime/dispatch/by_name.h"
#include "runtime/dispatch/invoke.h"

#include <dlfcn.h>

namespace sylvite::tuning {
namespace {

struct Launches : LaunchObserver {
    std::set<std::string> names;

    void on_launch(std::string_view kernel) override { names.emplace(kernel); }
};

class OperatorSubject : public Subject {
public:
    OperatorSubject(const std::string &text, const std::vector<ElementType> &types,
                    const Request &request)
        : source_("call", text), call_(only_call(source_)) {
        context = request.context;
        for (const NamedShapes &shapes : request.shapes) {
            timed.push_back(inputs_of(shapes, types));
        }
        choose_kernel(request.machine.hardware);
        record = {kernel_.title(), machine_.name, aot::compiler_version(), request.shapes};
        for (const auto &sizes : kOddSizes) {
            Tensors &inputs = checked.emplace_back();
            for (const Tensor &input : timed[0]) {
                // Channels and tables are short, and keep their sizes.
                std::vector<int64_t> shape = input.shape();
                for (size_t axis = 0; axis < shape.size(); ++axis) {
                    shape[axis] = shape[axis] > 6 ? sizes.at(axis % sizes.size()) : shape[axis];
                }
                inputs.push_back(noise(type_of(input).type, shape, inputs.size()));
            }
        }
    }

    [[nodiscard]] Space space_at(const GraphSchedule &schedule) const override {
        aot::Signature signature;
        Space space{{define(signature, schedule).choices}, {}, machine_.hardware.is_device()};
        space.groups[0].title = record.pipeline;
        return space;
    }

    [[nodiscard]] KeyedSchedule keyed(const GraphSchedule &schedule) const override {
        KeyedSchedule result;
        if (schedule.groups.contains(0)) {
            result.groups[fusion::kPrebuiltKey] = schedule.groups.at(0);
        }
        return result;
    }

    void compile(const GraphSchedule &schedule,
                 const std::filesystem::path &library) const override {
        const std::string object = library.native() + ".o";
        aot::without_halide_errors(record.pipeline, [&] {
            aot::Signature signature;
            define(signature, schedule);
            aot::write_kernel_object(signature.compile("tuned", target_for(schedule), true),
                                     object);
        });
        link_shared_library({object}, library);
    }

    [[nodiscard]] Loaded load(const std::filesystem::path &library) const override {
        void *handle = dlopen(absolute(library).c_str(), RTLD_NOW);
        require(handle != nullptr, "cannot load {}", library.native());
        auto *function = reinterpret_cast<KernelFunction *>(dlsym(handle, "tuned_argv"));
        aot::Signature signature;
        return {[this](const Tensors &inputs) {
                    return allocate_outputs(*call_.op, inputs, call_.arguments);
                },
                [this, function, row = aot::TableRow(kernel_, define(signature, {}).scalars)](
                    sylvite_context *where, const Tensors &inputs, const Tensors &outputs,
                    std::vector<double> *seconds) {
                    PrebuiltKernel kernel = row.kernel();
                    kernel.functions.fill(function);
                    const Stopwatch watch;
                    apply({&kernel, 1}, where, inputs, outputs);
                    if (seconds != nullptr) {
                        check(sylvite_context_synchronize(where));
                        seconds->push_back(watch.seconds());
                    }
                }};
    }

    [[nodiscard]] std::string loops(const GraphSchedule &schedule) const override {
        aot::Signature signature;
        define(signature, schedule);
        return signature.loop_nest(target_for(schedule));
    }

private:
    static language::BoundCall only_call(const language::Source &source) {
        const std::vector<language::BoundCall> calls = language::bind_chain(source);
        require(calls.size() == 1, "a chain of {} operators is tuned as a pipeline, in a .syl file",
                calls.size());
        return calls[0];
    }

    [[nodiscard]] Tensors inputs_of(const NamedShapes &shapes,
                                    const std::vector<ElementType> &types) const {
        Tensors inputs;
        for (const Input &input : call_.op->inputs) {
            const auto found = shapes.find(std::string(input.name));
            require(found != shapes.end() || input.optional, "{} needs --shape {}=...",
                    call_.op->name, input.name);
            if (found != shapes.end()) {
                inputs.push_back(noise(types.at(std::min(inputs.size(), types.size() - 1)),
                                       found->second, inputs.size()));
            }
        }
        require(inputs.size() == shapes.size(), "--shape names an input that {} does not have",
                call_.op->name);
        return inputs;
    }

    // Makes the call with these kernels in place of the operator's, on any device.
    void apply(std::span<const PrebuiltKernel> kernels, sylvite_context *where,
               const Tensors &inputs, const Tensors &outputs) const {
        const KernelTable table{kernels, kernels};
        apply_into(*call_.op, where, inputs, call_.arguments, outputs, &table);
    }

    // The choice is watched among kernels that do nothing, so it needs no device.
    void choose_kernel(const KernelTarget &target) {
        const auto require_tunable = [&](bool is_tunable) {
            require_supported(
                is_tunable,
                "the prebuilt kernels of {} are scheduled by hand and take no record: "
                "put the call in a .syl file, and tune that",
                call_.op->name);
        };
        std::vector<aot::TableRow> rows;
        for (const aot::ListedVariant &listed : aot::variants_of(*call_.op, target.is_device())) {
            if (listed.built_for(target)) {
                rows.emplace_back(listed, std::vector<aot::NamedScalar>());
            }
        }
        std::vector<PrebuiltKernel> kernels;
        for (const aot::TableRow &row : rows) {
            kernels.emplace_back(row.kernel()).functions.fill([](void **) { return 0; });
        }
        Launches launches;
        const Context watched;
        context_or_default(watched).observer = &launches;
        std::set<size_t> used;
        for (const Tensors &inputs : timed) {
            std::vector<TensorType> types;
            std::ranges::transform(inputs, std::back_inserter(types),
                                   [](const Tensor &input) { return type_of(input); });
            const Tensors outputs = allocate_outputs(*call_.op, inputs, call_.arguments);
            require_tunable(call_.op->subgraph == nullptr ||
                            call_.op->subgraph(types, call_.arguments).empty());
            launches.names.clear();
            apply(kernels, watched, inputs, outputs);
            const auto first = std::ranges::find_if(
                rows, [&](const aot::TableRow &row) { return launches.names.contains(row.name); });
            require_tunable(first != rows.end());
            used.insert(first - rows.begin());
        }
        require(used.size() == 1, "the shapes run different kernels, so tune them one at a time");
        kernel_ = rows[*used.begin()].listed;
        require_tunable(kernel_.implementation->loops != aot::Loops::own);
        machine_ = aot::machine_for(kernel_.built_for(target).value_or(target));
    }

    [[nodiscard]] Halide::Target target_for(const GraphSchedule &schedule) const {
        return Halide::Target(is_unscheduled(schedule) ? aot::machine_for({best_simd()}).target
                                                       : machine_.target);
    }

    aot::PrebuiltDefinition define(aot::Signature &signature, GraphSchedule schedule) const {
        const Halide::Target target = target_for(schedule);
        return define_prebuilt(signature, kernel_, target, schedule.groups[0]);
    }

    language::Source source_;
    language::BoundCall call_;
    aot::ListedVariant kernel_{};
    aot::Machine machine_{};
};

} // namespace

std::unique_ptr<Subject> operator_subject(const std::string &call,
                                          const std::vector<ElementType> &types,
                                          const Request &request) {
    return std::make_unique<OperatorSubject>(call, types, request);
}

} // namespace sylvite::tuning
