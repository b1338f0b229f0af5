#include "kernels/pool.h"
#include "kernels/pool_grad.h"
#include "runtime/ops/dispatch/invocation.h"
#include "runtime/ops/pool/tiles.h"

namespace sylvite {
namespace {

using Window = WindowAxis<int64_t>;

struct Windows {
    Window columns, rows;
};

// With a stride of 1, the windows of flat rows are those of a plane, dilated by the `pixel` size.
Windows windows_of(const Invocation &invocation, Pooling pooling, int64_t pixel = 1) {
    const ImageView image = invocation.image_of(invocation.inputs[0]);
    const auto along = [&](int axis, int64_t size, int64_t scale) {
        const WindowAxis<Size> w = window_axis(pooling, invocation.arguments, axis, size);
        const auto scaled = [&](const Size &length) { return length.value() * scale; };
        return Window{scaled(w.size),   w.taps.value(),  w.stride.value(), scaled(w.dilation),
                      scaled(w.before), scaled(w.after), scaled(w.windows)};
    };
    return {along(1, image.x.extent, pixel), along(0, image.y.extent, 1)};
}

auto spread(const Window &w) {
    return std::tuple_cat(w.fields());
}

std::string_view form_of(const Windows &windows) {
    for (const PoolForm &form : kPoolForms) {
        const auto fits = [&](const Window &window) {
            return window.taps == form.taps && window.stride == form.stride;
        };
        if (fits(windows.columns) && fits(windows.rows)) {
            return form.name;
        }
    }
    return "";
}

template <typename Table, typename... Options>
void pool(Invocation &invocation, Pooling pooling, const Table &table, Options... options) {
    Windows windows = windows_of(invocation, pooling);
    const ImageView given = invocation.image_of(invocation.inputs[0]);
    // Vectors across a few channels would be mostly empty.
    const bool flat = windows.columns.stride == 1 && given.c.extent < 32 &&
                      given.is_stored(Storage::packed) && given.channels_are_innermost();
    const Storage storage =
        flat ? Storage::packed
             : invocation.storage_like(invocation.inputs[0], Storage::interleaved);
    if (flat) {
        windows = windows_of(invocation, pooling, given.c.extent);
    }
    const int64_t depth = storage == Storage::interleaved ? given.c.extent : 0;
    const auto shaped = [&](const ImageView &image) { return flat ? image.flat(storage) : image; };
    const Tags tags{name_of(given.type), name_of(flat ? Storage::planar : storage),
                    form_of(windows)};
    invocation.call.run(kernel(table, invocation.call, tags),
                        shaped(invocation.input(0, storage)).buffer(), spread(windows.columns),
                        spread(windows.rows), options...,
                        pool_tile(windows.columns, windows.rows, depth),
                        shaped(invocation.output(0, storage)).buffer());
}

// `extra` gives the kernel's argument after the windows.
template <typename Table, typename Extra>
void pool_grad(Invocation &invocation, Pooling pooling, const Table &table, const Extra &extra) {
    const Windows windows = windows_of(invocation, pooling);
    // The tile of a large window stays in cache only with one channel at a time.
    const bool large = windows.columns.span() * windows.rows.span() > 64;
    const Storage storage =
        large ? Storage::planar
              : invocation.storage_like(invocation.outputs[0], Storage::interleaved);
    const ImageView upstream = invocation.input(1, storage);
    invocation.call.run(kernel(table, invocation.call, {name_of(upstream.type), name_of(storage)}),
                        upstream.buffer(), spread(windows.columns), spread(windows.rows),
                        extra(storage),
                        pool_grad_tile(windows.columns, windows.rows, storage == Storage::planar),
                        invocation.output(0, storage).buffer());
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
