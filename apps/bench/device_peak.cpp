// Writes the kernel that measures a device's FP32 peak, as the object file NAME.o for cuda or
// opencl.
#include "apps/bench/device_peak.h"
#include "generators/emit/exit_status.h"
#include "generators/emit/machines.h"
#include "generators/emit/object_file.h"
#include "generators/emit/signature.h"
#include "schedules/gpu/loops.h"

namespace {

void write_kernel(const std::vector<std::string> &arguments) {
    using namespace sylvite;
    using namespace sylvite::gpu;
    const std::filesystem::path object = arguments.at(2);
    aot::Signature signature;
    const Expr factor = signature.scalar<float>("factor");
    const RDom step(0, kPeakSteps);
    Func sums("sums");
    sums(x, y) = cast<float>(x + y);
    // The condition only makes this a loop over the steps, and folds away.
    sums(x, y) = select(step >= 0, sums(x, y) * factor + factor, 0);
    Expr total = 0.0F;
    for (int i = 0; i < kPeakSums; ++i) {
        total += sums(x, i);
    }
    Func result("result");
    result(x) = total;
    thread_for_each(result, {x});
    sums.compute_at(result, lane).unroll(y).update().reorder(y, step).unroll(y).unroll(step, 16);
    signature.output(result, Storage::planar);
    aot::write_kernel_object(
        signature.compile(object.stem(),
                          Halide::Target(aot::machines_for(arguments.at(1)).at(0).target), false),
        object);
}

} // namespace

int main(int argc, char **argv) {
    return sylvite::aot::exit_status_of([&] { write_kernel({argv, argv + argc}); });
}
