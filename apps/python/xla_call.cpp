#include "apps/python/xla_call.h"

#include "apps/python/blaming.h"
#include "runtime/dispatch/invoke.h"

#include <cmath>
#include <iterator>
#include <mutex>
#include <numeric>
#include <sstream>
#include <utility>

namespace sylvite::xla {
namespace {

using Extents = std::span<const int64_t>;

constexpr std::string_view kValuePrefix = "value.";

// In the order of ElementType.
constexpr std::array kTypes{Type::u8,  Type::s8,  Type::u16,  Type::s16, Type::u32,
                            Type::s32, Type::u64, Type::s64,  Type::f16, Type::bf16,
                            Type::f32, Type::f64, Type::pred, Type::c64};

ElementType element_of(const Buffer &buffer) {
    const auto *const found = std::ranges::find(kTypes, buffer.type);
    require_supported(found != kTypes.end(), "there are no tensors of XLA's type {}",
                      static_cast<int>(buffer.type));
    return static_cast<ElementType>(found - kTypes.begin());
}

int64_t product(Extents extents) {
    return std::accumulate(extents.begin(), extents.end(), int64_t{1}, std::multiplies());
}

struct Attribute {
    std::string_view name;
    int kind;
    const void *value;

    [[nodiscard]] std::string_view text() const {
        require(kind == kStringAttribute, "the attribute {} must be a string", name);
        const auto &text = *static_cast<const Text *>(value);
        return {text.data, text.length};
    }

    [[nodiscard]] double number() const {
        const auto *scalar = static_cast<const Scalar *>(value);
        require(kind == kScalarAttribute && scalar->type == Type::f64,
                "the attribute {} must be an f64", name);
        return *static_cast<const double *>(scalar->data);
    }

    [[nodiscard]] std::span<const double> numbers() const {
        const auto *array = static_cast<const Array *>(value);
        require(kind == kArrayAttribute && array->type == Type::f64,
                "the attribute {} must be an array of f64", name);
        return {static_cast<const double *>(array->data), array->length};
    }
};

// The attributes of a call, and the axes that vmap has added to it.
class Description {
public:
    explicit Description(const Frame &frame)
        : operands(frame.operands.buffers, frame.operands.count),
          results(frame.results.buffers, frame.results.count) {
        const Attributes &all = frame.attributes;
        for (int64_t i = 0; i < all.count; ++i) {
            const std::string_view name(all.names[i]->data, all.names[i]->length);
            if (name.starts_with(kValuePrefix)) {
                values.push_back({name.substr(kValuePrefix.size()), all.kinds[i], all.values[i]});
            } else {
                others_.push_back({name, all.kinds[i], all.values[i]});
            }
        }
        const double rank = (*this)["rank"].number();
        require(!results.empty() && rank >= 0 && rank <= static_cast<double>(results[0]->rank),
                "the call has no result of rank {}", rank);
        mapped = {results[0]->extents, static_cast<size_t>(results[0]->rank - std::lround(rank))};
        for (const auto buffers : {operands, results}) {
            for (const Buffer *buffer : buffers) {
                require(
                    std::cmp_greater_equal(buffer->rank, mapped.size()) &&
                        std::equal(mapped.begin(), mapped.end(), buffer->extents,
                                   [](int64_t all, int64_t own) { return own == all || own == 1; }),
                    "a buffer does not start with the mapped axes {}", mapped);
            }
        }
    }

    [[nodiscard]] bool has(std::string_view name) const {
        return std::ranges::count(others_, name, &Attribute::name) > 0;
    }

    const Attribute &operator[](std::string_view name) const {
        require(has(name), "the call has no attribute called {}", name);
        return *std::ranges::find(others_, name, &Attribute::name);
    }

    // The extents that the function sees, after the mapped ones.
    [[nodiscard]] Extents shape(const Buffer &buffer) const {
        return Extents(buffer.extents, buffer.rank).subspan(mapped.size());
    }

    // The buffer's part of the mapped call numbered `index`, in C order.
    [[nodiscard]] Tensor slice(const Buffer &buffer, int64_t index) const {
        const ElementType type = element_of(buffer);
        const Extents own = shape(buffer);
        int64_t step = product(own) * size_of(type);
        const auto *data = static_cast<const std::byte *>(buffer.data);
        for (size_t axis = mapped.size(); axis-- > 0;) {
            data += buffer.extents[axis] > 1 ? index % mapped[axis] * step : 0;
            index /= mapped[axis];
            step *= buffer.extents[axis];
        }
        return Tensor::view(dtype_of(type), data, {own.begin(), own.end()});
    }

