// The tuner, on a real pipeline some of whose schedules are made to misbehave.
#include "apps/pipelines/libraries.h"
#include "apps/tune/subjects.h"
#include "generators/graph/keys.h"
#include "generators/tuning/tuner.h"
#include "tests/support/calls.h"

#include <csignal>
#include <cstring>
#include <thread>

namespace sylvite::tuning {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;
namespace fs = std::filesystem;

// Every schedule is the default's code, but all others are made to do `mischief` as well.
class Saboteur : public Subject {
public:
    using Mischief = std::function<void(const Tensors &outputs)>;

    explicit Saboteur(Mischief mischief) : mischief_(std::move(mischief)) {
        timed = real_->timed;
        checked = real_->checked;
        record = real_->record;
        context = real_->context;
    }

    [[nodiscard]] Space space_at(const GraphSchedule &schedule) const override {
        return real_->space_at(schedule);
    }
    [[nodiscard]] KeyedSchedule keyed(const GraphSchedule &schedule) const override {
        return real_->keyed(schedule);
    }
    [[nodiscard]] std::string loops(const GraphSchedule &schedule) const override {
        return real_->loops(schedule);
    }

    void compile(const GraphSchedule &schedule, const fs::path &library) const override {
        const bool is_honest = schedule == GraphSchedule() || is_unscheduled(schedule);
        real_->compile(is_honest ? schedule : GraphSchedule(), library);
        if (!is_honest) {
            fs::create_directory(library.native() + ".sabotaged");
        }
    }

