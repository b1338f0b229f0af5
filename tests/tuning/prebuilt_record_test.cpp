// A prebuilt kernel's record from Sylvite 0.1.0 still applies.
#include "apps/imageio/files.h"
#include "apps/tune/subjects.h"
#include "generators/fusion/record_keys.h"
#include "tests/support/calls.h"

namespace sylvite::tuning {
namespace {

TEST(PrebuiltRecord, OfVersion1KeepsItsKnobsAndTheStagesThatRemain) {
    fusion::ScheduleRecord record = fusion::record_from_json(io::read_file(
        SYLVITE_SOURCE_DIR "/tests/tuning/records/v1/prebuilt/gaussian_blur.avx2.json"));
    const auto subject = operator_subject(
        "gaussian_blur(sigma=2)", {ElementType::u8},
        {aot::machines_for("host")[0], {{{"x", {40, 50, 3}}}}, [] { return Context(); }});
    ASSERT_EQ(record.pipeline, subject->record.pipeline);

    GroupKnobs &given = record.forward.groups.at("0");
    GroupKnobs expected = given;
    ASSERT_NE(expected, GroupKnobs());
    given.stages = {{"1:gone", Placement::rows}, {"99:filter_down", Placement::tile}};
    expected.stages = {{"filter_down", Placement::tile}};
    fusion::Notes notes;
    EXPECT_EQ(prebuilt_knobs(record, subject->space_at({}).groups[0].stage_keys, notes), expected);
    EXPECT_THAT(notes, testing::ElementsAre(testing::HasSubstr("1:gone")));
}

} // namespace
} // namespace sylvite::tuning
