#include "tests/support/random_call.h"

#include "runtime/catalogue/description/image_type.h"
#include "runtime/dispatch/by_name.h"

#include <cmath>
#include <numeric>

namespace sylvite::test {
namespace {

using Kind = Parameter::Kind;

constexpr int kMaxDraws = 20000;

bool has_parameter(const Operator &op, std::string_view name) {
    return std::ranges::count(op.parameters, name, &Parameter::name) > 0;
}

int64_t elements_of(const TensorType &type) {
    const std::vector<int64_t> shape = shape_vector(type);
    return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

// The type of dy is that of the result of the operator whose gradient this call computes.
std::optional<TensorType> upstream_type(const RandomCall &call) {
    for (const Operator *forward : catalogue()) {
        const auto &calls = forward->gradient.calls;
        const auto found = std::ranges::find(calls, call.op->name, &GradientCall::op);
        if (found == calls.end()) {
            continue;
        }
        std::vector<TensorType> inputs;
        for (const Input &input : forward->inputs) {
            const size_t i =
                std::ranges::find(found->operands, input.name) - found->operands.begin();
            inputs.push_back(call.inputs[i < call.inputs.size() ? i : 0]);
        }
        return forward->infer(inputs, shared_arguments(*call.op, call.arguments, *forward))[0];
    }
    return std::nullopt;
}

class Drawer {
public:
    Drawer(const Operator &op, Random &random, const CallWishes &wishes)
        : op_(op), random_(random), wishes_(wishes), call_{&op, Arguments(op.parameters)} {}

    // Throws if the operator refuses the call.
    RandomCall draw() {
        for (size_t i = 0; i < op_.parameters.size(); ++i) {
            call_.arguments.set(i, value_for(op_.parameters[i]));
        }
        const ImageType first = first_image();
        call_.inputs.push_back(first.tensor());
        const size_t count = !wishes_.types.empty() && wishes_.types.size() >= op_.required_inputs()
                                 ? std::min(wishes_.types.size(), op_.inputs.size())
                                 : random_.pick({op_.required_inputs(), op_.inputs.size()});
        while (call_.inputs.size() < count) {
            call_.inputs.push_back(next_input(first));
        }
        call_.outputs = op_.infer(call_.inputs, call_.arguments);
        return call_;
    }

private:
    bool goes_large() { return wishes_.may_be_large && random_.one_in(3); }

    int64_t whole_number(const Parameter &parameter) {
        const int number = !wishes_.numbers.empty() && random_.one_in(2)
                               ? random_.pick(wishes_.numbers)
                           : goes_large() ? random_.pick({0, 4, 5, 6, 8, 12, 18, 36, 70})
                                          : random_.pick({0, 1, 1, 2, 2, 3});
        return static_cast<int64_t>(
            std::clamp<double>(number, parameter.minimum, parameter.maximum));
    }

    // Powers of two keep products and inverses exact, so that devices agree even at a tie.
    double real_number() { return random_.pick({0.25, 0.5, 1.0, 2.0}); }

    Value list_for(const Parameter &parameter) {
        std::vector<int64_t> entries(parameter.length, whole_number(parameter));
        if (random_.one_in(2)) {
            std::ranges::generate(entries, [&] { return whole_number(parameter); });
        }
        return Value::of_list(entries);
    }

    Value many_weights(int rows, int columns) {
        std::vector<double> reals(static_cast<size_t>(rows) * columns);
        std::ranges::generate(reals, [&] { return real_number() / (rows * columns); });
        reals.back() *= random_.between(0, 1);
        return Value::of_reals(reals, rows);
    }

    // A matrix is usually triangular, and so has an exact inverse. A list may end in a zero.
    Value reals_for(const Parameter &parameter) {
        if (wishes_.has_many_weights) {
            return parameter.kind == Kind::matrix ? many_weights(random_.pick({7, 13}), 9)
                                                  : many_weights(1, 27);
        }
        const int rows = parameter.kind == Kind::matrix ? random_.between(2, 3) : 1;
        const int columns = rows > 1 ? 3 : random_.between(1, 3);
        const bool is_full = goes_large();
        std::vector<double> reals(static_cast<size_t>(rows) * columns);
        for (int i = 0; i < rows * columns; ++i) {
            reals[i] = i % columns >= i / columns || is_full ? real_number() : 0;
        }
        if (rows == 1 && goes_large()) {
            reals.back() = 0;
        }
        return Value::of_reals(reals, rows);
    }

    Value word_for(const Parameter &parameter) {
        return Value::of_word(
            random_.between(0, static_cast<int>(parameter.choices->words.size()) - 1));
    }

    Value value_for(const Parameter &parameter) {
        for (const auto &[name, number] : wishes_.arguments) {
            if (name == parameter.name) {
                return parameter.kind == Kind::choice ? Value::of_word(number)
                                                      : parameter.filled_with(number);
            }
        }
        // The default of a whole number is often a window far larger than these images.
        const bool may_default =
            parameter.kind != Kind::choice && !parameter.required &&
            (parameter.kind != Kind::integer || parameter.fallback.number <= 1);
        if (may_default && random_.one_in(2)) {
            return parameter.fallback;
        }
        switch (parameter.kind) {
        case Kind::integer:
            return Value::of_number(static_cast<double>(whole_number(parameter)));
        case Kind::real:
            return Value::of_number(real_number());
        case Kind::flag:
            return Value::of_number(random_.between(0, 1));
        case Kind::choice:
            return word_for(parameter);
        case Kind::list:
            return list_for(parameter);
        case Kind::choice_or_list:
            return random_.one_in(3) ? list_for(parameter) : word_for(parameter);
        case Kind::reals:
        case Kind::matrix:
            break;
        }
        return reals_for(parameter);
    }

    ElementType type_for(size_t i) {
        const std::vector<ElementType> allowed =
            op_.inputs[i].types.empty() ? std::vector{u8, u16, f32, f64} : op_.inputs[i].types;
        // A kernel that only moves bits is listed under unsigned types of the same size.
        for (const bool exactly : {true, false}) {
            for (const ElementType type :
                 i < wishes_.types.size() ? allowed : decltype(allowed)()) {
                if ((exactly ? type : bits_type(type)) == wishes_.types[i]) {
                    return type;
                }
            }
        }
        const bool may_repeat = i > 0 && std::ranges::count(allowed, call_.inputs[0].type) > 0;
        return may_repeat && !random_.one_in(4) ? call_.inputs[0].type : random_.pick(allowed);
    }

    ImageType first_image() {
        ImageType image = ragged_image();
        if (const int lanes = wishes_.lanes; lanes > 0) {
            image.w = lanes * random_.between(2, 4);
            image.c = wishes_.channels == 0 && random_.one_in(3) ? Size(lanes) : image.c;
        }
        return image;
    }

    // Its rows cross the widest vector of floats twice.
    ImageType ragged_image() {
        return {.type = type_for(0),
                .layout = has_parameter(op_, "layout") ? layout_of(call_.arguments) : Layout::nhwc,
                .rank = 4,
                .n = goes_large() ? random_.pick({2, 4, 6}) : 1,
                .h = wishes_.min_height + random_.pick({0, 0, 1, 3}),
                .w = goes_large() ? random_.pick({6, 12, 70, 140}) : random_.between(35, 36),
                .c = wishes_.channels > 0 ? wishes_.channels
                     : goes_large()       ? random_.pick({5, 8, 16, 36})
                                          : random_.pick({1, 2, 3, 3, 4})};
    }

    // Guesses a further input's shape from the first's, and leaves the shape rule to refuse it.
    TensorType next_input(ImageType image) {
        const size_t i = call_.inputs.size();
        image.type = type_for(i);
        if (op_.inputs[i].is_side_input) {
            return {image.type, 2, {image.n, random_.between(1, 8)}};
        }
        if (const auto dy = op_.inputs[i].name == kUpstream ? upstream_type(call_) : std::nullopt) {
            return *dy;
        }
        if (i > 1 && random_.one_in(3)) {
            return call_.inputs.back();
        }
        image.c = random_.pick<Size>({image.c, image.c, 1, 2});
        if (random_.one_in(3)) {
            image.h = ceil_div(image.h, 2);
            image.w = ceil_div(image.w, 2);
        }
        return image.tensor();
    }

    const Operator &op_;
    Random &random_;
    const CallWishes &wishes_;
    RandomCall call_;
};

std::string spelt(const Parameter &parameter, const Value &value) {
    if (parameter.kind == Kind::reals) {
        return message("[{}]", join(value.reals));
    }
    if (parameter.kind != Kind::matrix) {
        return parameter.spell(value);
    }
    const size_t columns = value.reals.size() / value.rows;
    std::vector<std::string> rows(value.rows);
    for (size_t row = 0; row < value.rows; ++row) {
        rows[row] = message("[{}]", join(std::span(value.reals).subspan(row * columns, columns)));
    }
    return message("[{}]", join(rows));
}

// Each row holds small whole numbers in rising order, as the ends of ranges would be.
std::vector<double> side_input_values(const TensorType &type, Random &random) {
    std::vector<double> values(elements_of(type));
    std::ranges::generate(values, [&] { return random.pick({1, 1, 2, 3, 4, 5}); });
    const int64_t length = type.shape().back().value();
    for (auto row = values.begin(); row != values.end(); row += length) {
        std::sort(row, row + length);
    }
    return values;
}

bool accepts_side_inputs(const RandomCall &call, const Tensors &inputs) try {
    std::vector<View> views;
    for (const DLTensor tensor : inputs) {
        views.push_back(view_of(&tensor, "input"));
    }
    call.op->check_side_inputs(views, call.arguments);
    return true;
} catch (const Error &) {
    return false;
}

} // namespace

std::string RandomCall::text() const {
    std::vector<std::string> given;
    for (const Parameter &parameter : op->parameters) {
        if (arguments.has(parameter.name)) {
            given.push_back(
                message("{}={}", parameter.name, spelt(parameter, arguments[parameter.name])));
        }
    }
    return message("{}({})", op->name, join(given));
}

Tensors RandomCall::noisy_inputs(Random &random) const {
    Tensors tensors;
    for (const TensorType &type : inputs) {
        tensors.push_back(noise(random, type.type, shape_vector(type)));
    }
    // Colour is divided by alpha, so samples keep to the brighter half of the range.
    if (has_parameter(*op, "alpha") && arguments.flag("alpha")) {
        std::vector<double> values = values_of(tensors[0]);
        for (double &value : values) {
            value = (std::abs(value) + white_of(inputs[0].type)) / 2;
        }
        assign(tensors[0], values);
    }
    for (int draw = 0; draw < kMaxDraws; ++draw) {
        for (size_t i = 0; i < inputs.size(); ++i) {
            if (op->inputs[i].is_side_input) {
                assign(tensors[i], side_input_values(inputs[i], random));
            }
        }
        if (op->check_side_inputs == nullptr || accepts_side_inputs(*this, tensors)) {
            return tensors;
        }
    }
    throw std::logic_error(message("{} refuses every side input that was drawn", text()));
}

std::optional<RandomCall> try_random_call(const Operator &op, Random &random,
                                          const CallWishes &wishes) try {
    const RandomCall call = Drawer(op, random, wishes).draw();
    const int64_t elements = elements_of(call.outputs[0]);
    return elements >= 24 && elements <= 30000 ? std::optional(call) : std::nullopt;
} catch (const Error &) {
    return std::nullopt;
}

RandomCall random_call(const Operator &op, Random &random, const CallWishes &wishes) {
    for (int draw = 0; draw < kMaxDraws; ++draw) {
        if (const std::optional<RandomCall> call = try_random_call(op, random, wishes)) {
            return *call;
        }
    }
    throw std::logic_error(message("{} refuses every call that was drawn", op.name));
}

Tensors results_of(const Operator &op, const Tensors &inputs, const Arguments &arguments) {
    const Tensors outputs = allocate_outputs(op, inputs, arguments);
    apply_into(op, nullptr, inputs, arguments, outputs);
    return outputs;
}

Arguments shared_arguments(const Operator &from, const Arguments &given, const Operator &to) {
    Arguments arguments(to.parameters);
    for (size_t i = 0; i < to.parameters.size(); ++i) {
        if (has_parameter(from, to.parameters[i].name)) {
            arguments.set(i, given[to.parameters[i].name]);
        }
    }
    return arguments;
}

std::vector<int64_t> shape_vector(const TensorType &type) {
    std::vector<int64_t> shape(type.rank);
    std::ranges::transform(type.shape(), shape.begin(), &Size::value);
    return shape;
}

Tensor noise(Random &random, ElementType type, const std::vector<int64_t> &shape) {
    const Tensor tensor(dtype_of(type), shape);
    assign(tensor, random.planes(type, 1, 1, 1, static_cast<int>(tensor.size())).values);
    return tensor;
}

} // namespace sylvite::test