    // The honest ones dawdle, so that the others are always worth checking.
    [[nodiscard]] Loaded load(const fs::path &library) const override {
        Loaded loaded = real_->load(library);
        loaded.run =
            [this, run = loaded.run, is_honest = !fs::exists(library.native() + ".sabotaged")](
                auto *where, const Tensors &inputs, const Tensors &outputs, auto *seconds) {
                run(where, inputs, outputs, seconds);
                if (is_honest) {
                    std::this_thread::sleep_for(std::chrono::milliseconds(20));
                } else {
                    mischief_(outputs);
                }
            };
        return loaded;
    }

private:
    Mischief mischief_;
    aot::Pipeline pipeline_{{"p.syl", "input x: f32[h, w]\noutput y = 2 * x"}, false};
    std::unique_ptr<Subject> real_ = pipeline_subject(
        pipeline_, {aot::machines_for("host")[0], {{{"x", {40, 50}}}}, [] { return Context(); }});
};

struct Enough : std::exception {};

// The trial after the default, however long that takes to reach.
Trial first_trial(const Saboteur::Mischief &mischief) {
    const TemporaryFolder folder;
    Trial first;
    const auto stop = [&](const Search &search, bool) {
        if (search.trials().size() > 1) {
            first = search.trials()[1];
            EXPECT_EQ(search.best().schedule == GraphSchedule(), !first.failure.empty());
            throw Enough();
        }
    };
    EXPECT_THROW(tune(Saboteur(mischief), {.folder = folder.path(),
                                           .budget = 1000,
                                           .trial_seconds = 10,
                                           .trial_bytes = size_t{2} << 30,
                                           .on_trial = stop}),
                 Enough);
    return first;
}

TEST(Tuner, TakesAFasterScheduleThatIsRight) {
    EXPECT_TRUE(first_trial([](const Tensors &) {}).is_best);
}

TEST(Tuner, SkipsOneThatCrashes) {
    EXPECT_THAT(first_trial([](const Tensors &) { std::raise(SIGSEGV); }).failure,
                HasSubstr("it crashed"));
}

TEST(Tuner, SkipsOneThatHangs) {
    EXPECT_THAT(first_trial([](const Tensors &) { pause(); }).failure,
                HasSubstr("past the limit of 10 s"));
}

TEST(Tuner, SkipsOneThatTakesTooMuchMemory) {
    const auto hoard = [](const Tensors &) {
        *Tensor(dtype_of<uint8_t>(), {int64_t{3} << 30}).data<volatile char>() = 1;
    };
    EXPECT_THAT(first_trial(hoard).failure, HasSubstr("out of memory"));
}

TEST(Tuner, SkipsOneThatIsWrongAtAnySize) {
    for (const int64_t height : {40, 3}) {
        const auto spoil = [&](const Tensors &outputs) {
            outputs[0].data<float>()[0] += outputs[0].shape()[0] == height ? 0.01F : 0;
        };
        EXPECT_THAT(first_trial(spoil).failure,
                    HasSubstr(message("wrong in 1 of {} elements", height == 3 ? 15 : 2000)));
    }
}

TEST(Check, LetsAHalfDifferOnlyByItsRounding) {
    for (const std::string_view type : {"f16", "bf16"}) {
        const aot::Pipeline pipeline(
            {"p.syl", message("input x: f32[n]\noutput y = {}(x + 1)", type)}, false);
        const auto subject = pipeline_subject(
            pipeline, {aot::machines_for("host")[0], {{{"x", {50}}}}, [] { return Context(); }});
        const TemporaryFolder folder;
        subject->compile({}, folder.path() / "p.so");
        const Loaded right = subject->load(folder.path() / "p.so");
        save_results(*subject, right, folder.path());
        const auto check_off_by = [&](int steps) {
            Loaded wrong = right;
            wrong.run = [&](auto *where, const Tensors &inputs, const Tensors &outputs,
                            auto *seconds) {
                right.run(where, inputs, outputs, seconds);
                outputs[0].data<uint16_t>()[0] += steps;
            };
            require_same_results(*subject, wrong, right, folder.path());
        };
        EXPECT_NO_THROW(check_off_by(1)) << type;
        EXPECT_THROW(check_off_by(3), Error) << type;
    }
}

// Three knobs, each with a best value of its own.
Space bowl(const GraphSchedule &schedule) {
    GroupSpace group{.knobs = schedule.groups.contains(0) ? schedule.groups.at(0) : GroupKnobs()};
    fill_in(group.knobs, {.tile_width = 768, .tile_height = 64, .vectors = 2});
    return {{group}};
}

std::vector<Trial> search_bowl(Strategy strategy, uint64_t seed) {
    Search search(bowl, strategy, seed);
    const auto cost = [](const GraphSchedule &schedule) {
        const GroupKnobs knobs = bowl(schedule).groups[0].knobs;
        return 1 + std::abs(std::log(knobs.tile_width / 128.0)) +
               std::abs(std::log(knobs.tile_height / 16.0)) + 1.0 / knobs.vectors;
    };
    search.tell({.ratio = 1, .relative = 1, .is_best = true});
    while (search.trials().size() < 25) {
        for (Trial trial : search.propose(1)) {
            trial.relative = cost(trial.schedule) / cost({});
            trial.ratio = trial.relative / search.best().relative;
            trial.is_best = trial.ratio < 1;
            search.tell(trial);
        }
    }
    return search.trials();
}

TEST(Search, RepeatsWithItsSeedAndFindsTheBottomOfABowl) {
    const auto changes = [](uint64_t seed) {
        std::vector<std::string> all;
        std::ranges::transform(search_bowl(Strategy::guided, seed), std::back_inserter(all),
                               &Trial::change);
        return all;
    };
    EXPECT_EQ(changes(1), changes(1));
    EXPECT_NE(changes(1), changes(2));
    const GraphSchedule bottom{{}, {{0, {.tile_width = 128, .tile_height = 16, .vectors = 4}}}};
    for (const uint64_t seed : {1, 2, 3}) {
        EXPECT_THAT(search_bowl(Strategy::guided, seed), Contains(Field(&Trial::schedule, bottom)));
    }
}

TEST(Comparison, SeesNoWinInNoise) {
    const std::vector<double> steady(9, 1);
    EXPECT_FALSE(compare({0.7, 1.3, 0.8, 1.2, 0.95, 0.9, 1.1, 0.6, 1.4}, steady).is_below(1));
    EXPECT_TRUE(compare({0.9, 0.91, 0.89, 0.9, 3, 0.92, 0.88, 0.9, 0.9}, steady).is_below(0.95));
}

// Whatever the tuner may draw has to be right, since people edit records by hand.
TEST(Schedules, DrawnAtRandomGiveTheUnscheduledResult) {
    for (const auto &[text, shape] : std::vector<std::pair<std::string, std::vector<int64_t>>>{
             {"input x: u8[h, w, 3]\noutput y = x | f32 | gaussian_blur(sigma=1) | gray | sobel",
              {150, 400, 3}},
             {"input x: f32[n, h, w, 20]\noutput y = x | max_pool(kernel=3, stride=1, "
              "padding=same) | box_blur(radius=1)",
              {1, 70, 90, 20}},
             {"input x: f32[n, 5, h, w]\noutput y = correlation(x, x, max_displacement=2, pad=2, "
              "layout=nchw)",
              {1, 5, 30, 90}},
             {"input x: f16[h, w]\nparam side: size = 40\n"
              "s[i: h, j: w] = sum(x[i + k, j - k] for k in range(3))\n"
              "output a[i: side, j: w] = f16(s[2 * i, j] + s[i, j + 1])\n"
              "output b = recur(s, 0.5, axis=1) - mean(s)\n"
              "output c[v: 9] += 1 at [floor(8 * x[i, j])] for i in range(h) for j in range(w)",
              {70, 130}}}) {
        const aot::Pipeline pipeline({"p.syl", text}, false);
        const auto subject = pipeline_subject(
            pipeline, {aot::machines_for("host")[0], {{{"x", shape}}}, [] { return Context(); }});
        const TemporaryFolder folder;
        const auto loaded = [&](const GraphSchedule &schedule) {
            const fs::path library =
                folder.path() / (language::digest(fusion::to_json(schedule)) + ".so");
            subject->compile(schedule, library);
            return subject->load(library);
        };
        GraphSchedule unscheduled;
        for (const GroupSpace &group : subject->space_at({}).groups) {
            unscheduled.groups[group.root].scheduler = kUnscheduled;
        }
        const Loaded plain = loaded(unscheduled);
        save_results(*subject, plain, folder.path());
        test::for_seeds(5, [&](test::Random &seed) {
            std::mt19937_64 random(seed.between(0, 1 << 30));
            const GraphSchedule schedule = random_loops(
                subject->space_at(random_fusion(subject->space_at({}), random)), random);
            EXPECT_NO_THROW(require_same_results(*subject, loaded(schedule), plain, folder.path()))
                << text << fusion::to_json(schedule);
        });
    }
}

} // namespace
} // namespace sylvite::tuning
