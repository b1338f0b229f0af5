// Kernels with loops of their own have knobs, and no value that the tuner tries changes a result.
#include "apps/pipelines/libraries.h"
#include "apps/tune/subjects.h"
#include "generators/emit/prebuilt_records.h"
#include "generators/tuning/measure.h"
#include "tests/support/calls.h"

#include <fstream>

namespace sylvite::tuning {
namespace {

using enum ElementType;
namespace fs = std::filesystem;

std::unique_ptr<Subject> subject_of(const std::string &call, const std::vector<ElementType> &types,
                                    const NamedShapes &shapes, const std::string &result = "") {
    return operator_subject(
        call, types, {aot::machines_for("host")[0], {shapes}, [] { return Context(); }}, result);
}

// Sets every knob that the kernel has to the first rung of its ladder, or to the last.
GraphSchedule at_an_extreme(const Subject &subject, bool is_lowest) {
    const GroupKnobs usual = subject.space_at({}).groups.at(0).knobs;
    GraphSchedule schedule;
    for (const Knob &knob : all_knobs()) {
        if (knob.is_set(usual)) {
            schedule.groups[0].*knob.field = is_lowest ? knob.ladder.front() : knob.ladder.back();
        }
    }
    return schedule;
}

void expect_the_librarys_results(const Subject &subject,
                                 const std::vector<GraphSchedule> &schedules) {
    SCOPED_TRACE(subject.record.pipeline);
    const TemporaryFolder folder;
    if (!subject.reference) {
        FAIL() << "it has no loops of its own";
    }
    save_results(subject, *subject.reference, folder.path());
    EXPECT_GT(std::distance(fs::directory_iterator(folder.path()), {}), 2)
        << "it refuses the odd sizes";
    int count = 0;
    for (const GraphSchedule &schedule : schedules) {
        EXPECT_NE(subject.space_at(schedule).groups[0].knobs, subject.space_at({}).groups[0].knobs);
        const fs::path library = folder.path() / message("{}.so", count++);
        subject.compile(schedule, library);
        EXPECT_EQ(share_of_differences(subject, subject.load(library), folder.path()), 0);
    }
}

void expect_right_at_both_extremes(const std::string &call, const std::vector<ElementType> &types,
                                   const NamedShapes &shapes) {
    const auto subject = subject_of(call, types, shapes);
    expect_the_librarys_results(*subject,
                                {at_an_extreme(*subject, true), at_an_extreme(*subject, false)});
}

TEST(OwnKnobs, OfIntegralImages) {
    expect_right_at_both_extremes("integral_image", {u8}, {{"x", {600, 70, 1}}});
    expect_right_at_both_extremes("integral_image_grad", {f32}, {{"dy", {600, 70, 1}}});
}

TEST(OwnKnobs, OfScaleSubRegion) {
    expect_right_at_both_extremes("scale_sub_region(value=3)", {f32, i32},
                                  {{"x", {3, 20, 50, 3}}, {"regions", {3, 6}}});
}

TEST(OwnKnobs, OfBatches) {
    expect_right_at_both_extremes("batch_to_space(block=3)", {f32}, {{"x", {9, 10, 11, 3}}});
    expect_right_at_both_extremes("space_to_batch(block=2)", {f32}, {{"x", {2, 10, 22, 40}}});
}

TEST(OwnKnobs, OfPadding) {
    expect_right_at_both_extremes("pad_same(kernel=3)", {f32}, {{"x", {3, 40, 200, 3}}});
}

TEST(OwnKnobs, OfOneResultOfAGradient) {
    const std::vector<int64_t> maps{1, 24, 12, 40};
    const auto subject =
        subject_of("correlation_grad(max_displacement=2, pad=2, layout=nchw)", {f32},
                   {{"a", maps}, {"b", maps}, {"dy", {1, 25, 12, 40}}}, "db");
    EXPECT_THAT(subject->record.pipeline, testing::HasSubstr(" for db: "));
    expect_the_librarys_results(*subject, {moves_from({}, subject->space_at({})).at(0).schedule});
}

TEST(OwnKnobs, ReachTheBuildThroughARecord) {
    const auto subject = subject_of("integral_image", {u8}, {{"x", {40, 50}}});
    const GraphSchedule schedule = at_an_extreme(*subject, true);
    fusion::ScheduleRecord record = subject->record;
    record.forward = subject->keyed(schedule);
    const TemporaryFolder folder;
    std::ofstream(folder.path() / "integral.json") << fusion::to_json(record);

    const aot::PrebuiltRecords records(folder.path());
    const aot::Machine machine = aot::machines_for(record.target).back();
    std::vector<GroupKnobs> applied;
    for (const aot::ListedVariant &listed : aot::variants_of(describe::integral_image(), false)) {
        if (const aot::PrebuiltRecord *found = records.find(listed, machine.hardware)) {
            applied.push_back(found->knobs(listed, Halide::Target(machine.target)));
        }
    }
    EXPECT_THAT(applied, testing::ElementsAre(schedule.groups.at(0)));
}

} // namespace
} // namespace sylvite::tuning
