#include "generators/tuning/tuner.h"

#include "generators/graph/keys.h"
#include "generators/tuning/child.h"
#include "generators/tuning/journal.h"
#include "runtime/base/error.h"
#include "runtime/core/cpu.h"

#include <nlohmann/json.hpp>

#include <fstream>

namespace sylvite::tuning {
namespace {

using Json = nlohmann::json;

// Smaller gains than this come and go with a library's place in memory.
constexpr double kWorthHaving = 0.985;

constexpr std::string_view kStart = "the record";

// Hopeless candidates go after a round or two. Promising ones get enough to be sure of.
bool is_settled(const Times &times, double seconds) {
    const Comparison seen = compare(times[1], times[0]);
    const size_t rounds = times[0].size();
    return seen.ratio > (rounds == 1 ? 2.5 : 1.3) || (rounds >= 5 && seen.is_above(kWorthHaving)) ||
           (rounds >= 15 && seen.is_below(0.95)) || rounds >= 61 || (rounds >= 5 && seconds > 2);
}

class Tuner {
public:
    Tuner(const Subject &subject, const Settings &settings)
        : subject_(subject), settings_(settings),
          journal_(settings.folder,
                   message("{}{}{} {} {} {}", fusion::to_json(subject.record),
                           fusion::to_json(settings.start), settings.seed,
                           static_cast<int>(settings.strategy), settings.threads, settings.key)),
          search_([&](const GraphSchedule &at) { return subject.space_at(at); }, settings.strategy,
                  settings.seed) {}

    Result run() {
        if (journal_.has_discarded()) {
            settings_.on_discard();
        }
        for (const Trial &trial : journal_.earlier()) {
            search_.tell(trial);
            resumed_at_ = trial.ended;
        }
        if (search_.trials().empty()) {
            start();
        } else {
            settings_.on_trial(search_, true);
        }
        if (search_.trials().size() == 1 && settings_.start != GraphSchedule()) {
            try_all({{std::string(kStart), "", settings_.start}}, search_.best(),
                    settings_.trial_seconds);
        }
        // Rivals are slow to compile and seldom win, so they wait until the search stops gaining.
        search_until([&] { return elapsed() > 0.6 * settings_.budget && search_.has_stalled(); });
        try_rivals(false);
        try_rivals(true);
        search_until([] { return false; });
        return final_race();
    }

private:
    template <typename Condition>
    void search_until(const Condition &is_done) {
        const size_t together = std::clamp(available_cpus(), 1, 8);
        for (double last = 0; time_to_search() > last && !is_done();) {
            const Stopwatch watch;
            const std::vector<Trial> proposed = search_.propose(together);
            if (proposed.empty()) {
                break;
            }
            try_all(proposed, search_.best(), settings_.trial_seconds);
            last = std::min(watch.seconds(), settings_.budget / 20);
        }
    }

    [[nodiscard]] double elapsed() const { return resumed_at_ + watch_.seconds(); }
    [[nodiscard]] double time_for_final() const {
        return std::clamp(settings_.budget / 15, 1.5, 20.0);
    }
    [[nodiscard]] double time_to_search() const {
        return settings_.budget - time_for_final() - elapsed();
    }

    [[nodiscard]] std::filesystem::path library_of(const GraphSchedule &schedule) const {
        return settings_.folder / (language::digest(fusion::to_json(schedule)) + ".so");
    }
    [[nodiscard]] Loaded load(const GraphSchedule &schedule) const {
        return subject_.load(library_of(schedule));
    }

    [[nodiscard]] GraphSchedule scheduled_by(std::string_view scheduler, int beam_size = 0) const {
        const Space space = subject_.space_at({});
        GraphSchedule schedule;
        for (const GroupSpace &group : space.groups) {
            // Halide's advice for a GPU is its count of multiprocessors, as on a large one here.
            schedule.groups[group.root] = {.scheduler = std::string(scheduler),
                                           .parallelism =
                                               space.is_on_device ? 108 : settings_.threads,
                                           .beam_size = beam_size};
        }
        return schedule;
    }

    [[nodiscard]] std::vector<Outcome> compile(const std::vector<GraphSchedule> &schedules,
                                               double seconds) const {
        std::vector<std::function<std::string()>> works;
        for (const GraphSchedule &schedule : schedules) {
            works.emplace_back([&] {
                subject_.compile(schedule, library_of(schedule));
                return "";
            });
        }
        return run_in_children(works, {seconds, settings_.trial_bytes});
    }

