#include "runtime/dispatch/prebuilt.h"

#include "runtime/core/bands.h"
#include "runtime/dispatch/launch.h"
#include "runtime/dispatch/subgraph.h"
#include "runtime/dispatch/widened.h"

namespace sylvite {
namespace {

// How well a kernel suits the way that a call's tensors lie in memory, from worst to best.
enum class Fit : uint8_t {
    none,
    reordered, // A copy must change the order of some tensor's axes.
    copied,    // A copy need only close gaps or turn an axis round.
    best,      // It needs no copy, or gains more than the copies cost.
};

// Returns how many rows a band of the result reads on either side, or -1 if that is not all it
// needs.
int64_t halo_for_bands(const Invocation &invocation, const Traits &traits) {
    // An operator of several inputs may be a gradient, which carries what happens at an edge
    // further in than it reads.
    const Footprint &read = traits.footprints[0];
    const bool is_plain = invocation.inputs.size() == 1 && read.access == Access::stencil &&
                          read.rows.kind == AxisFootprint::Kind::window && read.rows.stride == 1 &&
                          invocation.strip == nullptr && !invocation.call.is_on_device() &&
                          traits.row_period == 1;
    return is_plain ? traits.halo() : -1;
}

// The part of a call that computes one of its outputs.
class OutputCall {
public:
    OutputCall(Invocation &invocation, const Traits &traits, int output)
        : invocation_(invocation), values_{traits.derived, invocation.arguments}, output_(output),
          count_(invocation.inputs.size() + 1), halo_(halo_for_bands(invocation, traits)) {
        for (size_t i = 0; i < count_; ++i) {
            images_[i] = invocation.image_of(i + 1 < count_ ? invocation.inputs[i]
                                                            : invocation.outputs[output]);
        }
        // Where the first input and the result lie differently, the narrower one is copied.
        const ImageView &result = images_[count_ - 1];
        const bool follows_result = size_of(result.type) > size_of(images_[0].type) &&
                                    result.c.extent == images_[0].c.extent;
        has_pixels_ = (follows_result ? result : images_[0]).channels_are_innermost();
        const bool is_packed =
            has_pixels_ && suits_flat_rows(images_[0].c.extent, traits.halo()).is_certain();
        rows_ = is_packed ? Storage::packed : Storage::planar;
    }

    [[nodiscard]] bool is_well_served(const KernelTable &table) const {
        const PrebuiltKernel *kernel = choose(table);
        return kernel != nullptr && fit_of(*kernel) == Fit::best;
    }

    void run(const KernelTable &table) {
        const PrebuiltKernel *kernel = choose(table);
        require_built(kernel, invocation_.call);
        std::array<Storage, kMaxInputs + 1> storages{};
        bool all_suit = true;
        for (size_t i = 0; i < count_; ++i) {
            storages[i] = storage_for(*kernel, i);
            all_suit = all_suit && images_[i].suits(storages[i]);
        }
        if (!all_suit && run_in_bands(*kernel, storages)) {
            return;
        }
        for (size_t i = 0; i < count_; ++i) {
            if (const Storage storage = storages[i]; !images_[i].suits(storage)) {
                images_[i] = i + 1 < count_ ? invocation_.copy_of_input(i, storage)
                                            : invocation_.stand_in_for_output(output_, storage);
            }
        }
        launch(invocation_.call, *kernel, {images_.data(), count_}, rows_, values_);
    }

private:
    [[nodiscard]] Storage storage_for(const PrebuiltKernel &kernel, size_t i) const {
        const TensorLayout &tensor = kernel.tensors[i];
        if (kernel.needs.reshape_of(tensor) == Reshape::flat_rows) {
            return rows_;
        }
        // A kernel that takes any strides still has vector loops only for the dense ones.
        const bool gains = tensor.storage != Storage::planar && i + 1 < count_ &&
                           images_[i].has_odd_pixels() && !invocation_.call.is_on_device() &&
                           !invocation_.op.inputs[i].is_side_input;
        return gains ? Storage::packed : tensor.storage;
    }

    [[nodiscard]] bool run_in_bands(const PrebuiltKernel &kernel,
                                    std::span<const Storage> storages) const {
        Bands bands(kernel.needs.reshape == Reshape::whole_planes ? -1 : halo_);
        for (size_t i = 0; i < count_; ++i) {
            if (images_[i].y.extent != images_[0].y.extent) {
                return false;
            }
            bands.add(images_[i], storages[i], i + 1 == count_);
        }
        if (!bands.are_worthwhile()) {
            return false;
        }
        Call &call = invocation_.call;
        call.announce(kernel.name);
        bands.run(call, [&](std::span<ImageView> images) {
            return run_kernel(call, kernel, images, rows_, values_);
        });
        return true;
    }

    // The first of the kernels that fit best.
    [[nodiscard]] const PrebuiltKernel *choose(const KernelTable &table) const {
        const PrebuiltKernel *chosen = nullptr;
        Fit best = Fit::none;
        for (const PrebuiltKernel &kernel :
             invocation_.call.is_on_device() ? table.on_device : table.on_cpu) {
            if (const Fit fit = takes(kernel) ? fit_of(kernel) : Fit::none; fit > best) {
                chosen = &kernel;
                best = fit;
                if (fit == Fit::best) {
                    break;
                }
            }
        }
        return chosen;
    }

