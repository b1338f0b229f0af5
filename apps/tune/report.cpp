#include "apps/tune/report.h"

#include <fmt/format.h>

#include <cmath>

namespace sylvite::tuning {
namespace {

using fmt::format;

std::string speed_up(const Finalist &finalist) {
    const auto [ratio, spread] = finalist.to_default;
    return format("{:.2f}x", 1 / ratio) +
           (spread > 0 ? format(" +- {:.2f}", spread / ratio / ratio) : "");
}

std::string verdict(const Result &result) {
    const Finalist &winner = result.finalists[result.winner];
    const auto failed = std::ranges::count_if(
        result.trials, [](const Trial &trial) { return !trial.failure.empty(); });
    return format("{} trials, of which {} failed. ", result.trials.size() - 1, failed) +
           (result.winner == 0
                ? "Nothing beat the default beyond the noise, so the default is kept."
                : format("The winner is {}, at {} the default's speed.",
                         winner.name == "search" ? "the search" : winner.name, speed_up(winner)));
}

std::string escaped(std::string_view text) {
    std::string safe;
    for (const char letter : text) {
        const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
        safe += is_markup ? format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
    }
    return safe;
}

// Speed over the default's, against time.
std::string curve(const std::vector<Trial> &trials) {
    constexpr double kLeft = 50, kRight = 780, kTop = 15, kBottom = 285;
    double highest = 1;
    for (const Trial &trial : trials) {
        highest = std::max(highest, trial.failure.empty() ? 1 / trial.relative : 0);
    }
    const double step = std::exp2(std::ceil(std::log2(highest / 6)));
    const double rungs = std::floor(highest / step) + 1;
    const double end = std::max(trials.back().ended, 1.0);
    const auto x = [&](double seconds) { return kLeft + (kRight - kLeft) * seconds / end; };
    const auto y = [&](double speed) {
        return kBottom - (kBottom - kTop) * speed / (rungs * step);
    };
    std::string marks;
    for (int rung = 0; rung <= rungs; ++rung) {
        marks += format(
            R"(<path class="rule" d="M{} {:.1f}H{}"/><text x="{}" y="{:.1f}" text-anchor="end">{}x</text>)",
            kLeft, y(rung * step), kRight, kLeft - 8, y(rung * step) + 4, rung * step);
    }
    for (int tick = 0; tick <= 4; ++tick) {
        marks += format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{:.0f} s</text>)",
                        x(end * tick / 4), kBottom + 22, end * tick / 4);
    }
    std::string best = format("M{:.1f} {:.1f}", x(trials[0].ended), y(1));
    for (size_t i = 0; i < trials.size(); ++i) {
        const Trial &trial = trials[i];
        const double height = y(trial.failure.empty() ? 1 / trial.relative : 0);
        marks += format(
            R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="3.5"><title>{}</title></circle>)",
            !trial.failure.empty() ? "failed"
            : trial.is_rival       ? "rival"
            : trial.is_best        ? "best"
                                   : "tried",
            x(trial.ended), height, escaped(trial_line(i, trial)));
        best += trial.is_best ? format("H{:.1f}V{:.1f}", x(trial.ended), height) : "";
    }
    return format(
        R"(<svg viewBox="0 0 800 315" role="img" aria-label="Search curve"><path class="line" d="{}H{}"/>{}</svg>)",
        best, kRight, marks);
}

constexpr std::string_view kStyle = R"(
body { font: 15px/1.5 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; overflow-wrap: anywhere; } h2 { font-size: 1.1rem; margin-top: 2rem; }
table { border-collapse: collapse; } td, th { padding: .2rem 2rem .2rem 0; text-align: left; }
th { border-bottom: 1px solid #8888; } pre { overflow-x: auto; background: #8881; padding: 1rem; font-size: 13px; }
text { font-size: 12px; fill: currentColor; } .rule { stroke: #8884; }
.line { fill: none; stroke: #1a6fd4; stroke-width: 2; } circle { fill: currentColor; }
.best { color: #1a6fd4; } .tried { color: #999; } .rival { color: #e08a00; } .failed { color: #d03030; }
)";

} // namespace

std::string trial_line(size_t number, const Trial &trial) {
    return format("trial {} at {:.0f} s: {}: {}", number, trial.ended, trial.change,
                  !trial.failure.empty() ? "skipped: " + trial.failure
                                         : format("{:.2f}x{}", 1 / trial.relative,
                                                  trial.is_best ? ", the best so far" : ""));
}

std::string summary(const Result &result) {
    std::string text = format("{:<16}{:>10}  {}\n", "schedule", "ms", "speed-up");
    for (const Finalist &finalist : result.finalists) {
        text += finalist.failure.empty()
                    ? format("{:<16}{:>10.3f}  {}\n", finalist.name, 1000 * finalist.seconds,
                             speed_up(finalist))
                    : format("{:<16}{:>10}  {}\n", finalist.name, "-", finalist.failure);
    }
    text += format("\n{:>10}  {}\n", "ms", "stage");
    for (const auto &[title, seconds] : result.group_seconds) {
        text += format("{:>10.3f}  {}\n", 1000 * seconds, title);
    }
    return text + "\n" + verdict(result) + "\n";
}

std::string html_report(const std::string &title, const Result &result) {
    std::string finalists;
    for (const Finalist &finalist : result.finalists) {
        const bool ran = finalist.failure.empty();
        finalists += format("<tr><td>{}<td>{}<td>{}\n", finalist.name,
                            ran ? format("{:.3f}", 1000 * finalist.seconds) : "",
                            ran ? speed_up(finalist) : escaped(finalist.failure));
    }
    std::string stages;
    for (const auto &[stage, seconds] : result.group_seconds) {
        stages += format("<tr><td>{}<td>{:.3f}\n", escaped(stage), 1000 * seconds);
    }
    return format(R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>Tuning {0}</title><style>{1}</style>
<h1>Tuning {0}</h1><p>{2}
<table><tr><th>Schedule<th>ms<th>Speed-up
{3}</table>
<h2>The search</h2><p>Speed over the default's, as estimated at the time:
<span class="best">&#9679; best so far</span> <span class="tried">&#9679; tried</span>
<span class="rival">&#9679; autoscheduler</span> <span class="failed">&#9679; failed</span>
{4}
<h2>The winner's stages</h2><table><tr><th>Stage<th>ms
{5}</table>
<h2>Its loops</h2><pre>{6}</pre></html>
)",
                  escaped(title), kStyle, verdict(result), finalists, curve(result.trials), stages,
                  escaped(result.loops));
}

} // namespace sylvite::tuning
