// Any operator with any arguments and shapes. A call that is accepted and small is also run, on
// memory between unmapped pages, since sanitizers cannot see into a kernel.
#include "runtime/dispatch/by_name.h"
#include "runtime/dispatch/invoke.h"
#include "tests/fuzz/outcome.h"
#include "tests/support/calls.h"
#include "tests/support/guarded_scratch.h"

#include <cmath>

namespace sylvite::test {
namespace {

constexpr double kMostElements = 20000;
// A filter's time counts the border of each plane, and any number may be a radius up to this one.
constexpr double kWidestBorder = 1024;
constexpr double kMostBorderedElements = 1e8;

// Deals out the input a byte at a time, and then zeros.
class Choices {
public:
    explicit Choices(std::span<const uint8_t> bytes) : bytes_(bytes) {}

    size_t below(size_t count) { return next_ < bytes_.size() ? bytes_[next_++] % count : 0; }

    template <typename T>
    T pick(std::initializer_list<T> values) {
        return values.begin()[below(values.size())];
    }

    int64_t extent() {
        const auto small = static_cast<int64_t>(below(70));
        return pick<int64_t>({small % 4 + 1, small % 4 + 1, small, small, small * 9,
                              (int64_t{1} << small % 63) - small % 2, -small});
    }

    double number(const Parameter &parameter) {
        const auto small = static_cast<double>(below(40));
        const auto chosen =
            pick<double>({small, small, small / 16, -small / 4, std::exp2(small),
                          std::exp2(-9 * small), parameter.minimum, parameter.maximum - small,
                          pick<double>({NAN, HUGE_VAL, -HUGE_VAL, 1e300})});
        border_ = std::fmin(std::fmax(border_, chosen), kWidestBorder);
        return chosen;
    }

    [[nodiscard]] double most_elements() const {
        return std::min(kMostElements, kMostBorderedElements / (border_ * border_));
    }

    Value value(const Parameter &parameter) {
        using Kind = Parameter::Kind;
        if (parameter.choices != nullptr && (parameter.kind == Kind::choice || below(2) == 0)) {
            return Value::of_word(static_cast<int>(below(8)) - 1);
        }
        if (parameter.length == 0) {
            return Value::of_number(number(parameter));
        }
        if (parameter.kind == Kind::reals || parameter.kind == Kind::matrix) {
            const size_t rows = below(4) + 1;
            std::vector<double> reals(rows * (below(5) + 1));
            std::ranges::generate(reals, [&] { return number(parameter); });
            return Value::of_reals(reals, rows);
        }
        std::vector<int64_t> entries(pick({parameter.length, below(Value::kMaxLength + 1)}));
        std::ranges::generate(entries, [&] {
            return static_cast<int64_t>(std::fmax(std::fmin(number(parameter), 0x1p53), -0x1p53));
        });
        return Value::of_list(entries);
    }

private:
    std::span<const uint8_t> bytes_;
    size_t next_ = 0;
    double border_ = 1;
};

struct Described {
    ElementType type;
    std::vector<int64_t> shape;

    [[nodiscard]] double size() const {
        double elements = 1;
        std::ranges::for_each(shape, [&](int64_t extent) { elements *= std::fmax(extent, 1); });
        return elements;
    }
};

std::vector<Described> outputs_for(const Operator &op, std::vector<Described> inputs,
                                   const Arguments &arguments) {
    std::array<DLTensor, kMaxInputs> tensors{};
    std::vector<const DLTensor *> pointers;
    for (auto &[type, shape] : inputs) {
        pointers.push_back(&(tensors.at(pointers.size()) = {.ndim = static_cast<int>(shape.size()),
                                                            .dtype = dtype_of(type),
                                                            .shape = shape.data()}));
    }
    const OutputTypes types = infer_outputs(op, pointers, arguments);
    std::vector<Described> outputs;
    for (const TensorType &type : std::span(types).first(op.outputs.size())) {
        const sylvite_shape shape = shape_of(type);
        outputs.push_back({type.type, {shape.shape, shape.shape + shape.ndim}});
    }
    return outputs;
}

// Later inputs mostly resemble the first, or the forward result, as operators ask.
std::vector<Described> inputs_for(const Operator &op, const Arguments &arguments,
                                  Choices &choices) {
    std::vector<Described> inputs;
    const size_t count = choices.pick({op.required_inputs(), op.inputs.size()});
    for (const Input &input : std::span(op.inputs).first(count)) {
        Described next{.shape = std::vector<int64_t>(choices.pick({4, 4, 3, 2, 1, 5}))};
        next.type = input.types.empty() ? choices.pick({u8, i16, f32, f64})
                                        : input.types[choices.below(input.types.size())];
        std::ranges::generate(next.shape, [&] { return choices.extent(); });
        const size_t likeness = inputs.empty() ? 0 : choices.below(4);
        const Operator *forward = find_operator(op.name.substr(0, op.name.rfind("_grad")));
        if (likeness == 3 && forward != &op && inputs.size() == forward->inputs.size()) {
            next = outputs_for(*forward, inputs, arguments).front();
        } else if (likeness > 0) {
            next.shape = inputs.front().shape;
            if (likeness == 2) {
                next.shape[choices.below(next.shape.size())] = choices.extent();
            }
        }
        inputs.push_back(next);
    }
    return inputs;
}

void call(Choices choices) {
    const Operator &op = *catalogue()[choices.below(catalogue().size())];
    Arguments arguments(op.parameters);
    std::string text = message("{}(", op.name);
    for (size_t i = 0; i < op.parameters.size(); ++i) {
        if (const Parameter &parameter = op.parameters[i];
            parameter.required || choices.below(2) == 1) {
            arguments.set(i, choices.value(parameter));
            text += message("{}={}, ", parameter.name, parameter.spell(arguments[parameter.name]));
        }
    }
    std::vector<Described> tensors = inputs_for(op, arguments, choices);
    const size_t inputs = tensors.size();
    std::ranges::copy(outputs_for(op, tensors, arguments), std::back_inserter(tensors));
    if (std::ranges::max(tensors, {}, &Described::size).size() > choices.most_elements()) {
        return;
    }
    Random random(choices.below(256));
    std::vector<GuardedTensor> memory;
    Tensors views;
    for (const auto &[type, shape] : tensors) {
        const Tensor &view =
            views.emplace_back(memory.emplace_back(type, shape, random, random.one_in(3)).tensor());
        text += message(" {}", type_of(view));
        // Otherwise it is all NaN, or the integer of all ones.
        if (view.size() > 0 && !random.one_in(4)) {
            std::vector<double> values(view.size());
            std::ranges::generate(values, [&] { return random.between(1, 3); });
            assign(view, values);
        }
    }
    if (std::getenv("SYLVITE_DEBUG") != nullptr) {
        std::puts(text.c_str());
        std::fflush(stdout);
    }
    const Context context = context_with_guarded_scratch();
    context.set_simd(random.pick(simd_levels()));
    apply_into(op, context, std::span(views).first(inputs), arguments,
               std::span(views).subspan(inputs));
}

} // namespace
} // namespace sylvite::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    using namespace sylvite::test;
    return accept_or_refuse([&] { call(sylvite::test::Choices({data, size})); });
}
