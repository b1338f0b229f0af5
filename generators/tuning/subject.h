// What is being tuned: a pipeline, or a prebuilt kernel.
#pragma once

#include "generators/fusion/record.h"
#include "generators/tuning/space.h"
#include "sylvite/tensor.hpp"

#include <filesystem>
#include <functional>

namespace sylvite::tuning {

using Tensors = std::vector<Tensor>;

// One schedule of it, loaded.
struct Loaded {
    // On the host. Throws if the inputs' sizes do not suit.
    std::function<Tensors(const Tensors &inputs)> allocate_outputs;
    // If `group_seconds` is not null, it gets the time of each group.
    std::function<void(sylvite_context *, const Tensors &inputs, const Tensors &outputs,
                       std::vector<double> *group_seconds)>
        run;
};

// What the schedules are run on.
struct Calls {
    std::vector<Tensors> timed;   // Inputs, for each call of the mix.
    std::vector<Tensors> checked; // Inputs at tiny and odd sizes, some of which it may refuse.
    std::function<Context()> context;
};

// Only space_at and keyed are called in the tuner's own process.
class Subject : public Calls {
public:
    Subject() = default;
    Subject(const Subject &) = delete;
    Subject &operator=(const Subject &) = delete;
    virtual ~Subject() = default;

    std::vector<std::string> rivals;
    // If it has no plain serial loops, this gives the results to check against, on the CPU.
    std::optional<Loaded> reference;
    fusion::ScheduleRecord record; // With the part that is being tuned left empty.

    [[nodiscard]] virtual Space space_at(const GraphSchedule &schedule) const = 0;
    // The schedule as a record holds it.
    [[nodiscard]] virtual KeyedSchedule keyed(const GraphSchedule &schedule) const = 0;
    // An unscheduled one is for this CPU, whatever the target.
    virtual void compile(const GraphSchedule &schedule,
                         const std::filesystem::path &library) const = 0;
    [[nodiscard]] virtual Loaded load(const std::filesystem::path &library) const = 0;
    [[nodiscard]] virtual std::string loops(const GraphSchedule &schedule) const = 0;
};

inline bool is_unscheduled(const GraphSchedule &schedule) {
    return std::ranges::any_of(
        schedule.groups, [](const auto &group) { return group.second.scheduler == kUnscheduled; });
}

} // namespace sylvite::tuning
