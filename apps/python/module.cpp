// sylvite._native, which _native.pyi describes.
#include "apps/python/arguments.h"
#include "apps/python/arrays.h"
#include "apps/python/blaming.h"
#include "apps/python/contexts.h"
#include "apps/python/prepared_call.h"
#include "apps/python/xla_call.h"
#include "apps/python/xla_handlers.h"
#include "runtime/dispatch/invoke.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace sylvite::python {
namespace {

using namespace nb::literals; // NOLINT(google-build-using-namespace): for _a.
using Kind = PlanValue::Kind;

using Formulas = std::vector<std::tuple<int64_t, int64_t, int64_t>>;
// A name, a type, and the formula of each extent.
using Port = std::tuple<std::string_view, const char *, std::vector<int64_t>>;
using PartlyKnownType = std::pair<std::string, std::vector<std::optional<int64_t>>>;
using KnownType = std::pair<std::string, std::vector<int64_t>>;

void add_formula(Formulas &formulas, const Formula &formula) {
    formulas.emplace_back(static_cast<int64_t>(formula.kind), formula.a, formula.b);
}

sylvite_context *held_by(const PythonContext *context) {
    return context != nullptr ? context->get() : nullptr;
}

nb::tuple call_operator(const Operator &op, const nb::tuple &given, const nb::dict &values,
                        std::optional<nb::tuple> out, nb::handle allocate,
                        const PythonContext *context) {
    return blaming(op, [&] {
        const Arguments arguments = arguments_of(op, values);
        const Arrays inputs(given, "input");
        if (!out) {
            const OutputTypes types = infer_outputs(op, inputs, arguments);
            std::array<sylvite_shape, kMaxOutputs> shapes{};
            std::ranges::transform(types, shapes.begin(), shape_of);
            out = allocate_each(std::span(shapes).first(op.outputs.size()), allocate);
        }
        require(out->size() == op.outputs.size(), "out has {} arrays, but there are {} results",
                out->size(), op.outputs.size());
        const Arrays outputs(*out, "output");
        {
            const nb::gil_scoped_release unlocked;
            invoke(op, kernels_of(op), held_by(context), inputs, arguments, outputs);
        }
        return *out;
    });
}

// `chosen` has the places of the outputs that `out` and the result hold. The others are null.
nb::tuple call_pipeline(const LoadedPipeline &pipeline, const nb::tuple &given,
                        const nb::dict &values, const std::optional<nb::tuple> &out,
                        nb::handle allocate, const PythonContext *context,
                        const std::optional<std::vector<size_t>> &chosen) {
    const LoadedPipeline::Params params = params_of(values);
    const Arrays inputs(given, "input");
    std::vector<sylvite_shape> shapes =
        out ? std::vector<sylvite_shape>() : pipeline.output_shapes(inputs, params);
    if (chosen && !out) {
        const std::vector<sylvite_shape> all = std::exchange(shapes, {});
        std::ranges::transform(*chosen, std::back_inserter(shapes),
                               [&](size_t place) { return all.at(place); });
    }
    nb::tuple results = out ? *out : allocate_each(shapes, allocate);
    const Arrays outputs(results, "output");
    LoadedPipeline::Described described = outputs;
    std::vector<const DLTensor *> spread;
    if (chosen) {
        require(described.size() == chosen->size(), "out has {} arrays, but there are {} results",
                described.size(), chosen->size());
        spread.resize(pipeline.values(Kind::output).size());
        for (size_t i = 0; i < chosen->size(); ++i) {
            spread.at((*chosen)[i]) = described[i];
        }
        described = spread;
    }
    {
        const nb::gil_scoped_release unlocked;
        pipeline.run_described(held_by(context), inputs, params, described);
    }
    return results;
}

std::pair<Formulas, std::vector<Port>>
shape_rule(const Operator &op, const std::vector<PartlyKnownType> &given, const nb::dict &values) {
    Symbols symbols;
    const OutputTypes types = blaming(op, [&] {
        std::vector<TensorType> inputs;
        for (const auto &[dtype, extents] : given) {
            require(extents.size() <= SYLVITE_MAX_RANK, "a tensor has rank {}, but the most is {}",
                    extents.size(), SYLVITE_MAX_RANK);
            TensorType type{type_named(dtype)};
            for (const std::optional<int64_t> &extent : extents) {
                const Formula unknown{Formula::Kind::extent, std::ssize(inputs), type.rank};
                type.extents.at(type.rank++) =
                    extent ? Size(*extent) : Size(symbols.intern(unknown, "?"));
            }
            inputs.push_back(type);
        }
        return op.infer(inputs, arguments_of(op, values));
    });
    std::vector<Port> outputs;
    for (size_t i = 0; i < op.outputs.size(); ++i) {
        std::vector<int64_t> extents;
        for (const Size &extent : types.at(i).shape()) {
            extents.push_back(extent.formula(symbols));
        }
        outputs.emplace_back(op.outputs[i].name, dtype_name(types.at(i).type), extents);
    }
    Formulas formulas;
    for (const Symbol &symbol : symbols.all()) {
        add_formula(formulas, symbol.formula);
    }
    return {formulas, outputs};
}

std::vector<Port> ports_of(const LoadedPipeline &pipeline, Kind kind) {
    std::vector<Port> ports;
    for (const PlanValue &value : pipeline.values(kind)) {
        ports.emplace_back(
            pipeline.plan()[value.name], dtype_name(value.element()),
            std::vector<int64_t>(value.extents.begin(), value.extents.begin() + value.rank));
    }
    return ports;
}

// Makes every check of a pipeline's inputs and sizes that needs no data.
void check_types(const LoadedPipeline &pipeline, std::vector<KnownType> given,
                 const nb::dict &values) {
    std::vector<DLTensor> tensors;
    tensors.reserve(given.size());
    std::vector<const DLTensor *> inputs;
    for (auto &[dtype, extents] : given) {
        tensors.push_back({nullptr, DLDevice{kDLCPU, 0}, static_cast<int>(extents.size()),
                           dtype_of(type_named(dtype)), extents.data(), nullptr, 0});
        inputs.push_back(&tensors.back());
    }
    std::ignore = pipeline.output_shapes(inputs, params_of(values));
}

void bind_xla(nb::module_ &module) {
    module.def("xla_handlers", [] {
        nb::dict handlers;
        handlers["cpu"] = nb::capsule(reinterpret_cast<void *>(xla::handle_on_cpu));
        handlers["CUDA"] = nb::capsule(reinterpret_cast<void *>(xla::handle_on_cuda));
        return handlers;
    });
    module.def("keep_for_xla", [](const std::string &key, int device, const LoadedPipeline &kept) {
        xla::keep_pipeline(key, static_cast<DLDeviceType>(device), kept);
    });
}

void bind_gradient_rule(nb::module_ &module) {
    module.attr("UPSTREAM") = kUpstream;
    nb::class_<GradientCall>(module, "GradientCall")
        .def_ro("op", &GradientCall::op)
        .def_ro("operands", &GradientCall::operands)
        .def_ro("with_respect_to", &GradientCall::with_respect_to)
        .def_ro("renamed", &GradientCall::renamed)
        .def_ro("words", &GradientCall::words);
    nb::class_<GradientRule>(module, "GradientRule")
        .def_ro("calls", &GradientRule::calls)
        .def_ro("squaring_flag", &GradientRule::squaring_flag)
        .def_ro("coordinates", &GradientRule::coordinates);
}

void bind_operator(nb::module_ &module) {
    module.def(
        "catalogue", [] { return std::vector(catalogue().begin(), catalogue().end()); },
        nb::rv_policy::reference);
    module.def(
        "find_operator",
        [](std::string_view name) {
            const Operator *op = find_operator(name);
            require(op != nullptr, "there is no operator called {}", name);
            return op;
        },
        nb::rv_policy::reference);
    nb::class_<Operator>(module, "Operator")
        .def("__call__", call_operator, "inputs"_a, "values"_a, "out"_a.none(), "allocate"_a,
             "context"_a.none())
        .def("shape_rule", shape_rule)
        .def_ro("name", &Operator::name)
        .def_ro("gradient", &Operator::gradient)
        .def_prop_ro("result_count", [](const Operator &op) { return op.outputs.size(); })
        .def_prop_ro(
            "required_inputs",
            [](const Operator &op) {
                nb::dict types;
                for (const Input &input : std::span(op.inputs).first(op.required_inputs())) {
                    std::vector<std::string_view> names;
                    std::ranges::transform(input.types, std::back_inserter(names), dtype_name);
                    types[nb::cast(input.name)] = names;
                }
                return types;
            })
        .def_prop_ro("parameters", [](const Operator &op) {
            nb::dict kinds;
            for (const Parameter &parameter : op.parameters) {
                kinds[nb::cast(parameter.name)] = static_cast<int>(parameter.kind);
            }
            return kinds;
        });
}

void bind_pipeline(nb::module_ &module) {
    using Loaded = const LoadedPipeline &;
    nb::class_<LoadedPipeline>(module, "Library")
        .def(nb::init<const std::filesystem::path &, const std::string &>())
        .def("__call__", call_pipeline, "inputs"_a, "values"_a, "out"_a.none(), "allocate"_a,
             "context"_a.none(), "chosen"_a = nb::none())
        .def("check",
             [](Loaded self, const nb::tuple &given, const nb::dict &values) {
                 std::ignore = self.output_shapes(Arrays(given, "input"), params_of(values));
             })
        .def("check_types", check_types)
        .def_prop_ro("refusals",
                     [](Loaded self) {
                         std::vector<std::string_view> causes;
                         for (const PlanValue &value : self.values(Kind::output)) {
                             causes.push_back(self.plan()[value.refusal]);
                         }
                         return causes;
                     })
        .def_prop_ro("halo", [](Loaded self) { return self.plan().halo; })
        .def_prop_ro("inputs", [](Loaded self) { return ports_of(self, Kind::input); })
        .def_prop_ro("outputs", [](Loaded self) { return ports_of(self, Kind::output); })
        .def_prop_ro("params",
                     [](Loaded self) {
                         nb::dict defaults;
                         for (const PlanValue &value : self.values(Kind::param)) {
                             defaults[nb::cast(self.plan()[value.name])] = value.fallback;
                         }
                         return defaults;
                     })
        .def_prop_ro("sizes",
                     [](Loaded self) {
                         std::vector<std::string_view> names;
                         for (const PlanValue &value : self.values(Kind::param)) {
                             if (value.is_size != 0) {
                                 names.push_back(self.plan()[value.name]);
                             }
                         }
                         return names;
                     })
        .def_prop_ro("formulas", [](Loaded self) {
            Formulas formulas;
            for (const Formula &formula : self.plan()[self.plan().formulas]) {
                add_formula(formulas, formula);
            }
            return formulas;
        });
}

void raise_in_python(const std::exception_ptr &thrown, void * /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const Error &error) {
        if (restore_allocators_exception()) {
            return;
        }
        PyErr_Format(error.status() <= SYLVITE_UNSUPPORTED     ? PyExc_ValueError
                     : error.status() == SYLVITE_OUT_OF_MEMORY ? PyExc_MemoryError
                                                               : PyExc_RuntimeError,
                     "%s", error.what());
    }
}

void bind(nb::module_ &module) {
    // Operators and contexts are meant to last as long as the process.
    nb::set_leak_warnings(false);
    nb::register_exception_translator(raise_in_python);
    module.attr("version") = sylvite_version();
    module.def("set_threads",
               [](int count) { check(sylvite_context_set_threads(nullptr, count)); });
    nb::class_<PythonContext>(module, "Context")
        .def(nb::init())
        .def("set_threads", &Context::set_threads)
        .def("synchronize", &Context::synchronize, nb::call_guard<nb::gil_scoped_release>())
        .def("allocate_with", &PythonContext::allocate_with, "allocate"_a, "deallocate"_a,
             "serves_captures"_a)
        .def("set_cuda_stream", [](const PythonContext &context, int device, uintptr_t stream) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has a stream only as a number.
            context.set_device({kDLCUDA, device}, reinterpret_cast<void *>(stream));
        });
    bind_gradient_rule(module);
    bind_operator(module);
    bind_pipeline(module);
    bind_prepared_call(module);
    bind_xla(module);
}

} // namespace
} // namespace sylvite::python

NB_MODULE(_native, module) {
    sylvite::python::bind(module);
}
