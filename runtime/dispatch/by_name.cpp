#include "runtime/dispatch/by_name.h"

#include "runtime/dispatch/invoke.h"

#include <algorithm>

namespace sylvite {
namespace {

class TensorList {
public:
    explicit TensorList(std::span<const Tensor> tensors) : count_(tensors.size()) {
        for (size_t i = 0; i < count_; ++i) {
            tensors_.at(i) = tensors[i];
            pointers_[i] = &tensors_[i];
        }
    }

    operator Tensors() const { return {pointers_.data(), count_}; }

private:
    size_t count_;
    std::array<DLTensor, kMaxInputs> tensors_{};
    std::array<const DLTensor *, kMaxInputs> pointers_{};
};

} // namespace

const KernelTable &kernels_of(const Operator &op) {
    static constexpr std::array kTables{
#define SYLVITE_OPERATOR(name) &prebuilt::name,
#define SYLVITE_INTERNAL_OPERATOR(name) SYLVITE_OPERATOR(name)
#include "runtime/catalogue/operators.def"
#undef SYLVITE_INTERNAL_OPERATOR
#undef SYLVITE_OPERATOR
    };
    const std::span<const Operator *const> operators = every_operator();
    return *kTables.at(std::ranges::find(operators, &op) - operators.begin());
}

std::vector<Tensor> allocate_outputs(const Operator &op, std::span<const Tensor> inputs,
                                     const Arguments &arguments, sylvite_context *holder) {
    const OutputTypes types = infer_outputs(op, TensorList(inputs), arguments);
    std::vector<Tensor> outputs;
    outputs.reserve(op.outputs.size());
    for (size_t i = 0; i < op.outputs.size(); ++i) {
        const sylvite_shape shape = shape_of(types[i]);
        outputs.push_back(holder != nullptr ? Tensor(holder, shape) : Tensor(shape));
    }
    return outputs;
}

void apply_into(const Operator &op, sylvite_context *context, std::span<const Tensor> inputs,
                const Arguments &arguments, std::span<const Tensor> outputs,
                const KernelTable *kernels) {
    invoke(op, kernels != nullptr ? *kernels : kernels_of(op), context, TensorList(inputs),
           arguments, TensorList(outputs));
}

} // namespace sylvite
