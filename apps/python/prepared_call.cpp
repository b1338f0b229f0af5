// Reading the arguments and importing the arrays take longer than the kernels of a small call. A
// PreparedCall does both once, and is then given only the tensors' addresses.
#include "apps/python/prepared_call.h"

#include "apps/python/arguments.h"
#include "apps/python/arrays.h"
#include "apps/python/blaming.h"
#include "apps/python/contexts.h"
#include "runtime/dispatch/invoke.h"

#include <nanobind/stl/vector.h>

namespace sylvite::python {
namespace {

class PreparedCall {
public:
    PreparedCall(const Operator &op, const nb::tuple &inputs, const nb::dict &values,
                 const nb::tuple &outputs)
        : PreparedCall(inputs, outputs) {
        run_ = [&op, &kernels = kernels_of(op), arguments = arguments_of(op, values)](
                   sylvite_context *context, Tensors given, Tensors results) {
            blaming(op, [&] { invoke(op, kernels, context, given, arguments, results); });
        };
    }

    // The copy of `pipeline` keeps its library loaded.
    PreparedCall(const LoadedPipeline &pipeline, const nb::tuple &inputs, const nb::dict &values,
                 const nb::tuple &outputs)
        : PreparedCall(inputs, outputs) {
        run_ = [pipeline, params = params_of(values)](sylvite_context *context, Tensors given,
                                                      Tensors results) {
            pipeline.run_described(context, given, params, results);
        };
    }

    // Threads may share one, so each call has descriptions of its own.
    void operator()(const PythonContext &context, const std::vector<uintptr_t> &addresses) const {
        require(addresses.size() == layouts_.size(), "there are {} addresses for {} tensors",
                addresses.size(), layouts_.size());
        std::vector<DLTensor> tensors(layouts_.size());
        std::vector<const DLTensor *> pointers(count_);
        for (size_t i = 0; i < layouts_.size(); ++i) {
            const MemoryLayout &layout = layouts_[i];
            // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has an address only as a number.
            tensors[i] = {reinterpret_cast<void *>(addresses[i]),
                          layout.device,
                          static_cast<int>(layout.shape.size()),
                          layout.dtype,
                          const_cast<int64_t *>(layout.shape.data()),
                          const_cast<int64_t *>(layout.strides.data()),
                          0};
            pointers[layout.place] = &tensors[i];
        }
        const Tensors all = pointers;
        const nb::gil_scoped_release unlocked;
        run_(context.get(), all.first(input_count_), all.subspan(input_count_));
    }

private:
    struct MemoryLayout {
        size_t place; // It counts the inputs and then the outputs, null ones included.
        DLDevice device;
        DLDataType dtype;
        std::vector<int64_t> shape, strides;
    };

    PreparedCall(const nb::tuple &inputs, const nb::tuple &outputs) : input_count_(inputs.size()) {
        describe(Arrays(inputs, "input"));
        describe(Arrays(outputs, "output"));
    }

    void describe(Tensors tensors) {
        for (const DLTensor *tensor : tensors) {
            if (tensor != nullptr) {
                layouts_.push_back({count_,
                                    tensor->device,
                                    tensor->dtype,
                                    {tensor->shape, tensor->shape + tensor->ndim},
                                    {tensor->strides, tensor->strides + tensor->ndim}});
            }
            ++count_;
        }
    }

    size_t input_count_;
    size_t count_ = 0;
    std::vector<MemoryLayout> layouts_;
    std::function<void(sylvite_context *, Tensors, Tensors)> run_;
};

} // namespace

void bind_prepared_call(nb::module_ &module) {
    using Tuple = const nb::tuple &;
    nb::class_<PreparedCall>(module, "PreparedCall")
        .def(nb::init<const Operator &, Tuple, const nb::dict &, Tuple>())
        .def(nb::init<const LoadedPipeline &, Tuple, const nb::dict &, Tuple>())
        .def("run", &PreparedCall::operator());
}

} // namespace sylvite::python
