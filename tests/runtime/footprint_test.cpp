// The footprints in the catalogue hold everything that the kernels read.
#include "runtime/catalogue/description/image_type.h"
#include "tests/support/random_call.h"

#include <numeric>
#include <set>

namespace sylvite::test {
namespace {

// Returns the values of `inside` where the index along `axis` is in `range`, and otherwise those of
// `outside`.
std::vector<double> spliced(const Tensor &inside, const Tensor &outside, int axis,
                            IndexRange range) {
    const std::vector<int64_t> &shape = inside.shape();
    const int64_t inner =
        std::reduce(shape.begin() + axis + 1, shape.end(), int64_t{1}, std::multiplies());
    const std::vector<double> kept = values_of(inside);
    std::vector<double> values = values_of(outside);
    for (int64_t i = 0; i < std::ssize(values); ++i) {
        if (const int64_t index = i / inner % shape[axis];
            index >= range.begin && index < range.end) {
            values[i] = kept[i];
        }
    }
    return values;
}

// Returns false if the footprint of the range that was drawn left nothing to change.
bool check_footprint(const RandomCall &call, size_t input, bool along_rows, Random &random) {
    const Traits traits = call.traits();
    const Footprint &footprint = traits.footprints[input];
    const AxisFootprint &along = along_rows ? footprint.rows : footprint.columns;
    if (along.kind == AxisFootprint::Kind::anywhere) {
        return false;
    }
    const AxisOrder order = axis_order(4, layout_of(traits, call.arguments, 4));
    const int axis = along_rows ? order.h : order.w;
    const int64_t input_size = call.inputs[input].extents[axis].value();
    const int size = static_cast<int>(call.outputs[0].extents[axis].value());
    const int first = random.pick({0, size - 1, random.between(0, size - 1)});
    const IndexRange wanted{first, std::min(first + random.between(1, 3), size)};
    const IndexRange needed = along.needs(wanted, input_size, size);
    if (needed.count() == input_size) {
        return false;
    }
    SCOPED_TRACE(message("{} on {}: {} to {} of axis {} should need only {} to {} of input {}",
                         call.text(), call.inputs[0], wanted.begin, wanted.end, axis, needed.begin,
                         needed.end, input));
    const Tensors inputs = call.noisy_inputs(random);
    const Tensor before = results_of(*call.op, inputs, call.arguments)[0];
    assign(inputs[input], spliced(inputs[input], call.noisy_inputs(random)[input], axis, needed));
    const Tensor after = results_of(*call.op, inputs, call.arguments)[0];
    EXPECT_TRUE(are_close(spliced(after, before, axis, wanted), values_of(before)));
    return true;
}

TEST(Footprints, HoldAllThatAResultDependsOn) {
    std::set<std::string> checked;
    for_seeds(20, [&](Random &random) {
        for (const Operator *op : catalogue()) {
            const RandomCall call =
                random_call(*op, random, {.min_height = 18, .may_be_large = random.one_in(3)});
            for (size_t input = 0; input < call.inputs.size(); ++input) {
                for (const bool along_rows : {true, false}) {
                    if (check_footprint(call, input, along_rows, random)) {
                        checked.insert(message("{}.{}", op->name, op->inputs[input].name));
                    }
                }
            }
        }
    });
    EXPECT_THAT(checked, testing::IsSupersetOf({"resize.x", "crop.x", "pad.x", "max_pool.x",
                                                "gaussian_blur.x", "warp.flow", "correlation.b",
                                                "nv12_to_rgb.uv", "guided_filter.guide"}));
}

} // namespace
} // namespace sylvite::test