    [[nodiscard]] Outcome alone(double seconds, const std::function<Json()> &work) const {
        return run_in_children({[&] { return work().dump(); }},
                               {seconds, settings_.trial_bytes})[0];
    }

    void note(Trial trial) {
        trial.ended = elapsed();
        journal_.add(trial);
        search_.tell(trial);
        settings_.on_trial(search_, false);
    }

    void start() {
        const auto require_done = [&](const Outcome &outcome) {
            require(outcome.succeeded || time_to_search() > 0,
                    "the budget of {} s is too short to compile and time the default",
                    settings_.budget);
            require(outcome.succeeded, "{}", outcome.text);
            return outcome.text;
        };
        require_done(compile({GraphSchedule()}, time_to_search())[0]);
        const std::string seconds =
            require_done(alone(time_to_search(), [&] { return time_groups(subject_, load({})); }));
        note({.change = "the default",
              .ratio = 1,
              .relative = 1,
              .is_best = true,
              .group_seconds = Json::parse(seconds)});
    }

    // A beam search that runs out of time gets a second, greedy try.
    void try_rivals(bool greedy) {
        std::vector<Trial> waiting;
        const std::vector<Trial> &done = search_.trials();
        for (const std::string &name : subject_.rivals) {
            const auto first = std::ranges::find(done, name, &Trial::change);
            const bool wants_another = first != done.end() && !first->failure.empty() &&
                                       (name == "Adams2019" || name == "Anderson2021");
            const std::string title = greedy ? name + ", greedy" : name;
            if ((!greedy || wants_another) &&
                std::ranges::count(done, title, &Trial::change) == 0) {
                waiting.push_back({title, "", scheduled_by(name, greedy ? 1 : 0), true});
            }
        }
        if (!waiting.empty() && time_to_search() > 0) {
            try_all(waiting, search_.trials()[0],
                    std::min(settings_.trial_seconds, settings_.budget / (greedy ? 10 : 5)));
        }
    }

    // `base` is a copy, as noting a trial moves the others.
    void try_all(std::vector<Trial> trials, const Trial base, double seconds) {
        std::vector<GraphSchedule> schedules;
        std::ranges::transform(trials, std::back_inserter(schedules), &Trial::schedule);
        const std::vector<Outcome> compiled =
            compile(schedules, std::min(seconds, time_to_search()));
        for (size_t i = 0; i < trials.size(); ++i) {
            Trial &trial = trials[i];
            const Outcome outcome =
                compiled[i].succeeded ? judged(trial, base, seconds) : compiled[i];
            if (outcome.succeeded) {
                const Json found = Json::parse(outcome.text);
                trial.ratio = found["ratio"];
                trial.relative = found["relative"];
                trial.is_best = found.contains("groups");
                trial.group_seconds = found.value("groups", std::vector<double>());
            } else if (time_to_search() <= 0) {
                return; // It was the budget that ended, and a longer one would try it again.
            } else {
                trial.failure = (compiled[i].succeeded ? "" : "while compiling, ") + outcome.text;
            }
            note(trial);
            if (!trial.is_best && !trial.is_rival && trial.schedule != GraphSchedule()) {
                remove(library_of(trial.schedule));
            }
        }
    }

    // Times the trial, and checks its results if it might be kept.
    [[nodiscard]] Outcome judged(const Trial &trial, const Trial &base, double seconds) const {
        Outcome timed =
            alone(std::min(seconds, time_to_search()), [&] { return raced(trial, base); });
        if (!timed.succeeded || !(trial.is_rival || Json::parse(timed.text).contains("groups"))) {
            return timed;
        }
        Outcome checked = saved_reference();
        if (checked.succeeded) {
            checked = alone(std::min(seconds, time_to_search()), [&] {
                require_same_results(subject_, load(trial.schedule), load({}), settings_.folder);
                return Json();
            });
        }
        return checked.succeeded ? timed : checked;
    }

