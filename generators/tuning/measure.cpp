#include "generators/tuning/measure.h"

#include "generators/tuning/child.h"
#include "runtime/base/element_type.h"
#include "runtime/base/error.h"

#include <cmath>
#include <cstring>
#include <fstream>

namespace sylvite::tuning {
namespace {

Tensors moved_to(const Context &context, Tensors tensors) {
    for (Tensor &tensor : tensors) {
        if (sylvite_context_device(context).device_type != kDLCPU) {
            tensor = tensor.to_device(context);
        }
    }
    return tensors;
}

struct TimedCall {
    Tensors inputs, outputs;

    TimedCall(const Context &context, const Loaded &loaded, const Tensors &given)
        : inputs(moved_to(context, given)),
          outputs(moved_to(context, loaded.allocate_outputs(given))) {}

    [[nodiscard]] double seconds(const Context &context, const Loaded &loaded) const {
        // Shorter than this, a time is mostly the clock's and the scheduler's.
        constexpr double kShortest = 1e-3;
        const Stopwatch watch;
        int calls = 0;
        for (; calls == 0 || watch.seconds() < kShortest; ++calls) {
            loaded.run(context, inputs, outputs, nullptr);
            context.synchronize();
        }
        return watch.seconds() / calls;
    }
};

// Outputs start as a pattern, so that an element that is never written shows.
Tensors results_of(const Context &context, const Loaded &loaded, const Tensors &inputs) {
    Tensors outputs = loaded.allocate_outputs(inputs);
    for (const Tensor &output : outputs) {
        std::memset(output.data(), 0x5A, output.bytes());
    }
    outputs = moved_to(context, outputs);
    loaded.run(context, inputs, outputs, nullptr);
    for (Tensor &output : outputs) {
        output = output.to_host(context);
    }
    return outputs;
}

template <typename Number>
size_t count_differences(const Number *got, const Number *wanted, size_t count,
                         double spacing = 0) {
    double allowed = 1;
    if constexpr (std::is_floating_point_v<Number>) {
        Number largest = 0;
        for (size_t i = 0; i < count; ++i) {
            largest = std::isfinite(wanted[i]) ? std::max(largest, std::abs(wanted[i])) : largest;
        }
        allowed = largest * (sizeof(Number) == 4 ? 1e-4 : 1e-11);
    }
    size_t differences = 0;
    for (size_t i = 0; i < count; ++i) {
        const auto a = static_cast<double>(got[i]);
        const auto b = static_cast<double>(wanted[i]);
        const double rounding = std::isfinite(b) ? std::abs(b) * spacing : 0;
        differences +=
            a == b || std::abs(a - b) <= allowed + rounding || (std::isnan(a) && std::isnan(b)) ? 0
                                                                                                : 1;
    }
    return differences;
}

std::vector<float> widened(const char *halves, size_t count, ElementType type) {
    std::vector<float> values(count);
    for (size_t i = 0; i < count; ++i) {
        values[i] = static_cast<float>(decode(halves + 2 * i, type));
    }
    return values;
}

size_t count_differences(const Tensor &got, const std::string &wanted) {
    // Floats that all but agree may round to neighbouring halves.
    if (const ElementType type = element_type(got.dtype()).value_or(ElementType::u8);
        is_half(type)) {
        return count_differences(widened(got.data<char>(), got.size(), type).data(),
                                 widened(wanted.data(), got.size(), type).data(), got.size(),
                                 type == ElementType::f16 ? 0x1p-10 : 0x1p-7);
    }
    size_t differences = 0;
    const auto count_as = [&]<typename Number>(Number) {
        if (element_type(dtype_of<Number>()) == element_type(got.dtype())) {
            differences = count_differences(
                got.data<Number>(), reinterpret_cast<const Number *>(wanted.data()), got.size());
        }
    };
    std::apply([&](auto... zeros) { (count_as(zeros), ...); },
               std::tuple<uint8_t, int8_t, uint16_t, int16_t, uint32_t, int32_t, uint64_t, int64_t,
                          float, double>());
    return differences;
}

// The small ones come first, as they show most faults and show them soonest.
std::vector<Tensors> all_inputs(const Calls &subject) {
    std::vector<Tensors> all = subject.checked;
    all.insert(all.end(), subject.timed.begin(), subject.timed.end());
    return all;
}

std::filesystem::path result_file(const std::filesystem::path &folder, size_t call, size_t output) {
    return folder / message("result-{}-{}", call, output);
}

void write_result(const std::filesystem::path &path, const Tensor &result) {
    std::ofstream file(path, std::ios::binary);
    file.write(result.data<char>(), static_cast<std::streamsize>(result.bytes())).flush();
    require(file.good(), "cannot write {}", path.native());
}

std::string read_result(const std::filesystem::path &path) {
    std::string bytes(file_size(path), '\0');
    std::ifstream file(path, std::ios::binary);
    require(file.read(bytes.data(), std::ssize(bytes)).good(), "cannot read {}", path.native());
    return bytes;
}

struct Checked {
    const Tensors &inputs;
    size_t output;
    const std::string &wanted;
    size_t elements, differences;
};

// Compares each result of `loaded` with the one that is kept in `folder`.
void check_results(const Calls &subject, const Context &context, const Loaded &loaded,
                   const std::filesystem::path &folder,
                   const std::function<void(const Checked &)> &judge) {
    const std::vector<Tensors> all = all_inputs(subject);
    for (size_t call = 0; call < all.size(); ++call) {
        if (call < subject.checked.size() && !exists(result_file(folder, call, 0))) {
            continue;
        }
        const Tensors results = results_of(context, loaded, all[call]);
        for (size_t i = 0; i < results.size(); ++i) {
            const std::string wanted = read_result(result_file(folder, call, i));
            require(wanted.size() == results[i].bytes(), "it gives a result of another size");
            judge({all[call], i, wanted, results[i].size(), count_differences(results[i], wanted)});
        }
    }
}

} // namespace

Times race(const Calls &subject, const std::vector<Loaded> &contestants,
           const std::function<bool(const Times &)> &is_settled) {
    const Context context = subject.context();
    std::vector<TimedCall> calls;
    for (const Tensors &inputs : subject.timed) {
        calls.emplace_back(context, contestants[0], inputs);
    }
    const auto time = [&](size_t i) {
        double product = 1;
        for (const TimedCall &call : calls) {
            product *= std::pow(call.seconds(context, contestants[i]),
                                1.0 / static_cast<double>(calls.size()));
        }
        return product;
    };
    const size_t count = contestants.size();
    for (size_t i = 0; i < count; ++i) {
        time(i);
    }
    Times times(count);
    for (size_t round = 0; round == 0 || !is_settled(times); ++round) {
        for (size_t turn = 0; turn < count; ++turn) {
            const size_t i = (round + turn) % count;
            times[i].push_back(time(i));
        }
    }
    return times;
}

double median_of(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

Comparison compare(const std::vector<double> &times, const std::vector<double> &others) {
    std::vector<double> ratios;
    std::ranges::transform(times, others, std::back_inserter(ratios), std::divides());
    const double ratio = median_of(ratios);
    for (double &value : ratios) {
        value = std::abs(value - ratio);
    }
    // Two standard errors of a median, from the median deviation.
    constexpr double kFactor = 2 * 1.2533 * 1.4826;
    return {ratio, kFactor * median_of(ratios) / std::sqrt(ratios.size())};
}

std::vector<double> time_groups(const Calls &subject, const Loaded &loaded) {
    const Context context = subject.context();
    const TimedCall call(context, loaded, subject.timed[0]);
    std::vector<double> minimum;
    for (int round = 0; round < 4; ++round) {
        std::vector<double> seconds;
        loaded.run(context, call.inputs, call.outputs, &seconds);
        minimum.resize(seconds.size(), HUGE_VAL);
        std::ranges::transform(minimum, seconds, minimum.begin(),
                               [](double a, double b) { return std::min(a, b); });
    }
    return minimum;
}

void save_results(const Calls &subject, const Loaded &unscheduled,
                  const std::filesystem::path &folder) {
    const std::vector<Tensors> all = all_inputs(subject);
    for (size_t call = 0; call < all.size(); ++call) {
        Tensors results;
        try {
            results = results_of(Context(), unscheduled, all[call]);
        } catch (const Error &) {
            if (call >= subject.checked.size()) {
                throw;
            }
        }
        for (size_t i = 0; i < results.size(); ++i) {
            write_result(result_file(folder, call, i), results[i]);
        }
    }
}

double share_of_differences(const Calls &subject, const Loaded &loaded,
                            const std::filesystem::path &folder) {
    double greatest = 0;
    const auto note = [&](const Checked &result) {
        greatest = std::max(greatest, static_cast<double>(result.differences) /
                                          static_cast<double>(result.elements));
    };
    check_results(subject, subject.context(), loaded, folder, note);
    return greatest;
}

void require_same_results(const Calls &subject, const Loaded &loaded, const Loaded &usual,
                          const std::filesystem::path &folder) {
    const Context context = subject.context();
    check_results(subject, context, loaded, folder, [&](const Checked &result) {
        const auto usual_differences = [&] {
            return count_differences(results_of(context, usual, result.inputs)[result.output],
                                     result.wanted);
        };
        const size_t rare = result.elements / 1000000;
        require(result.differences <= rare || result.differences <= rare + 2 * usual_differences(),
                "it is wrong in {} of {} elements for an input of {}", result.differences,
                result.elements, std::span(result.inputs[0].shape()));
    });
}

} // namespace sylvite::tuning