    [[nodiscard]] bool takes(const PrebuiltKernel &kernel) const {
        if (kernel.output != output_ || kernel.tensors.size() != count_) {
            return false;
        }
        for (size_t i = 0; i < count_; ++i) {
            const TensorLayout &tensor = kernel.tensors[i];
            const ElementType type = images_[i].type;
            if (tensor.type != (kernel.needs.moves_bits ? bits_type(type) : type) ||
                (tensor.channels != 0 && tensor.channels != images_[i].c.extent)) {
                return false;
            }
        }
        return values_.hold(kernel.condition) && function_for(kernel, invocation_.call) != nullptr;
    }

    // A kernel for any strides is no better at odd pixels, or at planes beside pixels.
    [[nodiscard]] bool is_worth_packing(const ImageView &image) const {
        const auto has_pixels = [](const ImageView &one) {
            return one.c.extent > 1 && one.channels_are_innermost();
        };
        return !invocation_.call.is_on_device() &&
               (image.has_odd_pixels() ||
                (image.c.extent <= 4 && image.is_stored(Storage::planar) &&
                 (has_pixels(images_[0]) || has_pixels(images_[count_ - 1]))));
    }

    [[nodiscard]] Fit fit_of(const PrebuiltKernel &kernel) const {
        const TensorNeeds &needs = kernel.needs;
        if (needs.reshape == Reshape::flat_rows && has_pixels_ && !values_.hold(kernel.packs_if)) {
            return Fit::none;
        }
        if (needs.pixel != 0 && images_[0].pixel_size(rows_) != needs.pixel) {
            return Fit::none;
        }
        Fit fit = Fit::best;
        bool is_first = true; // Of the tensors whose storage the kernel cares about.
        for (size_t i = 0; i < count_; ++i) {
            const TensorLayout &tensor = kernel.tensors[i];
            const ImageView &image = images_[i];
            if (tensor.lanes > 0) {
                if (!image.holds_vectors(storage_for(kernel, i), tensor.lanes)) {
                    return Fit::none;
                }
                continue;
            }
            const Reshape reshape = needs.reshape_of(tensor);
            const bool is_interleaved = image.channels_are_innermost();
            // Flat rows can become interleaved channels only if they hold whole pixels.
            const bool has_no_pixels = needs.reshape == Reshape::flat_rows
                                           ? rows_ != Storage::packed
                                           : is_first && !is_interleaved;
            if ((reshape == Reshape::whole_planes && !image.has_dense_planes()) ||
                ((tensor.storage == Storage::interleaved ||
                  (tensor.storage == Storage::packed && needs.reshape == Reshape::flat_rows)) &&
                 has_no_pixels)) {
                return Fit::none;
            }
            is_first = is_first && tensor.storage == Storage::any;
            if (reshape != Reshape::flat_rows && !image.is_stored(tensor.storage) &&
                !(tensor.storage == Storage::packed && is_worth_packing(image))) {
                const bool keeps_order = is_interleaved == (tensor.storage != Storage::planar);
                fit = std::min(fit, keeps_order ? Fit::copied : Fit::reordered);
            }
        }
        return needs.is_worth_copies ? Fit::best : fit;
    }

    Invocation &invocation_;
    CallValues values_;
    int output_;
    size_t count_;
    int64_t halo_;
    std::array<ImageView, kMaxInputs + 1> images_;
    bool has_pixels_; // The tensor whose layout the others follow has its channels innermost.
    Storage rows_;    // How the tensors lie for a kernel that takes flat rows.
};

} // namespace

void run_prebuilt(Invocation &invocation, const KernelTable &table) {
    const Operator &op = invocation.op;
    const StripPlace *strip = invocation.strip;
    std::array<TensorType, kMaxInputs> held;
    for (size_t i = 0; i < invocation.inputs.size(); ++i) {
        held[i] = i == 0 && strip != nullptr ? strip->whole_input : type_of(invocation.inputs[i]);
    }
    const InputTypes types(held.data(), invocation.inputs.size());
    if (op.subgraph != nullptr) {
        if (const Subgraph steps = op.subgraph(types, invocation.arguments); !steps.empty()) {
            // Steps on halves would each round.
            computes_halves(invocation) ? run_widened(invocation, table)
                                        : run_subgraph(invocation, steps, table);
            return;
        }
    }
    Traits traits = op.traits(types, invocation.arguments);
    if (strip != nullptr) {
        traits.derived.set("source_top", strip->source_top);
        traits.derived.set("result_top", strip->result_top);
    }
    if (!traits.work.is(0)) {
        invocation.call.set_work(static_cast<double>(traits.work.value()) *
                                 static_cast<double>(invocation.outputs[0].elements()));
    }
    invocation.set_layout(traits.layout ? *traits.layout : layout_of(invocation.arguments));
    for (int output = 0; computes_halves(invocation) && output < std::ssize(invocation.outputs);
         ++output) {
        if (invocation.wants(output) &&
            !OutputCall(invocation, traits, output).is_well_served(table)) {
            run_widened(invocation, table);
            return;
        }
    }
    for (int output = 0; output < std::ssize(invocation.outputs); ++output) {
        if (invocation.wants(output)) {
            OutputCall(invocation, traits, output).run(table);
            invocation.finish_output();
        }
    }
}

} // namespace sylvite