    // The default runs in every race, so that no gain is a product of others.
    [[nodiscard]] Json raced(const Trial &trial, const Trial &base) const {
        std::vector contestants{load(base.schedule), load(trial.schedule)};
        const bool is_from_default = base.schedule == GraphSchedule();
        if (!is_from_default) {
            contestants.push_back(load({}));
        }
        const Stopwatch watch;
        const Times times = race(subject_, contestants, [&](const Times &so_far) {
            return is_settled(so_far, watch.seconds());
        });
        const Comparison seen = compare(times[1], times[0]);
        const double relative = compare(times[1], is_from_default ? times[0] : times[2]).ratio;
        Json found{{"ratio", seen.ratio}, {"relative", relative}};
        // Another of its batch may have become the best since it was proposed.
        const Trial &best = search_.best();
        const bool wins = seen.ratio < kWorthHaving && seen.is_below(1) &&
                          (best.schedule == base.schedule || seen.ratio < best.ratio);
        if ((wins && !trial.is_rival) || trial.change == kStart) {
            found["groups"] = time_groups(subject_, contestants[1]);
        }
        return found;
    }

    // Plain loops are slow, so their results are made only once there is a schedule to check.
    [[nodiscard]] Outcome saved_reference() const {
        const GraphSchedule unscheduled = scheduled_by(kUnscheduled);
        const std::filesystem::path mark = settings_.folder / "results-are-saved";
        if (exists(mark)) {
            return {true};
        }
        const Outcome compiled =
            subject_.reference ? Outcome{true} : compile({unscheduled}, time_to_search())[0];
        return !compiled.succeeded ? compiled : alone(time_to_search(), [&] {
            save_results(subject_, subject_.reference ? *subject_.reference : load(unscheduled),
                         settings_.folder);
            require(std::ofstream(mark).good(), "cannot write {}", mark.native());
            return Json();
        });
    }

    [[nodiscard]] Result final_race() const {
        Result result{search_.trials(), {{"default"}}};
        for (const Trial &trial : result.trials) {
            if (trial.is_rival || trial.change == kStart) {
                result.finalists.push_back({trial.change, trial.schedule, trial.failure});
            }
        }
        if (search_.best().schedule != GraphSchedule() && search_.best().change != kStart) {
            result.finalists.push_back({"search", search_.best().schedule});
        }
        const Outcome raced = alone(settings_.trial_seconds + time_for_final(), [&] {
            std::vector<Loaded> loaded;
            for (const Finalist &finalist : result.finalists) {
                if (finalist.failure.empty()) {
                    loaded.push_back(load(finalist.schedule));
                }
            }
            const Stopwatch watch;
            return race(subject_, loaded, [&](const Times &times) {
                return times[0].size() >= 5 && watch.seconds() > 0.6 * time_for_final();
            });
        });
        require(raced.succeeded, "the final comparison failed: {}", raced.text);
        choose_winner(result, Json::parse(raced.text));
        describe_winner(result);
        return result;
    }

    static void choose_winner(Result &result, const Times &times) {
        auto next = times.begin();
        for (size_t i = 0; i < result.finalists.size(); ++i) {
            if (Finalist &finalist = result.finalists[i]; finalist.failure.empty()) {
                finalist.to_default = compare(*next++, times[0]);
                finalist.seconds = median_of(times[0]) * finalist.to_default.ratio;
                if (finalist.to_default.is_below(kWorthHaving) &&
                    finalist.seconds < result.finalists[result.winner].seconds) {
                    result.winner = i;
                }
            }
        }
    }

    // The choice stands even if this fails.
    void describe_winner(Result &result) const {
        const GraphSchedule &schedule = result.finalists[result.winner].schedule;
        const Outcome timed =
            alone(time_for_final(), [&] { return time_groups(subject_, load(schedule)); });
        const Space space = subject_.space_at(schedule);
        const Json seconds = timed.succeeded ? Json::parse(timed.text) : Json::array();
        for (size_t i = 0; i < seconds.size(); ++i) {
            result.group_seconds.emplace_back(space.groups.at(i).title, seconds[i]);
        }
        const Outcome loops = alone(std::max(settings_.budget - elapsed(), 0.5),
                                    [&] { return subject_.loops(schedule); });
        result.loops = loops.succeeded ? Json::parse(loops.text).get<std::string>()
                                       : "The loops are not shown: " + loops.text;
    }

    const Subject &subject_;
    const Settings &settings_;
    Stopwatch watch_;
    Journal journal_;
    Search search_;
    double resumed_at_ = 0;
};

} // namespace

Result tune(const Subject &subject, const Settings &settings) {
    return Tuner(subject, settings).run();
}

} // namespace sylvite::tuning
