#include "runtime/dispatch/invocation.h"
#include "runtime/dispatch/launchers/correlation_core.h"

namespace sylvite {
namespace {

CorrelationCore core_of(const CorrelationVariant &variant, const ImageView &a) {
    const auto &[columns, rows, groups, averages, is_mirrored] = variant;
    const int64_t products = columns.taps * rows.taps * (a.c.extent / groups);
    return {columns, rows, groups, averages ? 1 / static_cast<double>(products) : 1, is_mirrored};
}

void forward(Invocation &invocation, const CorrelationVariant &variant) {
    const ImageView a = invocation.input(0, Storage::any);
    const ImageView b = invocation.input(1, Storage::any);
    correlate(invocation.call, core_of(variant, a), a, b, invocation.output(0, Storage::any));
}

void backward(Invocation &invocation, const CorrelationVariant &variant) {
    const ImageView a = invocation.input(0, Storage::any);
    const ImageView b = invocation.input(1, Storage::any);
    const ImageView upstream = invocation.input(2, Storage::any);
    correlate_grad(invocation.call, core_of(variant, a), {a, b}, upstream,
                   {invocation.output(0, Storage::any), invocation.output(1, Storage::any)});
}

} // namespace

void run::correlation(Invocation &invocation) {
    forward(invocation, flownet_variant(invocation.arguments));
}

void run::correlation_grad(Invocation &invocation) {
    backward(invocation, flownet_variant(invocation.arguments));
}

void run::spatial_correlation(Invocation &invocation) {
    forward(invocation, sampler_variant(invocation.arguments));
}

void run::spatial_correlation_grad(Invocation &invocation) {
    backward(invocation, sampler_variant(invocation.arguments));
}

void run::stereo_volume(Invocation &invocation) {
    forward(invocation, stereo_variant(invocation.arguments));
}

void run::stereo_volume_grad(Invocation &invocation) {
    backward(invocation, stereo_variant(invocation.arguments));
}

// A device's kernels read only measures, which every variant gives.

void run_on_device::spatial_correlation(Invocation &invocation) {
    correlation(invocation);
}

void run_on_device::spatial_correlation_grad(Invocation &invocation) {
    correlation_grad(invocation);
}

void run_on_device::stereo_volume(Invocation &invocation) {
    correlation(invocation);
}

void run_on_device::stereo_volume_grad(Invocation &invocation) {
    correlation_grad(invocation);
}

} // namespace sylvite
