#include "tests/support/every_kernel.h"

#include "runtime/catalogue/description/image_type.h"
#include "runtime/dispatch/by_name.h"
#include "runtime/dispatch/invoke.h"

#include <map>
#include <numeric>

namespace sylvite::test {
namespace {

// Dispatches calls as the library would for `gpu`, but on the CPU and to kernels that do nothing.
// So the search can try many calls, and needs no device.
class DryRunner {
public:
    explicit DryRunner(GpuApi gpu) : gpu_(gpu) {}

    LaunchLog launches_of(const RandomCall &call, const Tensors &inputs) {
        const Tensors outputs = allocate_outputs(*call.op, inputs, call.arguments);
        LaunchLog log;
        log.watch(context_);
        for (const KernelTarget &target : tested_targets(gpu_)) {
            context_.set_simd(target.is_device() ? SYLVITE_SIMD_BEST : target.simd);
            apply_into(*call.op, context_, inputs, call.arguments, outputs, &idle_table(*call.op));
        }
        return log;
    }

private:
    struct IdleTable {
        std::vector<PrebuiltKernel> kernels;
        std::vector<KernelTable::Part> parts;
        KernelTable table;
    };

    const KernelTable &idle_table(const Operator &op) {
        const auto [entry, is_new] = tables_.try_emplace(&op);
        IdleTable &idle = entry->second;
        if (is_new) {
            for (const PrebuiltKernel *kernel : built_kernels(op, gpu_)) {
                for (KernelFunction *&function : idle.kernels.emplace_back(*kernel).functions) {
                    if (function != nullptr || gpu_ != GpuApi::none) {
                        function = [](void **) { return 0; };
                    }
                }
            }
            for (const KernelTable::Part &part : kernels_of(op).parts) {
                idle.parts.push_back({part.describe, &idle_table(part.describe())});
            }
            idle.table = {.on_cpu = idle.kernels, .parts = idle.parts};
        }
        return idle.table;
    }

    GpuApi gpu_;
    Context context_;
    std::map<const Operator *, IdleTable> tables_;
};

bool has_part(const Operator &op, const Operator &part) {
    return std::ranges::any_of(kernels_of(op).parts, [&](const KernelTable::Part &own) {
        return &own.describe() == &part || has_part(own.describe(), part);
    });
}

// Returns the operators of the catalogue through which a caller can reach `op`'s kernels. One that
// is in no subgraph is called by the runtime itself, for any operator.
std::vector<const Operator *> callers_of(const Operator &op) {
    if (find_operator(op.name) != nullptr) {
        return {&op};
    }
    std::vector<const Operator *> callers(catalogue().begin(), catalogue().end());
    if (std::ranges::any_of(callers, [&](const Operator *one) { return has_part(*one, op); })) {
        std::erase_if(callers, [&](const Operator *one) { return !has_part(*one, op); });
    }
    return callers;
}

CallWishes wishes_for(const PrebuiltKernel &kernel) {
    CallWishes wishes{.channels = kernel.tensors[0].channels};
    const TensorLayout &first = kernel.tensors[0];
    wishes.lanes = first.lanes / (first.storage == Storage::packed ? first.channels : 1);
    for (const TensorLayout &input : kernel.tensors.first(kernel.tensors.size() - 1)) {
        wishes.types.push_back(input.type);
    }
    for (const auto &[slot, value] : kernel.condition) {
        wishes.has_many_weights = wishes.has_many_weights || slot.name == "has_many_weights";
        if (slot.source == Slot::Source::argument) {
            wishes.arguments.emplace_back(slot.name, value);
        } else {
            wishes.numbers.push_back(value);
        }
        if (slot.name == "suits_channels") {
            wishes.channels = 48; // Shallower maps are correlated as planes.
        }
        if (slot.name == "suits_transforms") {
            wishes.min_height = 128; // Half of such an image is a large template.
        }
        // A derived parameter such as column_stride is often one entry of the argument `stride`.
        if (constexpr std::string_view kPrefix = "column_"; slot.name.starts_with(kPrefix)) {
            wishes.arguments.emplace_back(slot.name.substr(kPrefix.size()), value);
        }
    }
    return wishes;
}

// The runtime converts halves by itself, which a dry run does with the CPU's kernels.
const PrebuiltKernel *seen_in_dry_runs(const PrebuiltKernel *kernel) {
    const KernelTable &copies = kernels_of(describe::copy());
    const auto twin = std::ranges::find_if(copies.on_cpu, [&](const PrebuiltKernel &own) {
        return std::ranges::equal(own.tensors, kernel->tensors);
    });
    const bool converts_on_device =
        std::ranges::count(copies.on_device, kernel->name, &PrebuiltKernel::name) > 0;
    return converts_on_device ? &*twin : kernel;
}

// Returns a tensor like this one whose axes lie in a random order in memory, perhaps with gaps.
Tensor shuffled(const Tensor &tensor, Random &random) {
    const std::vector<int64_t> &shape = tensor.shape();
    std::vector<size_t> unplaced(shape.size());
    std::iota(unplaced.begin(), unplaced.end(), 0);
    std::vector<int64_t> strides(shape.size());
    int64_t span = random.between(1, 2);
    while (!unplaced.empty()) {
        const size_t axis = random.pick(unplaced);
        strides[axis] = std::exchange(span, span * shape[axis]);
        std::erase(unplaced, axis);
    }
    return zeros(type_of(tensor).type, {span}).as_strided(shape, strides);
}

struct FoundCall {
    std::string text;
    Tensors inputs;
};

class Search {
public:
    explicit Search(GpuApi gpu) : gpu_(gpu), runner_(gpu) {}

