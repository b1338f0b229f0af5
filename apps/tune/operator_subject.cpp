#include "apps/pipelines/libraries.h"
#include "apps/tune/subjects.h"
#include "generators/emit/jobs.h"
#include "generators/emit/object_file.h"
#include "generators/emit/prebuilt_kernel.h"
#include "generators/syntax/binding.h"
#include "generators/tuning/child.h"
#include "runtime/core/cpu.h"
#include "runtime/dispatch/by_name.h"
#include "runtime/dispatch/invoke.h"

#include <dlfcn.h>

namespace sylvite::tuning {
namespace {

using Function = int(void **);

// A Runner has no argument to carry this.
thread_local std::span<const PrebuiltKernel> table;
thread_local const PrebuiltKernel *chosen = nullptr;

PrebuiltKernel row_for(const aot::Prebuilt &kernel, std::span<const NamedScalar> scalars,
                       Function *function) {
    PrebuiltKernel row{kernel.output,     kernel.form == VectorAxis::flat,
                       kernel.moves_bits, kernel.tensors,
                       kernel.folded,     scalars};
    row.by_level.fill(function);
    return row;
}

class OperatorSubject : public Subject {
public:
    OperatorSubject(const std::string &text, const std::vector<ElementType> &types,
                    const Request &request)
        : source_("call", text), call_(only_call(source_)), recipe_(aot::recipe_of(*call_.op)) {
        context = request.context;
        for (const NamedShapes &shapes : request.shapes) {
            timed.push_back(inputs_of(shapes, types));
        }
        choose_kernel(request.machine.level);
        record = {aot::title_of(*call_.op, kernel_), machine_.name, aot::compiler_version(),
                  request.shapes};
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
        Space space{{define(signature, schedule).choices}, {}, is_device_level(machine_.level)};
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
        auto *function = reinterpret_cast<Function *>(dlsym(handle, "tuned_argv"));
        aot::Signature signature;
        return {[this](const Tensors &inputs) {
                    return allocate_outputs(*call_.op, inputs, call_.arguments);
                },
                [this, function, scalars = define(signature, {}).scalars](
                    sylvite_context *where, const Tensors &inputs, const Tensors &outputs,
                    std::vector<double> *seconds) {
                    const std::array rows{row_for(kernel_, scalars, function)};
                    const Stopwatch watch;
                    apply(
                        rows, [](Invocation &invocation) { run_prebuilt(invocation, table); },
                        where, inputs, outputs);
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

    void apply(std::span<const PrebuiltKernel> rows, void (*runner)(Invocation &),
               sylvite_context *where, const Tensors &inputs, const Tensors &outputs) const {
        table = rows;
        apply_into(*call_.op, where, inputs, call_.arguments, outputs, Runner{runner, runner});
    }

    void choose_kernel(int level) {
        const bool on_device = is_device_level(level);
        const std::vector<aot::Prebuilt> &kernels =
            on_device ? recipe_.on_device : recipe_.prebuilt;
        const auto levels_of = [&](const aot::Prebuilt &kernel) {
            return built_levels(on_device ? aot::TargetSet::device : kernel.targets, 1U << level);
        };
        std::vector<PrebuiltKernel> rows;
        for (const aot::Prebuilt &kernel : kernels) {
            rows.push_back(row_for(
                kernel, {}, levels_of(kernel).empty() ? nullptr : +[](void **) { return 0; }));
        }
        std::set<const PrebuiltKernel *> used;
        for (const Tensors &inputs : timed) {
            apply(
                rows, [](Invocation &invocation) { chosen = choose_prebuilt(invocation, table); },
                Context(), inputs, allocate_outputs(*call_.op, inputs, call_.arguments));
            used.insert(chosen);
        }
        require(used.size() == 1, "the shapes run different kernels, so tune them one at a time");
        require_supported(chosen != nullptr &&
                              kernels[chosen - rows.data()].access != Access::whole,
                          "the prebuilt kernels of {} are scheduled by hand and take no record: "
                          "put the call in a .syl file, and tune that",
                          call_.op->name);
        kernel_ = kernels[chosen - rows.data()];
        machine_ = aot::machine_at(levels_of(kernel_).front());
    }

    [[nodiscard]] Halide::Target target_for(const GraphSchedule &schedule) const {
        return Halide::Target(is_unscheduled(schedule) ? aot::machine_at(best_simd()).target
                                                       : machine_.target);
    }

    aot::PrebuiltDefinition define(aot::Signature &signature, GraphSchedule schedule) const {
        const Halide::Target target = target_for(schedule);
        return define_prebuilt(signature, recipe_, kernel_, target, schedule.groups[0]);
    }

    language::Source source_;
    language::BoundCall call_;
    aot::Recipe recipe_;
    aot::Prebuilt kernel_{};
    aot::Machine machine_{};
};

} // namespace

std::unique_ptr<Subject> operator_subject(const std::string &call,
                                          const std::vector<ElementType> &types,
                                          const Request &request) {
    return std::make_unique<OperatorSubject>(call, types, request);
}

} // namespace sylvite::tuning
