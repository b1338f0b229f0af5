#include "kernels/pool.h"
#include "kernels/pool_grad.h"
#include "runtime/ops/dispatch/invocation.h"
#include "runtime/ops/pool/geometry.h"

namespace sylvite {
namespace {

struct Windows {
    WindowAxis<Size> columns, rows;
};

Windows windows_of(const Invocation &invocation, Pooling pooling) {
    const ImageView image = invocation.image_of(invocation.inputs[0]);
    return {window_axis(pooling, invocation.arguments, 1, image.x.extent),
            window_axis(pooling, invocation.arguments, 0, image.y.extent)};
}

// With a stride of 1, the windows of flat rows are those of a plane, dilated by the pixel size.
auto spread(const WindowAxis<Size> &window, int64_t pixel = 1) {
    const auto scaled = [&](Size size) { return size.value() * pixel; };
    return std::tuple(scaled(window.size), window.taps.value(), window.stride.value(),
                      scaled(window.dilation), scaled(window.before), scaled(window.after),
                      scaled(window.windows));
}

std::string_view form_of(const Windows &windows) {
    for (const PoolForm &form : kPoolForms) {
        const auto fits = [&](const WindowAxis<Size> &window) {
            return window.taps.is(form.taps) && window.stride.is(form.stride);
        };
        if (fits(windows.columns) && fits(windows.rows)) {
            return form.name;
        }
    }
    return "";
}

template <typename Table, typename... Options>
void pool(Invocation &invocation, Pooling pooling, const Table &table, Options... options) {
    const Windows windows = windows_of(invocation, pooling);
    const ImageView given = invocation.image_of(invocation.inputs[0]);
    // Vectors across a few channels would be mostly empty.
    const bool flat = windows.columns.stride.is(1) && given.c.extent < 32 &&
                      given.is_stored(Storage::packed) && given.channels_are_innermost();
    const Storage storage =
        flat ? Storage::packed
             : invocation.storage_like(invocation.inputs[0], Storage::interleaved);
    const auto shaped = [&](const ImageView &image) { return flat ? image.flat(storage) : image; };
    const Tags tags{name_of(given.type), name_of(flat ? Storage::planar : storage),
                    form_of(windows)};
    invocation.call.run(kernel(table, invocation.call, tags),
                        shaped(invocation.input(0, storage)).buffer(),
                        spread(windows.columns, flat ? given.c.extent : 1), spread(windows.rows),
                        options..., shaped(invocation.output(0, storage)).buffer());
}

// `extra` gives the kernel's argument after the windows.
template <typename Table, typename Extra>
void pool_grad(Invocation &invocation, Pooling pooling, const Table &table, const Extra &extra) {
    const Windows windows = windows_of(invocation, pooling);
    const Storage storage = invocation.storage_like(invocation.outputs[0], Storage::interleaved);
    const ImageView upstream = invocation.input(1, storage);
    invocation.call.run(kernel(table, invocation.call, {name_of(upstream.type), name_of(storage)}),
                        upstream.buffer(), spread(windows.columns), spread(windows.rows),
                        extra(storage), invocation.output(0, storage).buffer());
}

} // namespace

void run::max_pool(Invocation &invocation) {
    pool(invocation, Pooling::max, kernels::max_pool);
}

void run::avg_pool(Invocation &invocation) {
    pool(invocation, Pooling::average, kernels::avg_pool,
         invocation.arguments.flag("count_include_pad"));
}

void run::max_pool_grad(Invocation &invocation) {
    pool_grad(invocation, Pooling::max, kernels::max_pool_grad,
              [&](Storage storage) { return invocation.input(0, storage).buffer(); });
}

void run::avg_pool_grad(Invocation &invocation) {
    pool_grad(invocation, Pooling::average, kernels::avg_pool_grad,
              [&](Storage) { return invocation.arguments.flag("count_include_pad"); });
}

} // namespace sylvite