    std::vector<FoundCall> run() {
        // Operators may share a compiled kernel that only one of them can be made to choose.
        std::map<ByTarget<KernelFunction *>, std::vector<const Operator *>> callers;
        std::vector<const PrebuiltKernel *> kernels;
        for (const Operator *op : every_operator()) {
            for (const PrebuiltKernel *kernel : built_kernels(*op, gpu_)) {
                std::ranges::copy(callers_of(*op), std::back_inserter(callers[kernel->functions]));
                kernels.push_back(kernel);
            }
        }
        for (const PrebuiltKernel *kernel : kernels) {
            const PrebuiltKernel *seen = seen_in_dry_runs(kernel);
            reseed(kernel->name);
            seek(callers[kernel->functions], wishes_for(*kernel),
                 [&](const Trial &trial) { return trial.launches.has(seen); });
        }
        for (const Operator *op : catalogue()) {
            reseed(op->name);
            seek_each_layout_and_part(*op);
        }
        std::vector<FoundCall> calls;
        for (const Trial &trial : kept_) {
            reseed(trial.call.text());
            const Tensors values = trial.call.noisy_inputs(random_);
            for (size_t i = 0; i < values.size(); ++i) {
                assign(trial.inputs[i], values_of(values[i]));
            }
            calls.push_back({trial.call.text(), trial.inputs});
        }
        return calls;
    }

private:
    struct Trial {
        RandomCall call;
        Tensors inputs;
        LaunchLog launches;
    };
    using Goal = std::function<bool(const Trial &)>;

    // A CPU's kernels differ from machine to machine. With a seed for each search, a kernel is
    // given the same call whichever others there are, so a failure on one machine shows on the
    // next.
    void reseed(std::string_view name) {
        if (gpu_ == GpuApi::none) {
            random_ = Random(static_cast<unsigned>(std::hash<std::string_view>()(name)));
        }
    }

    // An operator may share all its kernels with others, or have the same ones for both layouts.
    void seek_each_layout_and_part(const Operator &op) {
        const bool has_layouts = std::ranges::count(op.parameters, "layout", &Parameter::name) > 0;
        for (const Layout layout : {Layout::nhwc, Layout::nchw}) {
            seek({&op}, {}, [&](const Trial &trial) {
                return trial.call.op == &op &&
                       (!has_layouts || layout_of(trial.call.arguments) == layout);
            });
        }
        for (const KernelTable::Part &part : kernels_of(op).parts) {
            const std::vector kernels = built_kernels(part.describe(), gpu_);
            const auto runs_part = [&](const Trial &trial) {
                return trial.call.op == &op && std::ranges::any_of(kernels, [&](const auto *one) {
                           return trial.launches.has(one);
                       });
            };
            if (!kernels.empty()) {
                seek({&op}, {}, runs_part);
            }
        }
    }

    // Keeps one call that meets the goal, unless one has been kept already. Small, dense calls are
    // tried first. If none is found, the test of launches names the kernel that was missed.
    void seek(const std::vector<const Operator *> &callers, const CallWishes &wishes,
              const Goal &goal) {
        constexpr int kPlainDraws = 200;
        constexpr int kMaxDraws = 100000;
        if (std::ranges::any_of(kept_, goal)) {
            return;
        }
        for (int draw = 0; draw < kMaxDraws; ++draw) {
            const Operator &op = *random_.pick(callers);
            // The kernel of a part may take other tensors than the operator that calls it.
            CallWishes steered = draw >= kPlainDraws && random_.one_in(4) ? CallWishes() : wishes;
            steered.may_be_large = draw >= kPlainDraws;
            const std::optional<RandomCall> call = try_random_call(op, random_, steered);
            if (!call || (draw < kPlainDraws && is_slow_to_check(*call))) {
                continue;
            }
            Trial trial{*call, inputs_for(*call, draw >= 2 * kPlainDraws && random_.one_in(3))};
            trial.launches = runner_.launches_of(*call, trial.inputs);
            if (goal(trial)) {
                kept_.push_back(std::move(trial));
                return;
            }
        }
    }

    // An operator that reads all of one image may make a table for each channel, such as a
    // histogram of 65536 bins, over which a device's checker takes seconds.
    [[nodiscard]] bool is_slow_to_check(const RandomCall &call) const {
        const Traits traits = call.traits();
        return gpu_ != GpuApi::none && call.inputs.size() == 1 &&
               traits.access(0) == Access::whole &&
               !image_type(call.inputs[0], "x", layout_of(traits, call.arguments, 4)).c.is(1);
    }

    // A dry run reads only side inputs. A device is given dense copies of the host's tensors.
    Tensors inputs_for(const RandomCall &call, bool shuffles) {
        if (call.op->check_side_inputs != nullptr) {
            return call.noisy_inputs(random_);
        }
        Tensors inputs;
        for (const TensorType &type : call.inputs) {
            const Tensor dense(dtype_of(type.type), shape_vector(type));
            inputs.push_back(shuffles && gpu_ == GpuApi::none ? shuffled(dense, random_) : dense);
        }
        return inputs;
    }

    GpuApi gpu_;
    DryRunner runner_;
    Random random_{1};
    std::vector<Trial> kept_;
};

} // namespace

void for_every_kernel(const CallVisitor &visit, GpuApi gpu) {
    static std::map<GpuApi, std::vector<FoundCall>> found;
    if (!found.contains(gpu)) {
        found[gpu] = Search(gpu).run();
    }
    for (const FoundCall &call : found[gpu]) {
        visit(call.text, call.inputs);
    }
}

} // namespace sylvite::test