    std::span<const Buffer *const> operands, results;
    Extents mapped;
    std::vector<Attribute> values;

private:
    std::vector<Attribute> others_;
};

DLTensor placed_on(DLDevice device, const Tensor &tensor) {
    DLTensor described = tensor;
    described.device = device;
    return described;
}

// The inputs or the outputs of one run, with a null for each that is not passed.
class Passed {
public:
    template <typename ToTensor>
    Passed(std::string_view mask, std::span<const Buffer *const> buffers, DLDevice device,
           const ToTensor &to_tensor) {
        require(std::cmp_equal(std::ranges::count(mask, '1'), buffers.size()),
                "the call has {} buffers for the tensors {}", buffers.size(), mask);
        tensors_.reserve(buffers.size());
        described_.reserve(buffers.size());
        for (const char is_passed : mask) {
            if (is_passed == '1') {
                tensors_.push_back(to_tensor(*buffers[tensors_.size()]));
                described_.push_back(placed_on(device, tensors_.back()));
            }
            pointers_.push_back(is_passed == '1' ? &described_.back() : nullptr);
        }
    }
    Passed(const Passed &) = delete;
    Passed &operator=(const Passed &) = delete;

    operator Tensors() const { return pointers_; }

private:
    std::vector<Tensor> tensors_;
    std::vector<DLTensor> described_;
    std::vector<const DLTensor *> pointers_;
};

Value value_of(const Parameter &parameter, const Attribute &given) {
    if (given.kind == kScalarAttribute) {
        return parameter.filled_with(given.number());
    }
    if (given.kind == kStringAttribute && parameter.choices != nullptr) {
        const std::vector<std::string_view> &words = parameter.choices->words;
        const auto found = std::ranges::find(words, given.text());
        require(found != words.end(), "{} cannot be {}", parameter.name, given.text());
        return Value::of_word(static_cast<int>(found - words.begin()));
    }
    const std::span<const double> numbers = given.numbers();
    return parameter.kind == Parameter::Kind::reals
               ? Value::of_reals(numbers)
               : Value::of_list(std::vector<int64_t>(numbers.begin(), numbers.end()));
}

bool gives_shapes_of(const Operator &op, Tensors inputs, const Arguments &arguments,
                     Tensors outputs) try {
    const OutputTypes types = infer_outputs(op, inputs, arguments);
    for (size_t i = 0; i < outputs.size(); ++i) {
        const sylvite_shape wanted = shape_of(types.at(i));
        if (outputs[i] != nullptr &&
            !std::ranges::equal(Extents(wanted.shape, wanted.ndim),
                                Extents(outputs[i]->shape, outputs[i]->ndim))) {
            return false;
        }
    }
    return true;
} catch (const Error &) {
    return false;
}

// An operator that gives one result for each image of a batch can take the mapped axes as part of
// that batch, in one run. This returns false, having done nothing, for any other call.
bool run_as_one_batch(const Description &call, const Operator &op, const Arguments &arguments,
                      sylvite_context *context) {
    const int64_t count = product(call.mapped);
    const Extents first = call.operands.empty() ? Extents() : call.shape(*call.operands[0]);
    const bool has_batch = first.size() == 4;
    const auto joins = [&](const Buffer *buffer) {
        const Extents own = call.shape(*buffer);
        return std::equal(call.mapped.begin(), call.mapped.end(), buffer->extents) &&
               (!has_batch || (!own.empty() && own[0] == first[0]));
    };
    if (count < 2 || (!has_batch && first.size() != 3) ||
        !std::ranges::all_of(call.operands, joins) || !std::ranges::all_of(call.results, joins)) {
        return false;
    }
    const auto joined = [&](const Buffer &buffer) {
        std::vector<int64_t> shape{has_batch ? count * first[0] : count};
        std::ranges::copy(call.shape(buffer).subspan(has_batch ? 1 : 0), std::back_inserter(shape));
        return Tensor::view(dtype_of(element_of(buffer)), buffer.data, std::move(shape));
    };
    const DLDevice device = sylvite_context_device(context);
    const Passed inputs(call["inputs"].text(), call.operands, device, joined);
    const Passed outputs(call["outputs"].text(), call.results, device, joined);
    if (!gives_shapes_of(op, inputs, arguments, outputs)) {
        return false;
    }
    invoke(op, kernels_of(op), context, inputs, arguments, outputs);
    return true;
}

// Calls run(index, inputs, outputs) at each place along the mapped axes, or once if there are none.
template <typename Run>
void for_each_slice(const Description &call, size_t input_count, DLDevice device, const Run &run) {
    for (int64_t index = 0; index < product(call.mapped); ++index) {
        const auto sliced = [&](const Buffer &buffer) { return call.slice(buffer, index); };
        run(index, Passed(call["inputs"].text(), call.operands.first(input_count), device, sliced),
            Passed(call["outputs"].text(), call.results, device, sliced));
    }
}

void run_operator(const Description &call, sylvite_context *context) {
    const std::string_view name = call["operator"].text();
    const Operator *op = find_operator(name);
    require(op != nullptr, "there is no operator called {}", name);
    blaming(*op, [&] {
        require(call["inputs"].text().size() <= op->inputs.size() &&
                    call["outputs"].text().size() == op->outputs.size(),
                "the call has the wrong number of tensors");
        Arguments arguments(op->parameters);
        for (const Attribute &given : call.values) {
            const size_t index = arguments.index_of(given.name);
            arguments.set(index, value_of(op->parameters[index], given));
        }
        if (!run_as_one_batch(call, *op, arguments, context)) {
            for_each_slice(call, call.operands.size(), sylvite_context_device(context),
                           [&](int64_t, Tensors inputs, Tensors outputs) {
                               invoke(*op, kernels_of(*op), context, inputs, arguments, outputs);
                           });
        }
    });
}

struct KeptPipelines {
    std::mutex mutex;
    std::map<std::pair<std::string, DLDeviceType>, LoadedPipeline> by_key;
};

// It is never destroyed, as XLA's threads may outlive main.
KeptPipelines &kept_pipelines() {
    static auto *const kept = new KeptPipelines;
    return *kept;
}

const LoadedPipeline &kept_pipeline(std::string_view key, DLDeviceType device) {
    KeptPipelines &kept = kept_pipelines();
    const std::scoped_lock lock(kept.mutex);
    const auto found = kept.by_key.find({std::string(key), device});
    require(found != kept.by_key.end(),
            "the computation calls a pipeline that this process has not traced for this device");
    return found->second;
}

// A kernel takes a param by value, so on a device this waits for the work that computes it.
double read_param(const Tensor &scalar, ElementType type, sylvite_context *context) {
    const DLTensor from = placed_on(sylvite_context_device(context), scalar);
    require(from.ndim == 0, "a param has rank {}, but must be a number", from.ndim);
    uint64_t bits = 0;
    DLTensor to{&bits, {kDLCPU, 0}, 0, from.dtype, nullptr, nullptr, 0};
    check(sylvite_tensor_copy(context, &from, &to));
    return decode(&bits, type);
}

void run_pipeline(const Description &call, sylvite_context *context) {
    const DLDevice device = sylvite_context_device(context);
    const LoadedPipeline &pipeline = kept_pipeline(call["pipeline"].text(), device.device_type);
    LoadedPipeline::Params params;
    for (const Attribute &given : call.values) {
        params[std::string(given.name)] = given.number();
    }
    std::istringstream words{std::string(call["params"].text())};
    const std::vector<std::string> names(std::istream_iterator<std::string>(words), {});
    require(names.size() <= call.operands.size(), "the call has fewer operands than params");
    const size_t input_count = call.operands.size() - names.size();
    for_each_slice(call, input_count, device, [&](int64_t index, Tensors inputs, Tensors outputs) {
        for (size_t i = 0; i < names.size(); ++i) {
            const Buffer &buffer = *call.operands[input_count + i];
            params[names[i]] = read_param(call.slice(buffer, index), element_of(buffer), context);
        }
        pipeline.run_described(context, inputs, params, outputs);
    });
}

} // namespace

void keep_pipeline(const std::string &key, DLDeviceType device, const LoadedPipeline &pipeline) {
    KeptPipelines &kept = kept_pipelines();
    const std::scoped_lock lock(kept.mutex);
    kept.by_key.try_emplace({key, device}, pipeline);
}

void run_call(const Frame &frame, sylvite_context *context) {
    const Description call(frame);
    if (call.has("operator")) {
        run_operator(call, context);
    } else {
        run_pipeline(call, context);
    }
}

} // namespace sylvite::xla
