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
#include <numeric>

namespace sylvite::tuning {
namespace {

struct Launches : LaunchObserver {
    std::set<std::string> names;

    void on_launch(std::string_view kernel) override { names.emplace(kernel); }
};

int do_nothing(void ** /*arguments*/) {
    return 0;
}

PrebuiltKernel running(const aot::TableRow &row, KernelFunction *function) {
    PrebuiltKernel kernel = row.kernel();
    kernel.functions.fill(function);
    return kernel;
}

int result_named(const Operator &op, const std::string &name) {
    const auto found = std::ranges::find(op.outputs, name, &Output::name);
    std::vector<std::string_view> names;
    std::ranges::transform(op.outputs, std::back_inserter(names), &Output::name);
    require(name.empty() || found != op.outputs.end(), "--result is {}, but {} gives {}", name,
            op.name, join(names, " and "));
    return name.empty() ? 0 : static_cast<int>(found - op.outputs.begin());
}

// Returns the operator whose gradient `op` is, if `op` takes its arguments, its inputs and then dy.
const Operator *forward_of(const Operator &op) {
    for (const Operator *forward : every_operator()) {
        const std::vector<GradientCall> &calls = forward->gradient.calls;
        if (calls.size() == 1 && calls[0].op == op.name &&
            op.inputs.size() == forward->inputs.size() + 1 &&
            calls[0].operands.back() == kUpstream &&
            std::ranges::equal(op.parameters, forward->parameters, {}, &Parameter::name,
                               &Parameter::name)) {
            return forward;
        }
    }
    return nullptr;
}

class OperatorSubject : public Subject {
public:
    OperatorSubject(const std::string &text, const std::vector<ElementType> &types,
                    const Request &request, const std::string &result)
        : source_("call", text), call_(only_call(source_)),
          result_(result_named(*call_.op, result)) {
        context = request.context;
        for (const NamedShapes &shapes : request.shapes) {
            timed.push_back(inputs_of(shapes, types));
        }
        choose_kernel(request.machine.hardware);
        record = {kernel_.title(), machine_.name, aot::compiler_version(), request.shapes};
        for (const auto &sizes : kOddSizes) {
            checked.push_back(to_check(sizes));
        }
        if (kernel_.implementation->loops == aot::Loops::own) {
            reference = built_in();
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
        return {std::bind_front(&OperatorSubject::outputs_for, this),
                [this, function, row = aot::TableRow(kernel_, define(signature, {}).scalars)](
                    sylvite_context *where, const Tensors &inputs, const Tensors &outputs,
                    std::vector<double> *seconds) {
                    const std::vector<PrebuiltKernel> kernels = alone(running(row, function));
                    const Stopwatch watch;
                    apply(kernels, where, inputs, outputs);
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

    // Noise would not pass an operator's check of its side inputs, but ones do.
    [[nodiscard]] Tensor input_like(size_t index, ElementType type,
                                    const std::vector<int64_t> &shape) const {
        const bool is_checked =
            call_.op->inputs[index].is_side_input && call_.op->check_side_inputs != nullptr;
        return is_checked ? ones(type, shape) : noise(type, shape, index);
    }

    // Each size is rounded up to keep the factors that it has in common with `divisor`.
    [[nodiscard]] Tensors resized(const Tensors &given, std::span<const int64_t> sizes,
                                  int64_t divisor) const {
        Tensors inputs;
        for (const Tensor &input : given) {
            std::vector<int64_t> shape = input.shape();
            for (size_t axis = 0; axis < shape.size(); ++axis) {
                const int64_t unit = std::gcd(shape[axis], divisor);
                // Channels and tables are short, and keep their sizes.
                if (shape[axis] > 6) {
                    shape[axis] = (sizes[axis % sizes.size()] + unit - 1) / unit * unit;
                }
            }
            inputs.push_back(input_like(inputs.size(), type_of(input).type, shape));
        }
        // A gradient's dy has the shape of the forward result.
        if (const Operator *forward = forward_of(*call_.op)) {
            const size_t last = inputs.size() - 1;
            try {
                const Tensors results =
                    allocate_outputs(*forward, std::span(inputs).first(last), call_.arguments);
                inputs[last] = input_like(last, type_of(inputs[last]).type, results[0].shape());
            } catch (const Error &) {
                return inputs; // The gradient refuses these sizes too, and they are left out.
            }
        }
        return inputs;
    }

    // Where the operator refuses odd sizes, they may have to be whole blocks or groups.
    [[nodiscard]] Tensors to_check(std::span<const int64_t> sizes) const {
        try {
            Tensors inputs = resized(timed[0], sizes, 1);
            std::ignore = outputs_for(inputs);
            return inputs;
        } catch (const Error &) {
            constexpr int kUsualFactors = 4 * 9;
            return resized(timed[0], sizes, kUsualFactors);
        }
    }

    [[nodiscard]] Tensors outputs_for(const Tensors &inputs) const {
        return allocate_outputs(*call_.op, inputs, call_.arguments);
    }

    [[nodiscard]] Tensors inputs_of(const NamedShapes &shapes,
                                    const std::vector<ElementType> &types) const {
        Tensors inputs;
        for (const Input &input : call_.op->inputs) {
            const auto found = shapes.find(std::string(input.name));
            require(found != shapes.end() || input.optional, "{} needs --shape {}=...",
                    call_.op->name, input.name);
            if (found != shapes.end()) {
                inputs.push_back(input_like(inputs.size(),
                                            types.at(std::min(inputs.size(), types.size() - 1)),
                                            found->second));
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

    // Adds kernels that do nothing for the operator's other results.
    [[nodiscard]] std::vector<PrebuiltKernel> alone(const PrebuiltKernel &kernel) const {
        std::vector kernels{kernel};
        for (const aot::TableRow &row : rows_) {
            if (row.listed.variant->output != result_) {
                kernels.push_back(running(row, do_nothing));
            }
        }
        return kernels;
    }

    // A body with loops of its own cannot be left unscheduled, so the library's kernels stand in.
    // Like the one that is tuned, they refuse the sizes that it does not take, and write one
    // result.
    [[nodiscard]] Loaded built_in() const {
        return {std::bind_front(&OperatorSubject::outputs_for, this),
                [this](sylvite_context *where, const Tensors &inputs, const Tensors &outputs,
                       std::vector<double> * /*seconds*/) {
                    Tensors written = outputs_for(inputs);
                    const aot::TableRow row(kernel_, {});
                    apply(alone(running(row, do_nothing)), where, inputs, written);
                    written[result_] = outputs[result_];
                    apply_into(*call_.op, where, inputs, call_.arguments, written);
                }};
    }

    // The choice is watched among kernels that do nothing, so it needs no device.
    void choose_kernel(const KernelTarget &target) {
        const auto require_tunable = [&](bool is_tunable) {
            require_supported(is_tunable,
                              "this call of {} runs no prebuilt kernel that has knobs: "
                              "put the call in a .syl file, and tune that",
                              call_.op->name);
        };
        for (const aot::ListedVariant &listed : aot::variants_of(*call_.op, target.is_device())) {
            if (listed.built_for(target)) {
                rows_.emplace_back(listed, std::vector<aot::NamedScalar>());
            }
        }
        std::vector<PrebuiltKernel> kernels;
        for (const aot::TableRow &row : rows_) {
            kernels.push_back(running(row, do_nothing));
        }
        Launches launches;
        const Context watched;
        context_or_default(watched).observer = &launches;
        std::set<size_t> used;
        for (const Tensors &inputs : timed) {
            std::vector<TensorType> types;
            std::ranges::transform(inputs, std::back_inserter(types),
                                   [](const Tensor &input) { return type_of(input); });
            const Tensors outputs = outputs_for(inputs);
            require_tunable(call_.op->subgraph == nullptr ||
                            call_.op->subgraph(types, call_.arguments).empty());
            launches.names.clear();
            apply(kernels, watched, inputs, outputs);
            const auto first = std::ranges::find_if(rows_, [&](const aot::TableRow &row) {
                return row.listed.variant->output == result_ && launches.names.contains(row.name);
            });
            require_tunable(first != rows_.end());
            used.insert(first - rows_.begin());
        }
        require(used.size() == 1, "the shapes run different kernels, so tune them one at a time");
        kernel_ = rows_[*used.begin()].listed;
        machine_ = aot::machine_for(kernel_.built_for(target).value_or(target));
        aot::Signature signature;
        require_tunable(define(signature, {}).has_knobs());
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
    int result_;
    std::vector<aot::TableRow> rows_; // These are all the operator's kernels for the target.
    aot::ListedVariant kernel_{};
    aot::Machine machine_{};
};

} // namespace

std::unique_ptr<Subject> operator_subject(const std::string &call,
                                          const std::vector<ElementType> &types,
                                          const Request &request, const std::string &result) {
    return std::make_unique<OperatorSubject>(call, types, request, result);
}

} // namespace sylvite::tuning
